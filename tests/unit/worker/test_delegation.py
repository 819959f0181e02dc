"""Work that is shared, between figures or with secondary workers, gives the same result."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

import bandits
from bandits.engine.tasks import Cache
from bandits.figures.workspace import Workspace
from bandits.simulation.runner import stream_all
from bandits.worker.delegation import Delegator, run_shard
from support.results import assert_same_result

EXPERIMENT = bandits.Experiment([0.6, 0.5, 0.4], ["greedy", "moss", "uniform"], rounds=2001, runs=340)
EXPECTED = bandits.run(EXPERIMENT)


@settings(max_examples=12)
@given(st.integers(1, 2), st.lists(st.sampled_from(["advance", "assign", "merge", "cancel"]), max_size=16))
def test_shards_may_be_merged_at_any_time_or_never(worker_count, events):
    workspace, assignments = Workspace(), []
    workspace.cache.worker_count = worker_count
    delegator = Delegator(workspace, min_shard_seconds=-math.inf)
    steps = stream_all([EXPERIMENT], workspace.cache, 0)
    results = next(steps)
    workspace.active_tasks = workspace.cache.get_tasks(EXPERIMENT)
    for event in ["assign", *events]:
        if event == "advance":
            results = next(steps, results)
        elif event == "assign":
            assignments += filter(None, [delegator.assign_shard()])
        elif assignments:
            assignment = assignments.pop()
            record = list(run_shard(assignment.shard))[-1].record if event == "merge" else None
            delegator.merge_shard(assignment.shard_id, record)
    assert set(delegator.get_pending_shards()) <= {assignment.shard_id for assignment in assignments}
    (result,) = [results, *steps][-1]
    assert_same_result(result, EXPECTED)


def test_a_stream_continues_after_another_has_finished_its_work():
    cache = Cache()
    suspended = bandits.stream(EXPERIMENT, cache, every=0)
    assert next(suspended).progress < 1
    assert_same_result(list(bandits.stream(EXPERIMENT, cache))[-1], EXPECTED)
    assert_same_result(list(suspended)[-1], EXPECTED)
