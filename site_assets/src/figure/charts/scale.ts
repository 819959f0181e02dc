/** Charts are laid out in fractions of their width, so the same markup is sharp at every size. */
import { scaleLinear, scaleLog } from "d3-scale";
import { formatCompact, formatPowerOfTen, formatSignificant } from "../numbers";
import type { Axis, Reference, Tick } from "../view";

/** A path's coordinates run from 0 to this along each side of the box that it is stretched over. */
export const VIEW_BOX_SIZE = 10_000;
export const STRETCHED_VIEW_BOX = {
  viewBox: `0 0 ${VIEW_BOX_SIZE} ${VIEW_BOX_SIZE}`,
  preserveAspectRatio: "none",
};

const MAX_TICKS = 6;
/** An upper estimate of the width in pixels for one character of a 12-pixel label. */
const CHARACTER_WIDTH = 6.6;

export interface Scale {
  /** The fraction of the way along the axis. */
  toFraction(value: number): number;
  toValue(fraction: number): number;
  /** Whether a value exists and can be plotted, which on a log axis means above zero. */
  isPlottable(value: number | null | undefined): value is number;
  formatValue(value: number): string;
  ticks: Tick[];
  /** Whether some of the data lies outside the domain. */
  isClipped: boolean;
}

export const clamp = (fraction: number): number => Math.max(0, Math.min(1, fraction));
export const formatPercent = (fraction: number): string => `${Number((100 * fraction).toFixed(2))}%`;
export const formatPoint = (x: number, y: number): string =>
  `${Math.round(x * VIEW_BOX_SIZE)},${Math.round((1 - y) * VIEW_BOX_SIZE)}`;
export const estimateTextWidth = (formatValue: string): number =>
  Math.ceil(formatValue.length * CHARACTER_WIDTH);

export const getReferenceValues = (references: Reference[], axis: "x" | "y") =>
  references.flatMap((reference) =>
    reference.axis === axis ? [reference.value, reference.low, reference.high] : [],
  );

function createLogTicks(low: number, high: number, formatValue: (value: number) => string): Tick[] {
  const first = Math.ceil(Math.log10(low) - 1e-9);
  const decades = Math.floor(Math.log10(high) + 1e-9) - first + 1;
  if (decades < 3) {
    const candidates = scaleLog([low, high], [0, 1]).ticks();
    const roundValues = candidates.filter((value) => /^[125]e/.test(value.toExponential()));
    return (roundValues.length > 1 ? roundValues : candidates).map((value) => ({
      value,
      label: formatValue(value),
    }));
  }
  const stride = Math.ceil(decades / (MAX_TICKS + 2));
  const exponents = Array.from({ length: Math.ceil(decades / stride) }, (_, index) => first + index * stride);
  const useExponents = high >= 1e5 || low < 1e-3;
  return exponents.map((power) => ({
    value: 10 ** power,
    label: useExponents ? formatPowerOfTen(power) : formatValue(10 ** power),
  }));
}

export function createScale(axis: Axis, data: (number | null | undefined)[]): Scale {
  const isPlottable = (value: number | null | undefined): value is number =>
    value != null && (!axis.log || value > 0);
  const values = data.filter(isPlottable);
  const dataMinimum = values.reduce((a, b) => Math.min(a, b), values[0] ?? 1);
  const dataMaximum = values.reduce((a, b) => Math.max(a, b), dataMinimum);
  let low = axis.minimum ?? dataMinimum;
  let high = axis.maximum ?? dataMaximum;
  if (high <= low) high = axis.log ? low * 10 : low + (Math.abs(low) || 1);

  const scale = axis.log ? scaleLog() : scaleLinear();
  const rounded = axis.log ? [low / 1.15, high * 1.15] : scale.domain([low, high]).nice(10).domain();
  low = axis.minimum ?? rounded[0] ?? low;
  high = axis.maximum !== undefined && axis.maximum > low ? axis.maximum : (rounded[1] ?? high);
  scale.domain([low, high]);

  const formatValue = (value: number, digits = 4) =>
    axis.percent ? `${formatSignificant(100 * value, digits - 1)}%` : formatSignificant(value, digits);
  const formatTick =
    !axis.percent && Math.max(high, -low) >= 1e4 ? formatCompact : (value: number) => formatValue(value, 7);
  const createLinearTicks = () => {
    const ticks = scale.ticks(5);
    return (ticks.length > MAX_TICKS ? scale.ticks(3) : ticks).map((value) => ({
      value,
      label: formatTick(value),
    }));
  };
  return {
    toFraction: (value) => (isPlottable(value) ? scale(value) : 0),
    toValue: (fraction) => scale.invert(fraction),
    isPlottable,
    formatValue,
    ticks: axis.ticks ?? (axis.log ? createLogTicks(low, high, formatTick) : createLinearTicks()),
    isClipped: dataMinimum < low || dataMaximum > high,
  };
}
