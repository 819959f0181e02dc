/** The parts of a line chart that do not depend on the cursor. */
import { getSeriesClass } from "../Swatch";
import type { Line, LineChart, NullableNumbers, Reference } from "../view";
import { getAxisHeight, SideLabel, XAxis, XReferences } from "./Frame";
import { resolveOverlaps, shortenLabels } from "./labels";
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

export const TOP = 12;
const LABEL_GAP = 15;
const MAX_LABEL_LENGTH = 26;
/** How much wider bold text is. */
const BOLD_WIDTH_FACTOR = 1.08;

export interface Layout {
  x: Scale;
  y: Scale;
  bottom: number;
  /** Pixels from the top for a value on the y axis. */
  toPixel(value: number): number;
}

/** The contiguous segments of a series, as lists of indices. */
function findSegments(
  line: Line,
  values: NullableNumbers,
  x: Scale,
  isDefined: (value: number | null) => boolean,
): number[][] {
  const segments: number[][] = [[]];
  values.forEach((value, index) => {
    if (isDefined(value) && x.isPlottable(line.x[index])) segments.at(-1)?.push(index);
    else segments.push([]);
  });
  return segments.filter((segment) => segment.length);
}

function Paths({ lines, layout: { x, y } }: { lines: Line[]; layout: Layout }) {
  const formatPoints = (line: Line, values: NullableNumbers, indices: number[]) =>
    indices
      .map((index) => formatPoint(x.toFraction(line.x[index] ?? 0), y.toFraction(values[index] ?? 0)))
      .join("L");
  const buildBandPath = (line: Line, low: NullableNumbers, high: NullableNumbers) =>
    findSegments(line, high, x, y.isPlottable)
      .map(
        (indices) =>
          `M${formatPoints(line, high, indices)}L${formatPoints(line, low, indices.toReversed())}Z`,
      )
      .join("");
  const buildLinePath = (line: Line) =>
    findSegments(line, line.y, x, y.isPlottable)
      .map((indices) => `M${formatPoints(line, line.y, indices)}`)
      .join("");
  return (
    <>
      {lines.map(
        (line, index) =>
          line.low &&
          line.high &&
          line.style !== "points" && (
            <path
              key={index}
              class={`bf-band ${getSeriesClass(line)}`}
              d={buildBandPath(line, line.low, line.high)}
            />
          ),
      )}
      {lines.map(
        (line, index) =>
          line.style !== "points" && (
            <path
              key={index}
              class={`bf-line ${getSeriesClass(line)}`}
              data-style={line.style}
              d={buildLinePath(line)}
            />
          ),
      )}
    </>
  );
}

function Points({ line, layout: { x, y, toPixel } }: { line: Line; layout: Layout }) {
  return (
    <g class={getSeriesClass(line)}>
      {findSegments(line, line.y, x, y.isPlottable)
        .flat()
        .map((index) => {
          const xPosition = formatPercent(x.toFraction(line.x[index] ?? 0));
          const [low, high] = [line.low?.[index], line.high?.[index]];
          return (
            <g key={index}>
              {line.style === "points" && low != null && high != null && (
                <line class="bf-whisker" x1={xPosition} x2={xPosition} y1={toPixel(low)} y2={toPixel(high)} />
              )}
              <circle class="bf-dot" cx={xPosition} cy={toPixel(line.y[index] ?? 0)} r="3.5" />
            </g>
          );
        })}
    </g>
  );
}

const getEndLabels = (lines: Line[]) =>
  shortenLabels(
    lines.map((line) => line.label),
    MAX_LABEL_LENGTH,
  );

function EndLabels(props: { lines: Line[]; layout: Layout }) {
  const { lines } = props;
  const { y, toPixel, bottom } = props.layout;
  const labels = getEndLabels(lines);
  const ends = lines.map((line) => toPixel(line.y.findLast(y.isPlottable) ?? 0));
  const labelPositions = resolveOverlaps(ends, LABEL_GAP, TOP, bottom - 4);
  return (
    <svg class="bf-end-labels" x="100%" overflow="visible" aria-hidden="true">
      {lines.map((line, index) => (
        <g key={index} class={getSeriesClass(line)}>
          <path class="bf-leader" d={`M3,${ends[index]}L10,${labelPositions[index]}`} />
          <text class="bf-halo" x="13" y={(labelPositions[index] ?? 0) + 4}>
            {labels[index]}
          </text>
        </g>
      ))}
    </svg>
  );
}

function YReference({ reference, layout: { toPixel } }: { reference: Reference; layout: Layout }) {
  const [y, low, high] = [
    toPixel(reference.value),
    toPixel(reference.low ?? reference.value),
    toPixel(reference.high ?? reference.value),
  ];
  return (
    <g>
      {low > high && <rect class="bf-span" x="0" width="100%" y={high} height={low - high} />}
      <line class="bf-reference" x1="0" x2="100%" y1={y} y2={y} />
      <SideLabel fraction={0} y={y < TOP + 14 ? y + 14 : y - 5}>
        {reference.label}
      </SideLabel>
    </g>
  );
}

export function drawLines(chart: LineChart) {
  const { lines, markers, references } = chart;
  const xValues = [...markers.map((marker) => marker.x), ...getReferenceValues(references, "x")];
  const yValues = [...markers.map((marker) => marker.y), ...getReferenceValues(references, "y")];
  // A band that nears zero would stretch a log axis without bound.
  const getYValues = (line: Line) => line.y.concat(line.high ?? [], chart.y.log ? [] : (line.low ?? []));
  const x = createScale(chart.x, [...xValues, ...lines.flatMap((line) => line.x)]);
  const y = createScale(chart.y, [...yValues, ...lines.flatMap(getYValues)]);
  const bottom = TOP + chart.height;
  const toPixel = (value: number) => Number((bottom - clamp(y.toFraction(value)) * chart.height).toFixed(1));
  const layout: Layout = { x, y, bottom, toPixel };
  const namedLines = lines.filter((line) => line.label && line.style !== "faint");
  const labelledLines = namedLines.filter((line) => line.y.some(y.isPlottable));
  const isClipped = x.isClipped || y.isClipped || chart.y.log;
  const graphics = (
    <>
      <g class="bf-y-axis">
        {y.ticks.map(({ value, label }) => (
          <g key={value} data-value={value}>
            <line class="bf-grid" x1="0" x2="100%" y1={toPixel(value)} y2={toPixel(value)} />
            <text x="-7" y={toPixel(value) + 4} text-anchor="end">
              {label}
            </text>
          </g>
        ))}
      </g>
      <XAxis scale={x} label={chart.x.label} top={TOP} bottom={bottom} />
      <svg
        {...STRETCHED_VIEW_BOX}
        y={TOP}
        width="100%"
        height={chart.height}
        overflow={isClipped ? "hidden" : "visible"}
        aria-hidden="true"
      >
        <Paths lines={lines} layout={layout} />
      </svg>
      {lines.map(
        (line, index) => line.style.endsWith("points") && <Points key={index} line={line} layout={layout} />,
      )}
      <XReferences references={references} scale={x} top={TOP} bottom={bottom} labelY={TOP + 12} />
      {references.map(
        (reference, index) =>
          reference.axis === "y" && <YReference key={index} reference={reference} layout={layout} />,
      )}
      {markers.map((marker, index) => (
        <g key={index} class={getSeriesClass(marker)}>
          <circle class="bf-ring" cx={formatPercent(x.toFraction(marker.x))} cy={toPixel(marker.y)} r="4.5" />
          <SideLabel fraction={x.toFraction(marker.x)} y={toPixel(marker.y) - 8}>
            {marker.label}
          </SideLabel>
        </g>
      ))}
      <EndLabels lines={labelledLines} layout={layout} />
    </>
  );
  return {
    layout,
    graphics,
    namedLines,
    height: bottom + getAxisHeight(chart.x.label),
    left: Math.max(34, ...y.ticks.map((tick) => estimateTextWidth(tick.label) + 8)),
    right: Math.max(
      16,
      ...getEndLabels(namedLines).map(
        (label) => Math.round(BOLD_WIDTH_FACTOR * estimateTextWidth(label)) + 18,
      ),
    ),
  };
}
