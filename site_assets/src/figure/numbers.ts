/** Formats the numbers that Python does not send: ticks, a slider's value during a drag, a hovered point. */

const formatters = new Map<string, Intl.NumberFormat>();

function formatNumber(value: number, options: Intl.NumberFormatOptions): string {
  const key = JSON.stringify(options);
  const formatter = formatters.get(key) ?? new Intl.NumberFormat("en-US", options);
  formatters.set(key, formatter);
  return formatter.format(value || 0).replace("-", "−");
}

export const formatInteger = (value: number): string => formatNumber(value, { maximumFractionDigits: 0 });

/** At most `digits` significant digits, but never a rounded whole part. */
export const formatSignificant = (value: number, digits: number): string =>
  Math.abs(value) >= 10 ** digits
    ? formatInteger(value)
    : formatNumber(value, { maximumSignificantDigits: digits });

export const formatCompact = (value: number): string =>
  formatNumber(value, { notation: "compact", maximumSignificantDigits: 4 }).replace("K", "k");

export function formatPowerOfTen(exponent: number): string {
  return `10${String(exponent).replace(/./g, (character) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(character)] ?? "⁻")}`;
}
