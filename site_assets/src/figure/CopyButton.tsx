import { useState } from "preact/hooks";
import { useFigure } from "./store";
import type { View } from "./view";

/** Copies text from the view, once the view reflects all input. */
export function CopyButton({ label, getText }: { label: string; getText: (view: View) => string }) {
  const { python, waitForView } = useFigure();
  const [statusText, setStatusText] = useState<string>();
  async function copyText() {
    setStatusText("Copying…");
    // A browser allows an asynchronous write only if the click handler itself passes the promise.
    const content = waitForView().then((view) => new Blob([getText(view)], { type: "text/plain" }));
    try {
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": content })]);
      setStatusText("Copied");
    } catch {
      setStatusText("Copying is blocked");
    }
    setTimeout(() => setStatusText(undefined), 2000);
  }
  return (
    <button type="button" class="bf-tool" disabled={!python} aria-live="polite" onClick={copyText}>
      {statusText ?? label}
    </button>
  );
}
