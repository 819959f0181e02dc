"""The contract that every environment must satisfy."""

import tracemalloc

import numpy as np
import pytest

import bandits
from bandits import Arms, Delay, Environment, Experiment, InputError, Log
from bandits.engine import tasks
from bandits.engine.stepping import Stepper
from bandits.environments import create_environment
from bandits.environments.distributions import DISTRIBUTIONS
from bandits.off_policy.replay.events import select_usable_events
from bandits.off_policy.replay.shuffles import ShuffledLog
from bandits.policies import parse_policy

ROUNDS, MEANS = 300, [0.7, 0.4, 0.2]


class Rotting(Environment):
    arms = 3

    def compute_means(self, state):
        return MEANS * 0.99**state.pulls


class NoisyContextual(Environment):
    arms, features = 3, 2

    def start(self, state):
        state.memory.slopes = state.normal()

    def compute_means(self, state):
        return state.context[:, :1] * state.memory.slopes

    def draw_rewards(self, state, means):
        return means + state.normal()


MEAN_TABLES = {
    "fixed": {"means": MEANS},
    "random": {"random": 3},
    "switching": {"means": MEANS, "switches": [{"round": 70}]},
    "drifting": {"means": MEANS, "drift": 0.03},
}
ARMS = {
    **{
        f"{kind} {rewards}": table | {"rewards": rewards}
        for kind, table in MEAN_TABLES.items()
        for rewards in DISTRIBUTIONS
    },
    "linear": {"linear": 3, "features": 4},
    "adversary": {"means": MEANS, "adversary": True},
    "own rotting": Rotting,
    "own contextual": NoisyContextual,
}
LOG = Log.from_totals({"A": (700, 1000), "B": (400, 1000), "C": (200, 1000)})


def create_test_environment(kind, runs, seed=0):
    if kind == "log":
        return ShuffledLog(select_usable_events(LOG, 0), seed, runs).create_environment()
    return create_environment(Arms.parse(ARMS[kind]), seed, runs)


def record_history(kind, runs=range(40), slice_rounds=ROUNDS, seed=0):
    """Play the uniform policy. Each returned array has a row for each round."""
    environment = create_test_environment(kind, runs, seed)
    stepper = Stepper(parse_policy("uniform"), environment, runs, ROUNDS, 0, "random", Delay())
    slices = []
    while stepper.progress < 1:
        history = stepper.advance(slice_rounds, checkpoints=np.arange(1, ROUNDS + 1))
        rounds = history.checkpoints.tolist()
        means = np.array([environment.get_means(t) for t in rounds])
        best_masks = np.array([environment.get_best_mask(t) for t in rounds])
        context_shapes = {np.shape(environment.get_context(t)) for t in rounds}
        assert context_shapes == {(len(runs), environment.features) if environment.features else ()}
        slices.append(
            {
                "rewards": history.rewards,
                "means": means,
                "pulled_means": np.take_along_axis(means.reshape(len(rounds), -1), history.cells, 1),
                "is_best_pull": np.take_along_axis(best_masks, history.cells, 1),
                **environment.compute_totals(history)._asdict(),
            }
        )
    return {name: np.concatenate([arrays[name] for arrays in slices]) for name in slices[0]}


@pytest.mark.parametrize("kind", [*ARMS, "log"])
class TestEveryEnvironment:
    def test_a_run_depends_on_its_seed_and_not_on_other_runs_or_the_slicing(self, kind):
        group, single_run = record_history(kind, range(5)), record_history(kind, range(3, 4), slice_rounds=7)
        np.testing.assert_equal({name: array[:, 3:4] for name, array in group.items()}, single_run)
        ignores_seed = np.array_equal(group["rewards"], record_history(kind, range(5), seed=1)["rewards"])
        assert ignores_seed == (kind == "adversary")

    def test_rewards_average_to_the_true_means(self, kind):
        history = record_history(kind)
        noise = history["rewards"] - history["pulled_means"]
        assert abs(noise.mean()) <= 4 * noise.std() / noise.size**0.5
        assert create_test_environment(kind, range(1)).binary == np.isin(history["rewards"], (0, 1)).all()

    def test_regret_is_the_sum_of_the_gaps(self, kind):
        history = record_history(kind)
        means, total_reward = history["means"], history["pulled_means"].cumsum(0)
        best_total = means.cumsum(0).max(2) if kind == "adversary" else means.max(2).cumsum(0)
        assert history["regret"] == pytest.approx(best_total - total_reward, abs=1e-9)
        assert history["reward"] == pytest.approx(total_reward, abs=1e-9)
        assert np.array_equal(history["best_pulls"], history["is_best_pull"].cumsum(0))


@pytest.mark.parametrize("delay", ["fixed:3000", "batch:3000", "pareto:0.2", "fixed:3000,1"])
def test_long_delays_use_smaller_shards_with_the_same_result(delay, monkeypatch):
    experiment = Experiment([0.6, 0.5], ["exp3"], 6000, 40, delay=delay).with_checkpoints()

    def run_with_peak_memory():
        tracemalloc.start()
        rows = bandits.run(experiment).rows()
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return rows, peak_bytes

    expected_rows, unlimited_peak = run_with_peak_memory()
    monkeypatch.setattr(tasks, "_MAX_PENDING_BYTES_PER_SHARD", 20 * tasks._estimate_pending_bytes(experiment))
    rows, limited_peak = run_with_peak_memory()
    assert rows == expected_rows
    assert limited_peak < 0.8 * unlimited_peak


def test_pending_rewards_past_the_limit_are_rejected_before_any_work():
    assert len(tasks.split_runs(Experiment(MEANS, ["ucb1"], 600_000, 1000, delay="fixed:300000"))) == 9
    with pytest.raises(InputError, match="the limit is 1,000"):
        bandits.run(Experiment(MEANS, ["dats"], 10**9, 1, delay="fixed:500000000"))
