/** The editor for the user's code. Python runs only the code that Run has sent as `approved`. */
import { useEffect } from "preact/hooks";
import { CodeBox } from "../editor/CodeBox";
import { type Example, isFromLink, recordRun } from "../editor/drafts";
import { useTabs } from "../editor/tabs";
import { saveFile } from "../save";
import { useFigure } from "../store";

interface Props {
  /** The code that the figure's results were computed from. */
  code: string;
  file: string;
  waiting: boolean;
  examples: Example[];
  error: { message: string; line: number | null } | null;
  warning: string;
  printed: string;
}

const LINK_WARNING =
  "This code came from a link, and has not run. Read it first: it can do anything that a web page can. " +
  "Your drafts are safe in the other tabs.";

export default function Editor({ code, file, waiting, examples, error, warning, printed }: Props) {
  const figure = useFigure();
  const { isDisabled, prerendered, phase } = figure;
  const { tabs, tab, isSaved, openTab, editTab } = useTabs(examples, code, waiting, figure.undoCount);
  const isShown = tab.text === code && !waiting;
  const isSent = figure.getValue("approved", "") === tab.text && phase === "running";

  useEffect(() => figure.dismissError?.(), [tab.text]);

  const submitCode = (text: string) => {
    openTab(tab.name);
    recordRun(text);
    figure.setValues({ code: text, approved: text });
  };
  const runCode = () => isDisabled || submitCode(tab.text);
  const startOver = () => {
    editTab(tab.code);
    // Code from a link runs only through Run.
    if (!isFromLink(tab)) submitCode(tab.code);
  };
  const runOnShortcut = (event: KeyboardEvent) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) runCode();
  };
  // Python starts while the user types, so that the first Run does not wait for it.
  const warmUp = () => !isDisabled && phase === "static" && figure.resume();

  return (
    <div class="bf-editor">
      <fieldset class="bf-control bf-tabs">
        <legend class="bf-unseen">Start from</legend>
        <div class="bf-options">
          {tabs.map(({ name, label }) => (
            <label key={name}>
              <input
                type="radio"
                name={`${prerendered.id}--sheet`}
                checked={name === tab.name}
                disabled={isDisabled}
                onChange={() => openTab(name)}
              />
              <span>{label}</span>
            </label>
          ))}
        </div>
      </fieldset>
      {waiting && isFromLink(tab) && (
        <p class="bf-remark" role="alert">
          {LINK_WARNING}
        </p>
      )}
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only handles events that bubble from the text box */}
      <div onKeyDown={runOnShortcut} onFocusIn={warmUp}>
        <CodeBox
          tab={tab}
          errorLine={isShown ? error?.line : undefined}
          describedBy={`${prerendered.id}--keys`}
          isDisabled={isDisabled}
          onEdit={editTab}
        />
      </div>
      <div class="bf-editor-bar">
        <button type="button" class="bf-button bf-primary" disabled={isDisabled} onClick={runCode}>
          Run
        </button>
        <span class="bf-editor-state">{isShown || isSent ? "" : "This code is not in the race yet."}</span>
        <button
          type="button"
          class="bf-tool"
          disabled={isDisabled || tab.text === tab.code}
          onClick={startOver}
        >
          Start over
        </button>
        <button type="button" class="bf-tool" disabled={isDisabled} onClick={() => saveFile(file, tab.text)}>
          Save {file}
        </button>
      </div>
      <p class="bf-help bf-editor-keys" id={`${prerendered.id}--keys`}>
        Ctrl+Enter runs. Tab indents; Esc and then Tab leaves the editor.
      </p>
      {error && isShown && (
        <p class="bf-remark bf-error" role="alert">
          {error.message}
        </p>
      )}
      {warning && isShown && <p class="bf-remark">{warning}</p>}
      {!isSaved && (
        <p class="bf-remark">This browser is not keeping your draft. Save the file before you leave.</p>
      )}
      {printed && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard can do only with the focus
        <section class="bf-printed" aria-label="What your rule printed" tabIndex={0}>
          <pre>{printed}</pre>
        </section>
      )}
    </div>
  );
}
