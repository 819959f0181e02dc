/** Renders a figure at build time, with the components that the page uses. */
import { h } from "preact";
import { renderToString } from "preact-render-to-string";
import { customBlocks, findMissingBlocks } from "./figure/custom-blocks";
import { Figure } from "./figure/Figure";
import { createInitialState, createStore } from "./figure/store";
import type { Prerendered } from "./figure/view";

const SERIES_KEYS = new Set(["x", "y", "low", "high"]);

/** Six digits are more than a screen shows, and a third of the bytes. */
function roundSeries(key: string, value: unknown): unknown {
  if (!SERIES_KEYS.has(key) || !Array.isArray(value)) return value;
  return value.map((item) => (typeof item === "number" && item % 1 ? Number(item.toPrecision(6)) : item));
}

export function renderFigure({ id, kind, title, view }: Prerendered): string {
  for (const name of findMissingBlocks(view))
    customBlocks.set(name, require(`./figure/custom/${name}.tsx`).default);
  const nodes = JSON.parse(JSON.stringify(view.nodes, roundSeries));
  const figure = { id, kind, title, view: { ...view, nodes } };
  const data = JSON.stringify(figure).replaceAll("<", "\\u003c").replaceAll("&", "\\u0026");
  return renderToString(
    h(
      "bandit-figure",
      { id, class: view.small ? "bf bf-small" : "bf", tabindex: -1, "data-bandit-state": "static" },
      h("div", null, h(Figure, { store: createStore(figure, createInitialState(figure.view)) })),
      // The theme would run a script element as code, whatever its type, on instant navigation.
      h("div", { hidden: true, dangerouslySetInnerHTML: { __html: data } }),
    ),
  );
}
