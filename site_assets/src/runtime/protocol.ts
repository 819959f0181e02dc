/** The messages between a page and its worker. Requests and replies are generated from `bandits.worker.messages`. */
import type { Reply as PythonReply } from "./messages.generated";

export type * from "./messages.generated";

/** Sent by the worker script when a job cannot continue: an uncaught exception, or a failed download. */
export interface Crash {
  type: "Crash";
  reason: string;
}

export type Reply = PythonReply | Crash;

export interface StartMessage {
  type: "start";
  jobId: number;
  /** A `Request` as JSON. */
  request: string;
  payload: ArrayBuffer | undefined;
}

export type ToWorker = StartMessage | { type: "cancel"; jobId: number };

export type FromWorker =
  | { type: "progress"; fraction: number }
  | { type: "ready" }
  | { type: "failed"; reason: string }
  /** `reply` is a `Reply` as JSON. A job sends replies until one has `isFinal`. */
  | { type: "reply"; jobId: number; reply: string; isFinal: boolean; heapBytes: number };
