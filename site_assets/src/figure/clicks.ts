/** Click handlers for buttons that a click may replace, so that the rest of a double click would hit another. */

/** Handles only the first click of a series. For destructive buttons. */
export const ignoreDoubleClick =
  (handleClick: () => void) =>
  ({ detail }: MouseEvent): void => {
    if (detail < 2) handleClick();
  };

/** The label of the button on which the current series of clicks began. */
let firstClickedLabel: string | undefined;
globalThis.addEventListener?.(
  "click",
  ({ detail, target }) => {
    if (detail < 2) firstClickedLabel = (target as Element).closest?.("button")?.textContent;
  },
  true,
);

/** Handles every click of a series that began on a button with the same label. */
export const ignoreStrayClicks =
  (handleClick: () => void) =>
  ({ currentTarget }: MouseEvent): void => {
    if ((currentTarget as Element).textContent === firstClickedLabel) handleClick();
  };
