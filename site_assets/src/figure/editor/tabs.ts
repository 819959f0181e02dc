/** The editor's tabs. A reply from Python may select or add a tab, but never overwrites a draft. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import {
  createLinkExample,
  type Example,
  hasRun,
  listEditedLinks,
  loadDraft,
  readStorage,
  saveDraft,
  type Tab,
  writeStorage,
} from "./drafts";

/**
 * `code` is the figure's setting, and `isUnapproved` says that it came from a link and has not run.
 * `undoCount` changes when `code` comes from Undo.
 */
export function useTabs(examples: Example[], code: string, isUnapproved: boolean, undoCount: number) {
  const [tabs, setTabs] = useState(() =>
    examples.map((example): Tab => ({ ...example, text: example.code })),
  );
  const [openName, setOpenName] = useState<string>();
  const [isSaved, setSaved] = useState(true);
  const lastUndoCount = useRef(undoCount);
  const previousCode = useRef(code);
  const tab = tabs.find(({ name }) => name === openName) ?? (tabs[0] as Tab);

  function openTab(name: string): void {
    setOpenName(name);
    writeStorage("open", name);
  }

  function editTab(text: string): void {
    const edited = { ...tab, text };
    setTabs((current) => current.map((other) => (other.name === edited.name ? edited : other)));
    setSaved(saveDraft(edited) && writeStorage("open", edited.name));
  }

  function addTab(added: Tab): void {
    setTabs((current) => (current.some(({ name }) => name === added.name) ? current : [...current, added]));
    setOpenName(added.name);
  }

  useLayoutEffect(() => {
    setTabs([...examples, ...listEditedLinks()].map(loadDraft));
    setOpenName(readStorage("open"));
    // Another browser tab may save a newer draft, which edits here must start from.
    const reloadDrafts = () => setTabs((current) => current.map(loadDraft));
    addEventListener("storage", reloadDrafts);
    return () => removeEventListener("storage", reloadDrafts);
  }, []);

  useLayoutEffect(() => {
    const isUndo = undoCount !== lastUndoCount.current && code !== previousCode.current;
    lastUndoCount.current = undoCount;
    previousCode.current = code;
    if (tab.text === code) return;
    const hasDraft = tab.text !== tab.code;
    const matchingTab = tabs.find(({ text }) => text === code);
    if (isUndo && !isUnapproved) {
      if (matchingTab) setOpenName(matchingTab.name);
      else if (hasDraft) addTab({ ...createLinkExample(code), label: "An earlier run", text: code });
      else editTab(code);
      return;
    }
    // After a reload the URL holds the user's own last run, and an open draft is newer than that.
    const isForeignCode = isUnapproved && !hasRun(code);
    if (hasDraft && !isForeignCode && !isUndo) return;
    if (matchingTab) setOpenName(matchingTab.name);
    else if (isUnapproved) addTab(loadDraft(createLinkExample(code)));
  }, [code, isUnapproved, undoCount]);

  return { tabs, tab, isSaved, openTab, editTab };
}
