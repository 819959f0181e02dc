/** Replies to each line of JSON from the build with the HTML of a figure or a formula. */
import { createInterface } from "node:readline";
import katex from "katex";
import { renderFigure } from "../prerender";

type RenderRequest =
  { figure: Parameters<typeof renderFigure>[0] } | { formula: { tex: string; display: boolean } };

function renderRequest(request: RenderRequest): string {
  if ("figure" in request) return renderFigure(request.figure);
  return katex.renderToString(request.formula.tex, { displayMode: request.formula.display, strict: false });
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify({ html: renderRequest(JSON.parse(line)) }));
  } catch (error) {
    console.log(JSON.stringify({ error: (error as Error).message }));
  }
}
