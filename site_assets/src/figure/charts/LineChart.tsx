/**
 * A line chart and its cursor. If the cursor is bound to a setting, the rest of the figure follows it.
 * Otherwise, and until Python is ready, a tooltip shows the nearest points.
 */
import { useMemo, useState } from "preact/hooks";
import { getSeriesClass, LineSwatch } from "../Swatch";
import { useFigure } from "../store";
import type * as view from "../view";
import { Frame, SideLabel } from "./Frame";
import { drawLines, type Layout, TOP } from "./line-drawing";
import { clamp, formatPercent, type Scale } from "./scale";

/** On a narrow screen, more labels than this would hide their lines, so a legend replaces them. */
const MAX_INLINE_LABELS = 4;

/** How far each key moves the cursor, as a fraction of the axis. */
const KEY_STEPS: Record<string, number> = {
  ArrowLeft: -0.01,
  ArrowDown: -0.01,
  ArrowRight: 0.01,
  ArrowUp: 0.01,
  PageDown: -0.1,
  PageUp: 0.1,
  Home: -1,
  End: 1,
};

/** The line's y at `xValue`, by linear interpolation. */
function interpolateY(line: view.Line, xValue: number): number | undefined {
  const nextIndex = line.x.findIndex((value) => value !== null && value >= xValue);
  const [x0, x1, y0, y1] = [
    line.x[nextIndex - 1],
    line.x[nextIndex],
    line.y[nextIndex - 1],
    line.y[nextIndex],
  ];
  if (x1 === xValue) return y1 ?? undefined;
  if (x0 == null || x1 == null || y0 == null || y1 == null) return undefined;
  return y0 + ((y1 - y0) * (xValue - x0)) / (x1 - x0);
}

function findNearestX(xValues: number[], x: Scale, fraction: number): number | undefined {
  const getDistance = (xValue: number) => Math.abs(x.toFraction(xValue) - fraction);
  return xValues.length ? xValues.reduce((a, b) => (getDistance(b) < getDistance(a) ? b : a)) : undefined;
}

function Crosshair({ lines, xValue, layout }: { lines: view.Line[]; xValue: number; layout: Layout }) {
  const fraction = clamp(layout.x.toFraction(xValue));
  return (
    <g class="bf-cursor">
      <line x1={formatPercent(fraction)} x2={formatPercent(fraction)} y1={TOP} y2={layout.bottom} />
      {lines.map((line, index) => {
        const height = interpolateY(line, xValue);
        return (
          layout.y.isPlottable(height) && (
            <circle
              key={index}
              class={`bf-dot ${getSeriesClass(line)}`}
              cx={formatPercent(fraction)}
              cy={layout.toPixel(height)}
              r="4"
            />
          )
        );
      })}
      <SideLabel fraction={fraction} y={TOP - 2}>
        {layout.x.formatValue(xValue)}
      </SideLabel>
    </g>
  );
}

export function LineChart({ chart }: { chart: view.LineChart }) {
  const figure = useFigure();
  // Moving the cursor produces a new view with the same lines, which need no new render.
  const content = useMemo(() => JSON.stringify({ ...chart, cursor: undefined }), [chart]);
  const { layout, graphics, namedLines, height, left, right } = useMemo(() => drawLines(chart), [content]);
  const { x, y } = layout;
  const xValues = useMemo(
    () => [...new Set(namedLines.flatMap((line) => line.x).filter(x.isPlottable))].sort((a, b) => a - b),
    [namedLines],
  );
  const [hoveredX, setHoveredX] = useState<number>();

  const cursor = figure.isDisabled ? undefined : chart.cursor;
  const boundValue = cursor && figure.getValue(cursor.key, cursor.value);
  const toCursorValues = (value: number) =>
    cursor ? { [cursor.key]: Math.max(cursor.minimum, Math.min(cursor.maximum, Math.round(value))) } : {};

  function getPointerFraction({ clientX, currentTarget }: PointerEvent): number {
    const box = (currentTarget as Element).getBoundingClientRect();
    return clamp((clientX - box.left) / box.width);
  }
  function handlePointerMove(event: PointerEvent) {
    if (cursor && figure.hasCachedResult)
      figure.previewValues(toCursorValues(x.toValue(getPointerFraction(event))));
    else setHoveredX(findNearestX(xValues, x, getPointerFraction(event)));
  }
  function handlePointerUp(event: PointerEvent) {
    if (!cursor) return handlePointerMove(event);
    setHoveredX(undefined);
    figure.setValues(toCursorValues(x.toValue(getPointerFraction(event))));
  }
  function clearHover() {
    setHoveredX(undefined);
    if (cursor) figure.previewValues();
  }
  function handleKeyDown(event: KeyboardEvent) {
    const step = KEY_STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const toNonZeroStep = (getDistance: number) =>
      Math.sign(step) * Math.max(1, Math.round(Math.abs(getDistance)));
    if (boundValue !== undefined) {
      figure.setValues(
        toCursorValues(boundValue + toNonZeroStep(x.toValue(x.toFraction(boundValue) + step) - boundValue)),
      );
    } else {
      const index = xValues.indexOf(hoveredX ?? xValues.at(-1) ?? 0) + toNonZeroStep(step * xValues.length);
      setHoveredX(xValues[Math.max(0, Math.min(xValues.length - 1, index))]);
    }
  }

  // Python snaps the cursor to a checkpoint, so its value is shown whenever it can reply immediately.
  const xValue = hoveredX ?? (figure.hasCachedResult ? cursor?.value : boundValue);
  const readouts = namedLines.flatMap((line) => {
    const value = hoveredX === undefined ? undefined : line.y[line.x.indexOf(hoveredX)];
    return value == null ? [] : [{ line, text: y.formatValue(value) }];
  });
  const currentX = xValue ?? xValues.at(-1) ?? 0;
  const ariaTextParts = [
    `${chart.x.label} ${x.formatValue(currentX)}`,
    ...readouts.map(({ line, text }) => `${line.label} ${text}`),
  ];
  return (
    <Frame
      title={chart.title}
      left={left}
      right={right}
      kind={namedLines.length > MAX_INLINE_LABELS ? "bf-crowded" : ""}
    >
      <div
        class="bf-plot"
        role="slider"
        tabIndex={0}
        aria-label={`Chart: ${chart.title}`}
        aria-valuemin={cursor?.minimum ?? xValues[0]}
        aria-valuemax={cursor?.maximum ?? xValues.at(-1)}
        aria-valuenow={currentX}
        aria-valuetext={ariaTextParts.join(", ")}
        onPointerMove={handlePointerMove}
        onPointerUp={handlePointerUp}
        onPointerLeave={(event) => (event.pointerType !== "touch" || cursor) && clearHover()}
        onBlur={clearHover}
        onKeyDown={handleKeyDown}
      >
        <svg width="100%" height={height} style={{ height: `${height}px` }} aria-hidden="true">
          {graphics}
          {xValue !== undefined && (hoveredX !== undefined || xValue !== cursor?.maximum) && (
            <Crosshair lines={namedLines} xValue={xValue} layout={layout} />
          )}
        </svg>
        {readouts.length > 0 && (
          <div class="bf-readout" data-side={x.toFraction(currentX) > 0.5 ? "left" : "right"}>
            {readouts.map(({ line, text }, index) => (
              <div key={index}>
                <LineSwatch {...line} />
                {line.label} <b>{text}</b>
              </div>
            ))}
          </div>
        )}
      </div>
      <div class="bf-key" aria-hidden="true">
        {namedLines.map((line, index) => (
          <span key={index}>
            <LineSwatch {...line} />
            {line.label}
          </span>
        ))}
      </div>
    </Frame>
  );
}
