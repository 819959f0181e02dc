/** Shows a "try" button's explanation inside the figure, with a button that scrolls back. */
import { useLayoutEffect, useRef } from "preact/hooks";

export interface TryContext {
  title: string;
  /** The button's description in the page. Removed when the user changes another control. */
  explanation?: Element;
  returnToButton(): void;
}

export function TryPanel({ tryContext: { title, explanation, returnToButton } }: { tryContext: TryContext }) {
  const explanationRef = useRef<HTMLSpanElement>(null);
  // Cloned as elements, to keep their formulas and links.
  useLayoutEffect(() => {
    explanationRef.current?.replaceChildren(...(explanation?.cloneNode(true).childNodes ?? []));
  }, [explanation]);
  return (
    <div class="bf-tried">
      <button type="button" class="bf-button" onClick={returnToButton}>
        Back to the text
      </button>
      <div>
        {explanation && <strong>{title}. </strong>}
        <span ref={explanationRef} />
      </div>
    </div>
  );
}
