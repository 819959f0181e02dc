import tracemalloc

import numpy as np
import pytest
from scipy import stats

import bandits
from bandits import Cache, Estimate, Experiment
from bandits.core.formatting import format_estimate
from bandits.engine import tasks
from bandits.stats.estimates import compute_t_multiplier, estimate_mean
from support.results import assert_same_result

EXPERIMENT = Experiment(
    [0.35, 0.15, 0.55, 0.45], ["greedy", "epsilon-greedy", "ucb1:c=0.5"], 500, 100, seed=7
)


@pytest.mark.parametrize("runs", [2, 3, 4, 20, 61, 62, 5000])
def test_intervals_use_students_t(runs):
    assert compute_t_multiplier(runs) == pytest.approx(stats.t.ppf(0.975, runs - 1), abs=1e-6)


def test_a_mean_and_its_error():
    actual = estimate_mean(np.array([1.0, 2, 3, 6]))
    assert (actual.mean, actual.se) == pytest.approx((3, stats.sem([1, 2, 3, 6])))


def test_a_real_error_is_never_shown_as_zero():
    assert format_estimate(Estimate(15.66, 1.0, 10**6)) == "15.7 ± 2.0"
    assert format_estimate(Estimate(1234.5, 0.02, 10**6)) == "1,234.50 ± 0.04"


def test_a_difference_is_paired():
    result = bandits.run(EXPERIMENT)
    paired = stats.ttest_rel(result[0].run_regret[99], result[1].run_regret[99]).confidence_interval()
    difference = result.difference("greedy", "epsilon-greedy", 100)
    assert (difference.low, difference.high) == pytest.approx(paired, abs=1e-6)


def test_only_a_clear_lead_is_called_a_win():
    assert "UCB1 (c = 0.5) has the least regret" in bandits.run(EXPERIMENT.replace(runs=1000)).verdict()
    assert "too close to call" in bandits.run(EXPERIMENT.replace(policies=["greedy", "ucb1:c=0"])).verdict()
    assert "one run is too few" in bandits.run(EXPERIMENT.replace(runs=1)).verdict()


def test_partial_results_are_prefixes_of_the_complete_one():
    *partial, complete = bandits.stream(EXPERIMENT, every=0)
    assert partial and complete.progress == 1
    assert np.all(np.diff([result.progress for result in partial]) > 0)
    for result in partial:
        for part, outcome in zip(result, complete, strict=True):
            assert np.array_equal(part.run_regret, outcome.run_regret[: len(part.rounds)])


def test_sharding_does_not_change_the_result(monkeypatch):
    complete = bandits.run(EXPERIMENT)
    monkeypatch.setattr(tasks, "_MAX_CELLS_PER_SHARD", 150)
    assert bandits.run(EXPERIMENT).rows(at=[7, 500]) == complete.rows(at=[7, 500])


def test_a_cache_recomputes_only_what_changed():
    cache = Cache()
    *_, before = bandits.stream(EXPERIMENT, cache)
    *_, after = bandits.stream(EXPERIMENT.replace(policies=["greedy", "epsilon-greedy", "ucb1:c=1"]), cache)
    assert [a.record is b.record for a, b in zip(before, after, strict=True)] == [True, True, False]


def test_a_cache_evicts_abandoned_long_runs():
    cache = Cache()
    tracemalloc.start()
    for seed in range(10):
        for result in bandits.stream(
            EXPERIMENT.replace(policies=["greedy"], rounds=10**8, seed=seed), cache, every=0
        ):
            if result.reached > 1000:
                break
    allocated_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert allocated_bytes < 100e6


def test_what_a_seed_gives_is_pinned():
    """Stored links and experiment files rely on these. A change here needs a new format version."""
    actual = {
        name: bandits.run(Experiment(arms, [name], rounds, 4, 1, delay=delay))[0]
        .record.arm_pulls[-1]
        .tolist()
        for name, arms, rounds, delay in [
            ("epsilon-greedy", [0.6, 0.5, 0.4], 10**6, "instant"),
            ("ucb1", {"random": 3}, 10**4, "instant"),
            ("thompson", [0.6, 0.5, 0.4], 500, "pareto:0.5"),
            ("dats", [0.6, 0.5, 0.4], 500, "loss:0.2"),
            ("exp3", {"means": [0.6, 0.5, 0.4], "drift": 0.01}, 500, "batch:20"),
            ("gaussian-thompson", {"random": 3, "rewards": "gaussian"}, 500, "fixed:5"),
        ]
    }
    assert actual == {
        "epsilon-greedy": [3733081, 133641, 133278],
        "ucb1": [149, 9980, 29871],
        "thompson": [1262, 503, 235],
        "dats": [1097, 610, 293],
        "exp3": [994, 659, 347],
        "gaussian-thompson": [934, 1000, 66],
    }


def test_a_round_that_was_not_recorded_is_never_answered_with_another():
    experiment = Experiment([0.6, 0.4], ["greedy", "ucb1"], 20_000, 3)
    result = bandits.run(experiment)
    for query in (result.verdict, result.ranking, lambda t: result.regret(0, t), lambda t: result.rows([t])):
        with pytest.raises(bandits.InputError, match=r"at=\[12345\], or ask for round 12,300 or 12,400"):
            query(12_345)
        with pytest.raises(bandits.InputError, match="at most 20,000"):
            query(20_001)
    assert result.recorded(12_345) == 12_300
    assert bandits.run(experiment.replace(at=[12_345])).verdict(12_345).startswith("After 12,345 rounds")


def test_a_numpy_index_selects_a_policy():
    result = bandits.run(EXPERIMENT.replace(rounds=10))
    assert result[np.argmax([0, 1])] is result[1]


def test_a_histogram_holds_every_run():
    result = bandits.run(EXPERIMENT.replace(rounds=60, runs=8))
    edges, counts = result.histogram(4)
    assert [bins.sum() for bins in counts.values()] == [8, 8, 8] and len(edges) == 5
    assert counts["greedy"][0] == (result[0].run_regret[-1] < edges[1] - 1e-9).sum()


@pytest.mark.parametrize("ties", ["random", "first"])
@pytest.mark.parametrize(
    ("policy", "delay"), [("ucb1", "instant"), ("greedy", "loss:0.2"), ("ucb1", "batch:20")]
)
def test_a_large_shard_gives_the_pulls_of_small_ones(policy, delay, ties, monkeypatch):
    """Large shards detect ties before drawing priorities, and store their rewards as bytes."""
    experiment = Experiment([0.6, 0.5, 0.5], [policy], 300, 400, ties=ties, delay=delay)
    actual = bandits.run(experiment)
    monkeypatch.setattr(tasks, "_MAX_CELLS_PER_SHARD", 600)
    assert_same_result(actual, bandits.run(experiment))
