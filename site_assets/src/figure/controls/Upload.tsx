import { useState } from "preact/hooks";
import { useFigure } from "../store";
import type * as view from "../view";
import { Notes, useInputAttributes } from "./LabelledControl";

export function Upload({ node }: { node: view.Upload }) {
  const figure = useFigure();
  const [isDragging, setDragging] = useState(false);
  const [typedText, setTypedText] = useState("");
  const uploadText = (text: string) => text.trim() && uploadFiles([new File([text], "Typed text")]);

  async function uploadFiles(files: File[]) {
    if (!files.length) return;
    const content = new Blob(files);
    if (content.size > node.max_bytes) return figure.showError(node.key, node.too_large);
    try {
      figure.uploadFiles(node.key, files, await content.arrayBuffer());
    } catch {
      figure.showError(node.key, `${files[0]?.name} could not be read. Is it a folder, or has it moved?`);
    }
  }

  /** Rows that were typed earlier are cleared, so that they cannot replace these files. */
  function selectFiles(files: File[]) {
    if (files.length) setTypedText("");
    uploadFiles(files);
  }

  function handleTransfer(event: Event, transfer: DataTransfer | null) {
    setDragging(false);
    const text = transfer?.getData("text/plain").trimEnd() ?? "";
    // A spreadsheet puts a picture of the cells on the clipboard beside their text.
    const files = [...(transfer?.files ?? [])];
    const hasTable = files.some((file) => !file.type.startsWith("image/"));
    const isText = text !== "" && !hasTable;
    // A single line is not a table, so it goes into the box and replaces nothing.
    if (isText && !/[\r\n]/.test(text) && event.type === "paste") return;
    event.preventDefault();
    selectFiles(isText ? [new File([transfer?.getData("text/plain") ?? ""], "Pasted text")] : files);
  }

  return (
    <div class="bf-control bf-upload">
      <fieldset
        aria-label={node.label}
        data-dragging={isDragging ? "" : undefined}
        onDragOver={(event) => {
          event.preventDefault();
          setDragging(true);
        }}
        onDragLeave={() => setDragging(false)}
        onDrop={(event) => handleTransfer(event, event.dataTransfer)}
        onPaste={(event) => typedText || handleTransfer(event, event.clipboardData)}
      >
        <label class="bf-button bf-primary">
          {node.label}
          <input
            type="file"
            multiple
            class="bf-unseen"
            {...useInputAttributes(node)}
            onChange={({ currentTarget }) => {
              selectFiles([...(currentTarget.files ?? [])]);
              // Otherwise picking the same file again, after correcting it, would do nothing.
              currentTarget.value = "";
            }}
          />
        </label>
        <span>or drop it here, or</span>
        <textarea
          aria-label="Paste rows here"
          placeholder="paste or type rows here"
          rows={Math.min(typedText.split("\n").length, 8)}
          value={typedText}
          disabled={figure.isDisabled}
          spellcheck={false}
          onInput={({ currentTarget: { value } }) => {
            setTypedText(value);
            if (value.endsWith("\n") && value.trim().split("\n").length > 2) uploadText(value);
          }}
        />
        {typedText && (
          <button type="button" class="bf-button" onClick={() => uploadText(typedText)}>
            Read these rows
          </button>
        )}
      </fieldset>
      <Notes node={node} />
    </div>
  );
}
