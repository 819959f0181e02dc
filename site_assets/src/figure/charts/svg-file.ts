/** Saves a chart as an SVG file that needs no style sheet: light, titled, and of one width on every device. */
import { saveFile } from "../save";
import { VIEW_BOX_SIZE } from "./scale";

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const WIDTH = 720;
const MARGIN = 16;
const TITLE_HEIGHT = 26;
const PAINT_PROPERTIES = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "stroke-opacity",
  "stroke-dasharray",
  "stroke-linejoin",
  "opacity",
];
const FONT_PROPERTIES = ["font-size", "font-weight", "paint-order"];

function createSvgElement(name: string, attributes: Record<string, string | number>): SVGElement {
  const element = document.createElementNS(SVG_NAMESPACE, name) as SVGElement;
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  return element;
}

/** Converts stretched paths to pixel coordinates, since many editors would stretch their strokes too. */
function convertToPixels(box: SVGSVGElement, width: number): void {
  const height = Number(box.getAttribute("height"));
  const scalePoint = (_: string, x: string, y: string) =>
    `${((Number(x) * width) / VIEW_BOX_SIZE).toFixed(2)},${((Number(y) * height) / VIEW_BOX_SIZE).toFixed(2)}`;
  for (const path of box.querySelectorAll("path")) {
    path.setAttribute("d", path.getAttribute("d")?.replace(/(-?\d+),(-?\d+)/g, scalePoint) ?? "");
  }
  box.removeAttribute("viewBox");
}

export function saveSvg(chart: HTMLElement, title: string): void {
  const container = document.createElement("div");
  container.className = "bf";
  container.style.cssText = `position: fixed; visibility: hidden; padding: 0; border: 0; width: ${WIDTH}px`;
  container.append(chart.cloneNode(true));
  // Outside the body, the dark theme does not apply.
  document.documentElement.append(container);
  const plot = container.querySelector(".bf-plot > svg") as SVGSVGElement;
  const { left, width, height } = plot.getBoundingClientRect();
  const x = left - container.getBoundingClientRect().left + MARGIN;
  plot.querySelector(".bf-cursor")?.remove();
  for (const shape of plot.querySelectorAll("path, line, rect, circle, text")) {
    const style = getComputedStyle(shape);
    for (const name of shape.tagName === "text"
      ? [...PAINT_PROPERTIES, ...FONT_PROPERTIES]
      : PAINT_PROPERTIES) {
      shape.setAttribute(name, style.getPropertyValue(name).replaceAll("px", ""));
    }
  }
  for (const box of plot.querySelectorAll<SVGSVGElement>("svg[viewBox]")) convertToPixels(box, width);
  container.remove();

  const size = { width: WIDTH + 2 * MARGIN, height: height + TITLE_HEIGHT + 2 * MARGIN };
  const file = createSvgElement("svg", {
    ...size,
    viewBox: `0 0 ${size.width} ${size.height}`,
    "font-family": "sans-serif",
  });
  const heading = createSvgElement("text", {
    x: MARGIN,
    y: MARGIN + 14,
    "font-size": 14,
    "font-weight": 600,
  });
  heading.textContent = title;
  const body = createSvgElement("svg", { x, y: MARGIN + TITLE_HEIGHT, width, height, overflow: "visible" });
  body.append(...plot.childNodes);
  file.append(createSvgElement("rect", { ...size, fill: "white" }), heading, body);
  const name =
    title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.slice(0, 6)
      .join("-") ?? "chart";
  saveFile(`${name}.svg`, new XMLSerializer().serializeToString(file).replace(/[\p{Cc}\uFFFE\uFFFF]/gu, " "));
}
