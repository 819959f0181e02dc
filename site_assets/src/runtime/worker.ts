/** The worker's entry point: it schedules jobs round-robin in time slices, and handles messages between slices. */
import type { Crash, FromWorker, StartMessage, ToWorker } from "./protocol";
import { getErrorSummary, getMissingArchive, Python } from "./python";

/** The newest job is the user's latest input, so it runs exclusively for this long. */
const PRIORITY_MS = 300;

const post = (message: FromWorker) => postMessage(message);

class Scheduler {
  /** Jobs that are neither finished nor cancelled, including those that wait for a download. */
  private readonly activeJobs = new Map<number, StartMessage>();
  private runQueue: { jobId: number; elapsedMs: number }[] = [];
  private isSliceScheduled = false;
  private pendingInstallCount = 0;
  // Unlike a timer, a channel message is not throttled in a background tab or when nested.
  private readonly channel = new MessageChannel();

  constructor(private readonly python: Python) {
    this.channel.port1.onmessage = () => this.runSlice();
  }

  startJob(message: StartMessage): void {
    const { jobId, request, payload } = message;
    this.activeJobs.set(jobId, message);
    try {
      this.python.startJob(jobId, request, payload);
      this.runQueue.unshift({ jobId, elapsedMs: 0 });
      this.scheduleSlice();
    } catch (error) {
      this.reportCrash(jobId, error);
    }
  }

  removeJob(jobId: number): void {
    this.python.session.cancel_job(jobId);
    this.activeJobs.delete(jobId);
    this.dequeueJob(jobId);
  }

  private dequeueJob(jobId: number): void {
    this.runQueue = this.runQueue.filter((entry) => entry.jobId !== jobId);
  }

  private scheduleSlice(): void {
    if (this.isSliceScheduled || this.runQueue.length === 0) return;
    this.isSliceScheduled = true;
    this.channel.port2.postMessage(null);
  }

  private runSlice(): void {
    this.isSliceScheduled = false;
    const [entry] = this.runQueue;
    if (!entry) return;
    const { jobId } = entry;
    const { session } = this.python;
    try {
      const startedAt = performance.now();
      const reply = session.advance_job(jobId);
      entry.elapsedMs += performance.now() - startedAt;
      const isFinal = !session.has_job(jobId);
      this.postReply(jobId, reply, isFinal);
      if (isFinal) this.removeJob(jobId);
      else if (entry.elapsedMs > PRIORITY_MS) this.runQueue = [...this.runQueue.slice(1), entry];
    } catch (error) {
      const archive = getMissingArchive(error);
      if (archive) this.installAndRestart(jobId, archive);
      else this.reportCrash(jobId, error);
    }
    this.scheduleSlice();
  }

  /** A request holds all of its inputs, so running it again from the start gives the same result. */
  private async installAndRestart(jobId: number, archive: string): Promise<void> {
    this.dequeueJob(jobId);
    this.pendingInstallCount++;
    post({ type: "progress", fraction: 0 });
    try {
      await this.python.installArchive(archive);
      const message = this.activeJobs.get(jobId);
      if (message) this.startJob(message);
    } catch (error) {
      this.reportCrash(jobId, error);
    }
    if (--this.pendingInstallCount === 0) post({ type: "ready" });
  }

  private reportCrash(jobId: number, error: unknown): void {
    console.warn(error);
    const crash: Crash = { type: "Crash", reason: getErrorSummary(error) };
    this.postReply(jobId, JSON.stringify(crash), true);
    // After a fatal error the interpreter is unusable, and the page must start a new worker.
    const isFatal = (error as { pyodide_fatal_error?: boolean }).pyodide_fatal_error;
    if (isFatal) post({ type: "failed", reason: crash.reason });
    else this.removeJob(jobId);
  }

  private postReply(jobId: number, reply: string, isFinal: boolean): void {
    post({ type: "reply", jobId, reply, isFinal, heapBytes: this.python.heapBytes });
  }
}

const schedulerReady = Python.boot((fraction) => post({ type: "progress", fraction })).then(
  (python) => {
    post({ type: "ready" });
    return new Scheduler(python);
  },
  (error) => post({ type: "failed", reason: getErrorSummary(error) }),
);

self.onmessage = async ({ data }: MessageEvent<ToWorker>) => {
  const scheduler = await schedulerReady;
  if (!scheduler) return;
  if (data.type === "start") scheduler.startJob(data);
  else scheduler.removeJob(data.jobId);
};
