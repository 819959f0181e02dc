/** A box for code: a plain text area from the build, which CodeMirror replaces once it is in the viewport. */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { PythonEditor } from "./codemirror";
import type { Tab } from "./drafts";

interface Props {
  tab: Tab;
  errorLine?: number | null;
  describedBy: string;
  isDisabled: boolean;
  onEdit(text: string): void;
}

export function CodeBox({ tab, errorLine, describedBy, isDisabled, onEdit }: Props) {
  const hostRef = useRef<HTMLDivElement>(null);
  const textAreaRef = useRef<HTMLTextAreaElement>(null);
  const caret = useRef<number | undefined>(undefined);
  const onEditRef = useRef(onEdit);
  onEditRef.current = onEdit;
  const [editor, setEditor] = useState<PythonEditor>();
  const attributes = { "aria-label": "Your rule, in Python", "aria-describedby": describedBy };

  useEffect(() => {
    if (isDisabled) return;
    const parent = hostRef.current as HTMLElement;
    let instance: PythonEditor | undefined;
    const observer = new IntersectionObserver(async (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      // If the download fails, the text area remains in use.
      const library = await import("./codemirror").catch(() => undefined);
      if (!library || !parent.isConnected) return;
      if (document.activeElement === textAreaRef.current) caret.current = textAreaRef.current?.selectionStart;
      instance = new library.PythonEditor(parent, { attributes, onEdit: (text) => onEditRef.current(text) });
      setEditor(instance);
    });
    observer.observe(parent.parentElement as HTMLElement);
    return () => {
      observer.disconnect();
      instance?.destroy();
    };
  }, [isDisabled]);

  useLayoutEffect(() => {
    editor?.showTab(tab.name, tab.text, errorLine);
    if (caret.current !== undefined) editor?.focusAt(caret.current);
    caret.current = undefined;
  }, [editor, tab.name, tab.text, errorLine]);

  return (
    <div class="bf-code-box">
      <div ref={hostRef} />
      {!editor && (
        <textarea
          ref={textAreaRef}
          {...attributes}
          rows={tab.text.split("\n").length}
          readOnly={isDisabled}
          spellcheck={false}
          autocapitalize="off"
          value={tab.text}
          onInput={(event) => onEdit(event.currentTarget.value)}
        />
      )}
    </div>
  );
}
