/** The state and actions that a figure's components use. Without actions, it describes the pre-rendered figure. */
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Status } from "../runtime/client";
import type { Prerendered, Values, View } from "./view";

export interface State {
  view: View;
  /** The value of `data-bandit-state`. */
  phase: "static" | "running" | "live" | "error";
  /** The runtime's status. Undefined until hydration. */
  python?: Status;
  /** Values that `view` does not reflect: unanswered, previewed or rejected ones. */
  pending: Values;
  /** Error messages by control key, with "" for the whole figure. */
  errors: Record<string, string>;
  progress?: { fraction: number; timeLeft?: string };
  /** Whether the user stopped a computation, which left a partial view. */
  isStopped: boolean;
  /** Whether the worker holds this view's result, so that a preview needs no computation. */
  hasCachedResult: boolean;
  /** Whether a button's action is unanswered. */
  isActionPending: boolean;
  /** A message about the last copy or export. The next change removes it. */
  notice?: string;
  canUndo: boolean;
  /** How many views have come from Undo. A component with local state resynchronises when it changes. */
  undoCount: number;
}

export interface Actions {
  /** Changes settings together, as one undo step. */
  setValues(values: Values): void;
  /** Like `setValues`, but successive calls with the same keys are one undo step, until `endDrag`. */
  dragValues(values: Values): void;
  endDrag(): void;
  runAction(action: string): void;
  /** Shows the view under these view-only settings temporarily. Without `values`, ends the preview. */
  previewValues(values?: Values): void;
  /** `content` is the concatenation of the files. */
  uploadFiles(key: string, files: File[], content: ArrayBuffer): void;
  /** Shows an error at a control without a request to Python. */
  showError(key: string, message: string): void;
  showNotice(notice: string): void;
  downloadExport(name: string): void;
  /** Applies the settings that `link` encodes. */
  followLink(link: string): void;
  undo(): void;
  /** Resolves once the view reflects all input and, with `needsFullResult`, the computation has ended. */
  waitForView(needsFullResult?: boolean): Promise<View>;
  /** Removes the figure-level error. */
  dismissError(): void;
  stop(): void;
  /** Computes the current settings: after a stop or a failed load, or to make a pre-rendered figure live. */
  resume(): void;
}

export interface Store extends State, Actions {
  prerendered: Prerendered;
  /** Whether the controls are disabled, because JavaScript or WebAssembly is unavailable. */
  isDisabled: boolean;
  /** A control's pending value, or else `renderedValue`. */
  getValue<T>(key: string, renderedValue: T): T;
}

export function createInitialState(view: View): State {
  return {
    view,
    phase: "static",
    pending: {},
    errors: {},
    isStopped: false,
    hasCachedResult: false,
    isActionPending: false,
    canUndo: false,
    undoCount: 0,
  };
}

export function createStore(prerendered: Prerendered, state: State, actions?: Actions): Store {
  return {
    ...state,
    // Without actions every control is disabled, so none is ever called.
    ...(actions as Actions),
    prerendered,
    isDisabled: !state.python || state.python.state === "unsupported",
    getValue: <T>(key: string, renderedValue: T) =>
      key in state.pending ? (state.pending[key] as T) : renderedValue,
  };
}

export const StoreContext = createContext<Store>(undefined as never);

export const useFigure = (): Store => useContext(StoreContext);
