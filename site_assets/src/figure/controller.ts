/**
 * One figure's client of `bandits.worker.session`.
 *
 * Changes are queued while the last request is unanswered, and then sent in one batch. So a drag renders as fast
 * as Python replies, the last input wins, and no change is lost.
 */
import { type Job, Runtime, sharedRuntime } from "../runtime/client";
import { workerPool } from "../runtime/pool";
import type { Change, FigureUpdate, Reply, UpdateFigure } from "../runtime/protocol";
import { saveFile } from "./save";
import { type Actions, createInitialState, type State } from "./store";
import { UndoHistory } from "./undo";
import type { Prerendered, Values, View } from "./view";

interface QueuedChange {
  change: Change;
  /** Changes with the same id are one undo step. Undefined for a change that cannot be undone. */
  gestureId?: number;
}

/** How long the user's code may run without yielding before its worker is terminated. */
const WATCHDOG_TIMEOUT_SECONDS = 8;
/** An isolated worker that has replied within this time is not blocked. */
const RESPONSIVE_MS = 400;

let lastFigureId = 0;
/** The values, such as the selected log, that pass from one figure to the next across pages. */
let carriedValues: Values | undefined;

const mergeValues = (changes: QueuedChange[]): Values =>
  Object.assign({}, ...changes.map(({ change }) => (change.type === "SetValues" ? change.values : {})));

const joinKeys = (values: Values): string => Object.keys(values).join();

const hasType = (changes: QueuedChange[], type: Change["type"]): boolean =>
  changes.some(({ change }) => change.type === type);

const filterKeys = <T>(record: Record<string, T>, isKept: (key: string) => boolean): Record<string, T> =>
  Object.fromEntries(Object.entries(record).filter(([key]) => isKept(key)));

export class Controller {
  state: State;
  readonly runtime: Runtime;
  private readonly figureId = ++lastFigureId;
  private readonly unsubscribe: () => void;
  private readonly undoHistory = new UndoHistory();
  private lastCompleteView: View;
  private job?: Job;
  /** The changes of the request that Python has not answered yet. */
  private sentChanges?: QueuedChange[];
  private queue: QueuedChange[] = [];
  private needsRequest = false;
  private rejectedValues: Values = {};
  private retriedKeys: string[] = [];
  private preview?: Values;
  private payload?: ArrayBuffer;
  private exportName?: string;
  private lastReplyAt = 0;
  private lastGestureId = 0;
  private drag?: { keys: string; gestureId: number };
  private updateWaiters: (() => void)[] = [];
  private watchdog?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly prerendered: Prerendered,
    private readonly onChange: () => void,
  ) {
    this.runtime = prerendered.view.isolated ? new Runtime() : sharedRuntime;
    this.lastCompleteView = prerendered.view;
    this.state = { ...createInitialState(prerendered.view), python: this.runtime.status };
    this.unsubscribe = this.runtime.subscribe((python) => {
      this.resetWatchdog();
      this.setState({ python });
    });
  }

  get isLinkPending(): boolean {
    const changes = this.unansweredChanges;
    return hasType(changes, "FollowLink") || hasType(changes, "RestoreSettings");
  }

  private get unansweredChanges(): QueuedChange[] {
    return [...(this.sentChanges ?? []), ...this.queue];
  }

  readonly actions: Actions = {
    setValues: (values) =>
      this.enqueue({ type: "SetValues", values }, this.startGesture(), Object.keys(values)),
    dragValues: (values) => {
      const keys = joinKeys(values);
      if (this.drag?.keys !== keys) this.drag = { keys, gestureId: this.startGesture() };
      const { gestureId } = this.drag;
      // Intermediate positions of a drag need not be computed.
      this.queue = this.queue.filter((queued) => queued.gestureId !== gestureId);
      this.enqueue({ type: "SetValues", values }, gestureId, Object.keys(values));
    },
    endDrag: () => {
      this.drag = undefined;
    },
    runAction: (action) => this.enqueue({ type: "RunAction", action }, this.startGesture()),
    followLink: (link) => this.enqueue({ type: "FollowLink", link }, this.startGesture()),
    uploadFiles: (key, files, content) => {
      this.payload = content;
      const uploads = files.map(({ name, size }) => ({ name, size }));
      this.enqueue({ type: "UploadFiles", key, files: uploads }, this.startGesture(), [key]);
    },
    undo: async () => {
      // The step to undo may belong to a change that is still unanswered.
      while (this.unansweredChanges.length > 0) await this.waitForUpdate();
      const settings = this.undoHistory.pop();
      if (settings) this.restoreSettings(settings);
    },
    waitForView: async (needsFullResult) => {
      const isComputing = () => this.job && this.state.view !== this.prerendered.view;
      while (this.unansweredChanges.length > 0 || (needsFullResult && isComputing()))
        await this.waitForUpdate();
      return this.state.view;
    },
    dismissError: () => {
      const { "": figureError, ...errors } = this.state.errors;
      if (figureError) this.setState({ errors });
    },
    previewValues: (values) => {
      if (!this.state.hasCachedResult || JSON.stringify(values) === JSON.stringify(this.preview)) return;
      this.preview = values;
      this.requestUpdate();
    },
    showError: (key, message) => this.setState({ errors: { ...this.state.errors, [key]: message } }),
    showNotice: (notice) => this.setState({ notice }),
    downloadExport: (name) => {
      this.exportName = name;
      this.requestUpdate();
    },
    stop: () => {
      if (this.prerendered.view.isolated && performance.now() - this.lastReplyAt > RESPONSIVE_MS) {
        this.terminateWorker("Stopped. The figure shows the last result.");
        return;
      }
      this.cancelRequests();
      const isStopped = this.state.view !== this.lastCompleteView;
      const phase = this.state.view === this.prerendered.view ? "static" : "live";
      const progress = isStopped ? this.state.progress : undefined;
      this.setState({ phase, isStopped, hasCachedResult: false, progress });
    },
    resume: () => {
      this.runtime.boot();
      this.state.isStopped = false;
      this.state.notice = undefined;
      this.requestUpdate();
    },
  };

  /** Applies the values that the user selected in a figure on another page. */
  applyCarriedValues(): void {
    const initialValues = this.prerendered.view.carried;
    if (initialValues && carriedValues && JSON.stringify(initialValues) !== JSON.stringify(carriedValues)) {
      this.actions.setValues(carriedValues);
    }
  }

  /** Restores settings that include private ones, which a link omits. */
  restoreSettings(settings: Values): void {
    this.enqueue({ type: "RestoreSettings", settings });
  }

  /** Frees the figure's state in the worker, after its element has been removed. */
  release(): void {
    this.cancelRequests();
    this.unsubscribe();
    if (this.prerendered.view.isolated) this.runtime.terminate();
    else if (this.runtime.hasWorker)
      this.runtime.startJob({ type: "ReleaseFigure", figure_id: this.figureId });
  }

  private startGesture(): number {
    this.drag = undefined;
    return ++this.lastGestureId;
  }

  private waitForUpdate(): Promise<void> {
    return new Promise((resolve) => this.updateWaiters.push(resolve));
  }

  /** Queues `change`, and clears the errors of `keys`, or all errors if `keys` is undefined. */
  private enqueue(change: Change, gestureId?: number, keys?: string[]): void {
    const isUnaffected = (key: string) => key !== "" && keys !== undefined && !keys.includes(key);
    this.state.errors = filterKeys(this.state.errors, isUnaffected);
    this.rejectedValues = filterKeys(this.rejectedValues, isUnaffected);
    this.preview = this.state.notice = undefined;
    // Rejected values that the form still shows are retried, because this change may make them valid.
    this.retriedKeys = Object.keys(this.rejectedValues);
    const retries = Object.entries(this.rejectedValues).map(
      ([key, value]): QueuedChange => ({
        change: { type: "SetValues", values: { [key]: value } },
        gestureId,
      }),
    );
    this.queue = this.queue.filter((queued) => !this.retriedKeys.includes(joinKeys(mergeValues([queued]))));
    // A link that the page opens on load is not the user's action.
    const isPageLoad = this.state.view === this.prerendered.view && !navigator.userActivation?.hasBeenActive;
    this.queue.push({ change, gestureId: isPageLoad ? undefined : gestureId }, ...retries);
    this.requestUpdate();
  }

  private requestUpdate(): void {
    if (this.runtime.status.state === "unsupported") {
      this.cancelRequests();
      this.setState({ errors: { "": "Other settings need Python, so the figure shows the page's own." } });
      return;
    }
    this.needsRequest = true;
    if (!this.sentChanges || this.runtime.status.state !== "ready") this.sendRequest();
    this.setState({ phase: "running" });
  }

  private sendRequest(): void {
    this.job?.cancel();
    this.sentChanges = [...(this.sentChanges ?? []), ...this.queue.splice(0)];
    this.needsRequest = false;
    const { view, isStopped } = this.state;
    const request: UpdateFigure = {
      type: "UpdateFigure",
      figure_id: this.figureId,
      kind: this.prerendered.kind,
      initial_settings: this.prerendered.view.settings,
      settings: view.settings,
      changes: this.sentChanges.map(({ change }) => change),
      is_result_shown: view === this.lastCompleteView,
      is_stopped: isStopped,
      preview: this.preview,
      export_name: this.exportName,
      worker_count: workerPool.readyCount,
    };
    const payload = hasType(this.sentChanges, "UploadFiles") ? this.payload : undefined;
    this.job = this.runtime.startJob(request, (reply, isFinal) => this.handleReply(reply, isFinal), payload);
    this.resetWatchdog();
  }

  private handleReply(reply: Reply, isFinal: boolean): void {
    this.lastReplyAt = performance.now();
    if (isFinal) this.job = undefined;
    this.resetWatchdog();
    if ("delegation" in reply && reply.delegation && this.runtime === sharedRuntime) {
      workerPool.handleStatus(reply.delegation);
    }
    let errors: Record<string, string>;
    if (reply.type === "FigureUpdate") {
      errors = reply.errors;
      this.applyUpdate(reply);
    } else if (reply.type === "FigureFailure" || reply.type === "Crash") {
      errors = reply.type === "Crash" ? { "": `Something went wrong: ${reply.reason}` } : reply.errors;
      this.applyFailure(errors);
    } else return;

    this.sentChanges = undefined;
    if (!hasType(this.queue, "UploadFiles")) this.payload = undefined;
    if (this.needsRequest) this.sendRequest();
    else if (isFinal) this.exportName = undefined;
    const hasNewError = Object.keys(errors).some((key) => !this.retriedKeys.includes(key));
    const finalPhase = hasNewError ? "error" : "live";
    this.setState({ phase: this.job ? "running" : finalPhase });
  }

  private applyUpdate(update: FigureUpdate): void {
    const { state, sentChanges } = this;
    const { view, status } = update;
    if (sentChanges) {
      this.applyErrors(update.errors);
      for (const { change_index, previous_settings } of update.undo_steps) {
        const gestureId = sentChanges[change_index]?.gestureId;
        if (gestureId !== undefined) this.undoHistory.recordChange(gestureId, previous_settings);
      }
      if (hasType(sentChanges, "RestoreSettings")) state.undoCount++;
      if (view?.carried && view.link !== state.view.link) carriedValues = view.carried;
    }
    if (view) {
      state.view = view;
      state.hasCachedResult = true;
      if (status === "complete") this.lastCompleteView = view;
    }
    state.isStopped = status === "stopped";
    state.progress =
      status === "complete" ? undefined : { fraction: update.progress, timeLeft: update.time_left };
    if (update.export_text !== undefined && this.exportName) {
      this.saveExport(this.exportName, update.export_text, update);
      this.exportName = undefined;
    }
  }

  /** A result that was stopped early says so in its file name. A TOML file holds only settings. */
  private saveExport(name: string, text: string, { status, progress }: FigureUpdate): void {
    const isPartial = status === "stopped" && !name.endsWith(".toml");
    const percent = Math.floor(100 * progress);
    saveFile(isPartial ? name.replace(/(?=\.\w+$)/, `-partial-${percent}-percent`) : name, text);
    if (isPartial) this.state.notice = `The file is incomplete: the run was stopped at ${percent}%.`;
  }

  private applyFailure(errors: Record<string, string>): void {
    this.applyErrors(errors);
    const view = this.lastCompleteView;
    this.state = { ...this.state, view, hasCachedResult: false, isStopped: false, progress: undefined };
  }

  /** Replaces the errors of the sent values, except for controls that have changed again since. */
  private applyErrors(errors: Record<string, string>): void {
    const sentValues = mergeValues(this.sentChanges ?? []);
    const queuedValues = mergeValues(this.queue);
    const wasRetried = (key: string) => key in sentValues && key in this.rejectedValues;
    const currentErrors = filterKeys(errors, (key) => !(key in queuedValues));
    this.state.errors = { ...filterKeys(this.state.errors, (key) => !wasRetried(key)), ...currentErrors };
    this.rejectedValues = {
      ...filterKeys(this.rejectedValues, (key) => !(key in sentValues)),
      ...filterKeys(sentValues, (key) => key in currentErrors),
    };
  }

  /** Python cannot be interrupted, so an infinite loop is detected by the absence of replies. */
  private resetWatchdog(): void {
    clearTimeout(this.watchdog);
    if (!this.prerendered.view.isolated || !this.job || this.runtime.status.state !== "ready") return;
    const message = `The code ran for ${WATCHDOG_TIMEOUT_SECONDS} seconds without finishing a step, so it was stopped. Look for an endless loop.`;
    this.watchdog = setTimeout(() => this.terminateWorker(message), WATCHDOG_TIMEOUT_SECONDS * 1000);
  }

  private terminateWorker(message: string): void {
    this.cancelRequests();
    this.runtime.terminate();
    this.applyFailure({ "": message });
    this.setState({ phase: "error" });
  }

  private cancelRequests(): void {
    this.job?.cancel();
    this.job = this.sentChanges = this.preview = this.exportName = undefined;
    this.queue = [];
    this.needsRequest = false;
    this.resetWatchdog();
  }

  private setState(changes: Partial<State>): void {
    const unanswered = this.unansweredChanges;
    this.state = {
      ...this.state,
      ...changes,
      pending: { ...this.rejectedValues, ...mergeValues(unanswered), ...this.preview },
      isActionPending: hasType(unanswered, "RunAction"),
      canUndo: !this.undoHistory.isEmpty,
    };
    this.onChange();
    for (const resolve of this.updateWaiters.splice(0)) resolve();
  }
}
