import type { Styled } from "./view";

const PALETTE_SIZE = 8;

/** The classes that give an element a series' colour and dash. */
export function getSeriesClass({ colour, dash }: Styled): string {
  const colourClass = colour === undefined ? "bf-ink" : `bf-colour-${colour % PALETTE_SIZE}`;
  return dash ? `${colourClass} bf-dash-${dash % PALETTE_SIZE}` : colourClass;
}

/** A sample of a series' line, for legends and labels. */
export function LineSwatch({ colour, dash }: Styled) {
  return (
    <svg class={`bf-swatch ${getSeriesClass({ colour, dash })}`} width="20" height="10" aria-hidden="true">
      <path class="bf-line" d="M0,5L20,5" />
    </svg>
  );
}

/** The swatch of a cell, a group or a control, if it belongs to a series. */
export function Swatch({ colour, dash }: Styled) {
  return colour === undefined && dash === undefined ? null : <LineSwatch colour={colour} dash={dash} />;
}
