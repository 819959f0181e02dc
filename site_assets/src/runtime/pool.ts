/** Secondary workers that run shards of a long job. `bandits.worker.delegation` selects the shards. */
import { type Job, Runtime, sharedRuntime } from "./client";
import type { DelegationStatus, ShardAssignment } from "./protocol";

interface PoolWorker {
  runtime: Runtime;
  shard?: { id: number; confirmedAt: number; job: Job };
}

const MAX_POOL_SIZE = 3;
const GIGABYTES_PER_WORKER = 2;
/** Assumed if the browser does not report its memory, as Safari and Firefox do not. It allows no second worker. */
const DEFAULT_GIGABYTES = 2;
/** A shard is cancelled if no reply has listed it as pending for this long. */
const SHARD_TIMEOUT_MS = 250;
const IDLE_TIMEOUT_MS = 60_000;

function getCapacity(): number {
  const gigabytes = (navigator as { deviceMemory?: number }).deviceMemory ?? DEFAULT_GIGABYTES;
  const workerCount = Math.min(navigator.hardwareConcurrency, Math.floor(gigabytes / GIGABYTES_PER_WORKER));
  return Math.min(MAX_POOL_SIZE, workerCount - 1);
}

const isReady = ({ runtime }: PoolWorker) => runtime.status.state === "ready";

class WorkerPool {
  private workers: PoolWorker[] = [];
  private isRequestPending = false;
  private idleTimer?: ReturnType<typeof setTimeout>;

  constructor(private readonly primary: Runtime) {}

  /** Includes the primary worker. */
  get readyCount(): number {
    return 1 + this.workers.filter(isReady).length;
  }

  /** Starts workers for a long job, renews the shards that are still pending, and occupies an idle worker. */
  handleStatus({ is_long_job, pending_shard_ids }: DelegationStatus): void {
    while (is_long_job && this.workers.length < getCapacity()) {
      const runtime = new Runtime();
      this.workers.push({ runtime });
      runtime.boot();
    }
    for (const { shard } of this.workers) {
      if (shard && pending_shard_ids.includes(shard.id)) shard.confirmedAt = performance.now();
    }
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => this.terminateWorkers(), IDLE_TIMEOUT_MS);
    const idleWorker = this.workers.find((worker) => !worker.shard && isReady(worker));
    if (idleWorker && !this.isRequestPending) this.requestShard(idleWorker);
  }

  private requestShard(worker: PoolWorker): void {
    this.isRequestPending = true;
    this.primary.startJob({ type: "AssignShard" }, (reply) => {
      this.isRequestPending = false;
      if (reply.type === "ShardAssignment") this.runShard(worker, reply);
    });
  }

  private runShard(worker: PoolWorker, { shard_id, shard }: ShardAssignment): void {
    const releaseShard = (record?: string) => {
      clearInterval(timer);
      job.cancel();
      worker.shard = undefined;
      if (this.primary.hasWorker) this.primary.startJob({ type: "MergeShard", shard_id, record });
    };
    const job = worker.runtime.startJob({ type: "RunShard", shard }, (reply, isFinal) => {
      if (isFinal) releaseShard(reply.type === "ShardResult" ? reply.record : undefined);
    });
    const running = { id: shard_id, confirmedAt: performance.now(), job };
    worker.shard = running;
    const timer = setInterval(() => {
      const hasExpired = performance.now() - running.confirmedAt > SHARD_TIMEOUT_MS;
      if (hasExpired || !worker.runtime.hasWorker) releaseShard();
    }, SHARD_TIMEOUT_MS / 5);
  }

  private terminateWorkers(): void {
    for (const { runtime } of this.workers) runtime.terminate();
    this.workers = [];
    this.isRequestPending = false;
  }
}

export const workerPool = new WorkerPool(sharedRuntime);
