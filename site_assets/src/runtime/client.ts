/** The page's client of a Python worker: it starts the worker, reports its status and routes replies to jobs. */
import type { FromWorker, Reply, Request, StartMessage, ToWorker } from "./protocol";

/** The worker's file name, relative to this bundle. Defined by the build. */
declare const WORKER_FILE: string;

declare global {
  /** The worker that early-start.js created before this bundle loaded, with its buffered events. */
  var banditsEarlyWorker: { worker: Worker; events: (MessageEvent | ErrorEvent)[] } | undefined;
}

export type Status =
  | { state: "idle" }
  | { state: "loading"; fraction: number }
  | { state: "ready" }
  | { state: "failed"; reason: string }
  | { state: "unsupported"; reason: string };

export type ReplyHandler = (reply: Reply, isFinal: boolean) => void;

export interface Job {
  /** Stops the job. No reply arrives after this call. */
  cancel(): void;
}

function getInitialStatus(): Status {
  return typeof WebAssembly === "object" && typeof Worker === "function"
    ? { state: "idle" }
    : { state: "unsupported", reason: "This browser has WebAssembly turned off, so it cannot run Python." };
}

export class Runtime {
  status: Status = getInitialStatus();
  /** The size of Python's heap at the last reply. */
  heapBytes = 0;
  private worker: Worker | undefined;
  private lastJobId = 0;
  private readonly jobs = new Map<number, { message: StartMessage; onReply?: ReplyHandler }>();
  private readonly listeners = new Set<(status: Status) => void>();

  get isSaveDataOn(): boolean {
    return (navigator as { connection?: { saveData?: boolean } }).connection?.saveData === true;
  }

  get hasWorker(): boolean {
    return this.worker !== undefined;
  }

  /** Calls `listener` on every later change of status. Returns the function that unsubscribes it. */
  subscribe(listener: (status: Status) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Starts the worker unless it is running. After a failure, this retries and resends the pending jobs. */
  boot(): void {
    if (this.worker || this.status.state === "unsupported") return;
    const { worker, events } = globalThis.banditsEarlyWorker ?? {
      worker: new Worker(new URL(WORKER_FILE, import.meta.url), { type: "module" }),
      events: [],
    };
    globalThis.banditsEarlyWorker = undefined;
    const handleEvent = (event: MessageEvent<FromWorker> | ErrorEvent) =>
      "data" in event
        ? this.handleMessage(event.data)
        : this.handleFailure(event.message ?? "Python could not be downloaded.");
    this.worker = Object.assign(worker, { onmessage: handleEvent, onerror: handleEvent });
    for (const { message } of this.jobs.values()) this.postMessage(message);
    this.setStatus({ state: "loading", fraction: 0 });
    // Progress events that were buffered after a failure must be ignored.
    for (const event of events) if (this.worker === worker) handleEvent(event);
  }

  /** Boots before a job needs it, unless the browser's Save-Data preference is on. */
  bootInBackground(): void {
    if (!this.isSaveDataOn || this.status.state !== "idle") this.boot();
  }

  /** Runs `request`, booting first if necessary. `payload` is copied, so the caller may reuse it. */
  startJob(request: Request, onReply?: ReplyHandler, payload?: ArrayBuffer): Job {
    const jobId = ++this.lastJobId;
    const message: StartMessage = { type: "start", jobId, request: JSON.stringify(request), payload };
    this.jobs.set(jobId, { message, onReply });
    if (this.worker) this.postMessage(message);
    else this.boot();
    return {
      cancel: () => {
        if (this.jobs.delete(jobId)) this.postMessage({ type: "cancel", jobId });
      },
    };
  }

  /** Ends the worker and its jobs immediately, even in an infinite loop. The next job boots a new worker. */
  terminate(): void {
    this.discardWorker();
    this.jobs.clear();
    this.setStatus(getInitialStatus());
  }

  private handleMessage(message: FromWorker): void {
    switch (message.type) {
      case "progress":
        this.setStatus({ state: "loading", fraction: message.fraction });
        break;
      case "ready":
        this.setStatus({ state: "ready" });
        break;
      case "failed":
        this.handleFailure(message.reason);
        break;
      case "reply": {
        this.heapBytes = message.heapBytes;
        const job = this.jobs.get(message.jobId);
        if (message.isFinal) this.jobs.delete(message.jobId);
        job?.onReply?.(JSON.parse(message.reply), message.isFinal);
      }
    }
  }

  private handleFailure(reason: string): void {
    this.discardWorker();
    this.setStatus({ state: "failed", reason });
  }

  private discardWorker(): void {
    this.worker?.terminate();
    this.worker = undefined;
  }

  private postMessage(message: ToWorker): void {
    this.worker?.postMessage(message);
  }

  private setStatus(status: Status): void {
    this.status = status;
    for (const listener of this.listeners) listener(status);
  }
}

/** The runtime that all figures in a browser tab share. */
export const sharedRuntime = new Runtime();
