/** What both kinds of chart share: the title, the SVG download, the x axis and reference lines. */
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { useFigure } from "../store";
import type { Reference } from "../view";
import { clamp, formatPercent, type Scale } from "./scale";
import { saveSvg } from "./svg-file";

export const getAxisHeight = (label: string): number => (label ? 38 : 22);

interface FrameProps {
  title: string;
  /** The margins for labels, in pixels. */
  left: number;
  right: number;
  kind: string;
  children: ComponentChildren;
}

export function Frame({ title, left, right, kind, children }: FrameProps) {
  const { python, waitForView } = useFigure();
  async function downloadSvg() {
    await waitForView(true);
    await new Promise(requestAnimationFrame);
    const element = chartRef.current;
    if (element) saveSvg(element, element.querySelector(".bf-title")?.textContent ?? title);
  }
  const chartRef = useRef<HTMLDivElement>(null);
  return (
    <div
      class={`bf-chart ${kind}`}
      ref={chartRef}
      style={{ "--bf-left": `${left}px`, "--bf-right": `${right}px` }}
    >
      <div class="bf-chart-head">
        <span class="bf-title">{title}</span>
        <button
          type="button"
          class="bf-tool"
          aria-label={`Download SVG: ${title}`}
          disabled={!python}
          onClick={downloadSvg}
        >
          SVG
        </button>
      </div>
      {children}
    </div>
  );
}

export function XAxis(props: { scale: Scale; label: string; top: number; bottom: number; grid?: boolean }) {
  const { scale, label, top, bottom, grid } = props;
  return (
    <g class="bf-x-axis">
      <line class="bf-axis" x1="0" x2="100%" y1={bottom} y2={bottom} />
      {scale.ticks.map((tick) => {
        const x = formatPercent(scale.toFraction(tick.value));
        return (
          <g key={tick.value} data-value={tick.value}>
            <line
              class={grid ? "bf-grid" : "bf-axis"}
              x1={x}
              x2={x}
              y1={grid ? top : bottom}
              y2={bottom + 4}
            />
            <text x={x} y={bottom + 17} text-anchor="middle">
              {tick.label}
            </text>
          </g>
        );
      })}
      {label && (
        <text x="50%" y={bottom + 34} text-anchor="middle">
          {label}
        </text>
      )}
    </g>
  );
}

/** A label next to `fraction` of the x axis, on the side with more space. */
export function SideLabel({ fraction, y, children }: { fraction: number; y: number; children: string }) {
  return (
    <text
      class="bf-halo"
      x={formatPercent(fraction)}
      dx={fraction > 0.5 ? -6 : 6}
      y={y}
      text-anchor={fraction > 0.5 ? "end" : "start"}
    >
      {children}
    </text>
  );
}

export function XReferences(props: {
  references: Reference[];
  scale: Scale;
  top: number;
  bottom: number;
  labelY: number;
}) {
  const { references, scale, top, bottom, labelY } = props;
  const visibleReferences = references.filter(
    ({ axis, value }) =>
      axis === "x" && scale.isPlottable(value) && scale.toFraction(value) === clamp(scale.toFraction(value)),
  );
  return (
    <>
      {visibleReferences.map(({ value, label, low, high }, index) => {
        const fraction = scale.toFraction(value);
        const [from, to] = [clamp(scale.toFraction(low ?? value)), clamp(scale.toFraction(high ?? value))];
        const labelsBefore = visibleReferences.slice(0, index).filter((reference) => reference.label).length;
        return (
          <g key={index}>
            {to > from && (
              <rect
                class="bf-span"
                x={formatPercent(from)}
                width={formatPercent(to - from)}
                y={top}
                height={bottom - top}
              />
            )}
            <line
              class="bf-reference"
              x1={formatPercent(fraction)}
              x2={formatPercent(fraction)}
              y1={top}
              y2={bottom}
            />
            {label && (
              <SideLabel fraction={fraction} y={labelY + 14 * labelsBefore}>
                {label}
              </SideLabel>
            )}
          </g>
        );
      })}
    </>
  );
}
