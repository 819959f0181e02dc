/** Categories down the page along one axis: bars, dots with intervals, histograms and densities. */
import { getSeriesClass } from "../Swatch";
import type * as view from "../view";
import { Frame, getAxisHeight, XAxis, XReferences } from "./Frame";
import { shortenLabels } from "./labels";
import {
  clamp,
  createScale,
  estimateTextWidth,
  formatPercent,
  formatPoint,
  getReferenceValues,
  type Scale,
  STRETCHED_VIEW_BOX,
} from "./scale";

const LINE_HEIGHT = 17;
const TRACK_HEIGHT = 16;
const ROW_GAP = 7;
/** Labels and texts wider than this together go above their row, so that it has enough width on a phone. */
const MAX_SIDE_LABEL_WIDTH = 140;
/** The characters that fit on one line of a phone. */
const MAX_LINE_LENGTH = 44;

const SYMBOLS = {
  diamond: "M0,-5L5,0L0,5L-5,0Z",
  tick: "M-1,-8H1V8H-1Z",
  ring: "M-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0",
};

function MarkSymbol({ mark, x, y }: { mark: view.Mark; x: string | number; y: number }) {
  return (
    <svg x={x} y={y} overflow="visible" aria-hidden="true">
      <path class={mark.symbol === "ring" ? "bf-ring bf-ink" : "bf-mark"} d={SYMBOLS[mark.symbol]} />
    </svg>
  );
}

function buildShapePath({ x, y }: NonNullable<view.Row["shape"]>, scale: Scale): string {
  const maxHeight = Math.max(...y.map((height) => height ?? 0)) || 1;
  const formatPosition = (index: number, height: number | null) =>
    formatPoint(clamp(scale.toFraction(x[index] ?? 0)), (height ?? 0) / maxHeight);
  const tops = y.flatMap((height, index) =>
    x.length > y.length
      ? [formatPosition(index, height), formatPosition(index + 1, height)]
      : [formatPosition(index, height)],
  );
  return `M${[formatPosition(0, 0), ...tops, formatPosition(x.length - 1, 0)].join("L")}`;
}

interface TrackProps {
  row: view.Row;
  chart: view.RowChart;
  scale: Scale;
  top: number;
  middle: number;
}

function Track({ row, chart, scale, top, middle }: TrackProps) {
  const toFraction = (value: number) => clamp(scale.toFraction(value));
  const formatPosition = (value: number) => formatPercent(toFraction(value));
  const { value, low, high } = row;
  const isBar = chart.style === "bars";
  return (
    <>
      {row.shape && (
        <svg
          {...STRETCHED_VIEW_BOX}
          y={top}
          width="100%"
          height={chart.shape_height}
          overflow="visible"
          aria-hidden="true"
        >
          <path class="bf-shape" d={buildShapePath(row.shape, scale)} />
        </svg>
      )}
      {isBar && value != null && (
        <rect
          class="bf-bar"
          x={formatPercent(Math.min(toFraction(0), toFraction(value)))}
          width={formatPercent(Math.abs(toFraction(value) - toFraction(0)))}
          y={middle - 6}
          height="12"
          rx="2"
        />
      )}
      {low != null && high != null && (
        <line
          class={isBar ? "bf-whisker bf-ink" : "bf-interval"}
          x1={formatPosition(low)}
          x2={formatPosition(high)}
          y1={middle}
          y2={middle}
        />
      )}
      {!isBar && value != null && <circle class="bf-dot" cx={formatPosition(value)} cy={middle} r="5" />}
      {row.marks.map(
        (mark, index) =>
          mark.value !== null && (
            <MarkSymbol key={index} mark={mark} x={formatPosition(mark.value)} y={middle} />
          ),
      )}
    </>
  );
}

function Legend({ marks, left }: { marks: view.Mark[]; left: number }) {
  return (
    <>
      {marks.map((mark, index) => {
        const x = marks
          .slice(0, index)
          .reduce((sum, previous) => sum + estimateTextWidth(previous.label) + 22, 6 - left);
        return (
          <g key={mark.label}>
            <MarkSymbol mark={mark} x={x} y={9} />
            <text x={x + 10} y="13">
              {mark.label}
            </text>
          </g>
        );
      })}
    </>
  );
}

export function RowChart({ chart }: { chart: view.RowChart }) {
  const { rows, references } = chart;
  const values = rows.flatMap((row) => [
    ...[row.value, row.low, row.high, ...row.marks.map((mark) => mark.value)],
    ...(row.shape?.x ?? []),
  ]);
  const scale = createScale(chart.x, [
    ...values,
    ...getReferenceValues(references, "x"),
    chart.style === "bars" ? 0 : null,
  ]);
  const labelWidth = Math.max(0, ...rows.map((row) => estimateTextWidth(row.label)));
  // Rounded up, so that the plot does not resize whenever the numbers change.
  const textsWidth = 20 * Math.ceil(Math.max(0, ...rows.map((row) => estimateTextWidth(row.text))) / 20);
  const hasSideLabels = labelWidth + textsWidth <= MAX_SIDE_LABEL_WIDTH;
  const [left, right] = hasSideLabels ? [labelWidth + 14, textsWidth + 16] : [12, 16];

  const marks = [...new Map(rows.flatMap((row) => row.marks).map((mark) => [mark.label, mark])).values()];
  const legendHeight = marks.length ? LINE_HEIGHT + 6 : 0;
  const top = legendHeight + 14 * references.filter((mark) => mark.label).length + 4;
  const shapeHeight = rows.some((row) => row.shape) ? chart.shape_height - TRACK_HEIGHT / 2 : 0;
  const rowHeight = (hasSideLabels ? 0 : LINE_HEIGHT) + shapeHeight + TRACK_HEIGHT + ROW_GAP;
  const bottom = top + rows.length * rowHeight;
  const height = bottom + getAxisHeight(chart.x.label);
  const longestText = Math.max(0, ...rows.map((row) => row.text.length));
  const labels = shortenLabels(
    rows.map((row) => row.label),
    Math.max(12, MAX_LINE_LENGTH - longestText),
  );
  const summary = rows.map((row) => `${row.label} ${row.text}`).join("; ");
  return (
    <Frame title={chart.title} left={left} right={right} kind="bf-rows">
      <div class="bf-plot" role="img" aria-label={`${chart.title}: ${summary}`}>
        <svg width="100%" height={height} style={{ height: `${height}px` }} aria-hidden="true">
          <Legend marks={marks} left={left} />
          <XAxis scale={scale} label={chart.x.label} top={top} bottom={bottom} grid />
          <XReferences
            references={references}
            scale={scale}
            top={legendHeight + 2}
            bottom={bottom}
            labelY={legendHeight + 12}
          />
          {rows.map((row, index) => {
            const rowTop = top + index * rowHeight + (hasSideLabels ? 0 : LINE_HEIGHT);
            const middle = rowTop + shapeHeight + TRACK_HEIGHT / 2;
            const y = hasSideLabels ? middle + 4 - shapeHeight / 3 : rowTop - 3;
            return (
              <g key={index} class={`bf-row ${getSeriesClass(row)}`} data-emphasis={row.emphasis}>
                <Track row={row} chart={chart} scale={scale} top={rowTop} middle={middle} />
                <text class="bf-halo bf-row-label" x={hasSideLabels ? -left : 0} y={y}>
                  {labels[index]}
                </text>
                <text class="bf-halo" x="100%" dx={hasSideLabels ? right : 0} y={y} text-anchor="end">
                  {row.text}
                </text>
              </g>
            );
          })}
        </svg>
      </div>
    </Frame>
  );
}
