"""`--jobs`: runs an experiment on several processes, with continuous progress and immediate cancellation."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from ctypes import Array, c_double
from threading import Thread

from bandits import Experiment, InputError, Result
from bandits.engine.record import Record
from bandits.engine.tasks import simulate_shard
from bandits.simulation.runner import Shard, assemble_result, split_experiment

_MAX_WINDOWS_WORKERS = 61  # ProcessPoolExecutor's limit on Windows
_POLL_SECONDS = 0.1
_shard_progress: Array[c_double]  # set in each worker; shared memory cannot be a task's argument


def run_on_processes(experiment: Experiment, job_count: int, on_progress: Callable[[float], None]) -> Result:
    worker_count = min(job_count, _MAX_WINDOWS_WORKERS) if sys.platform == "win32" else job_count
    shards = split_experiment(experiment, worker_count)
    shard_progress = multiprocessing.RawArray(c_double, len(shards))
    unrelated_processes = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        min(worker_count, len(shards)), initializer=_initialise_worker, initargs=(shard_progress,)
    )
    try:
        futures = [pool.submit(_run_shard, experiment, shard, index) for index, shard in enumerate(shards)]
        pending = set(futures)
        while pending:
            completed, pending = wait(pending, _POLL_SECONDS, FIRST_EXCEPTION)
            for future in completed:
                future.result()  # re-raises a worker's error
            on_progress(sum(shard_progress) / len(shards))
        return assemble_result(experiment, [future.result() for future in futures])
    except BrokenProcessPool:
        raise InputError(
            f"A worker process died, perhaps for lack of memory. Try fewer --jobs than {job_count}."
        ) from None
    except BaseException:
        # shutdown() waits for running shards, and a user's rule may never return.
        for worker in set(multiprocessing.active_children()) - unrelated_processes:
            worker.kill()
        raise
    finally:
        pool.shutdown()


def _initialise_worker(shard_progress: Array[c_double]) -> None:
    global _shard_progress
    _shard_progress = shard_progress
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    sys.stdout = sys.stderr
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_shard(experiment: Experiment, shard: Shard, shard_index: int) -> Record:
    def store_progress(fraction: float) -> None:
        _shard_progress[shard_index] = fraction

    return simulate_shard(experiment, shard.policy, shard.runs, on_progress=store_progress)
