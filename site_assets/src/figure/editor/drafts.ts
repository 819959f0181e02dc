/** The user's drafts in localStorage. Each has its own key, so that browser tabs do not overwrite each other. */

/** The 1 is the format version. */
const PREFIX = "bandits.own-rule.1.";
const DRAFT = "draft:";
const LINK = "link:";
const MAX_RECORDED_RUNS = 20;

export interface Example {
  name: string;
  label: string;
  code: string;
}

/** A tab of the editor: an example or a link's code, and the user's edited text. */
export interface Tab extends Example {
  text: string;
}

/** Storage may be blocked or full, and the editor must then work without it. */
function tryStorage<T>(operation: (storage: Storage) => T): T | undefined {
  try {
    return operation(localStorage);
  } catch {
    return undefined;
  }
}

/** "open" is the name of the open tab, "ran" the code last run, and "runs" a JSON list of that before it. */
type Key = "open" | "ran" | "runs" | `${typeof DRAFT}${string}`;

export const readStorage = (key: Key): string | undefined =>
  tryStorage((storage) => storage.getItem(PREFIX + key)) ?? undefined;

/** Without `value`, removes the key. Returns whether the write succeeded. */
export const writeStorage = (key: Key, value?: string): boolean =>
  tryStorage((storage) => {
    if (value === undefined) storage.removeItem(PREFIX + key);
    else storage.setItem(PREFIX + key, value);
    return true;
  }) ?? false;

function listRecentRuns(): string[] {
  const earlier = tryStorage((): string[] => JSON.parse(readStorage("runs") ?? "[]").map(String)) ?? [];
  return [...new Set([readStorage("ran") ?? "", ...earlier])];
}

/** Whether the user recently pressed Run on this code, so that it is trusted. */
export const hasRun = (code: string): boolean => listRecentRuns().includes(code);

export function recordRun(code: string): void {
  writeStorage("runs", JSON.stringify(listRecentRuns().slice(0, MAX_RECORDED_RUNS)));
  writeStorage("ran", code);
}

export const saveDraft = (tab: Tab): boolean =>
  writeStorage(`${DRAFT}${tab.name}`, tab.text === tab.code ? undefined : tab.text);

export const loadDraft = (example: Example): Tab => ({
  ...example,
  text: readStorage(`${DRAFT}${example.name}`) ?? example.code,
});

/** Code from a link is named by its text, so that it has a tab of its own and replaces nothing. */
export const createLinkExample = (code: string): Example => ({
  name: LINK + code,
  label: hasRun(code) ? "An earlier run" : "From a link",
  code,
});

export const isFromLink = (tab: Tab): boolean => tab.name.startsWith(LINK) && !hasRun(tab.code);

/** The code from earlier links that the user has edited. */
export function listEditedLinks(): Example[] {
  const keyPrefix = PREFIX + DRAFT + LINK;
  const keys = (tryStorage(Object.keys) ?? []).filter((key) => key.startsWith(keyPrefix));
  return keys.sort().map((key) => createLinkExample(key.slice(keyPrefix.length)));
}
