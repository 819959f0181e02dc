"""A trace shows the run that the race counted, and its sentences are true."""

import tracemalloc

import numpy as np
import pytest

import bandits
from bandits import POLICIES, Experiment, InputError, trace
from bandits.simulation import traces

MEANS = [0.8, 0.6, 0.4, 0.2]
SETTINGS = {
    "instant": {"arms": MEANS},
    "delayed, random means": {"arms": {"random": 3}, "delay": "pareto:0.4"},
    "nonstationary": {
        "arms": {"means": MEANS, "drift": 0.01, "switches": [{"round": 50}]},
        "delay": "batch:7",
    },
}


def list_moments(policy, rounds=60, **settings):
    run_trace = trace(Experiment(**{"arms": MEANS} | settings, policies=[policy], rounds=rounds, runs=1))
    return [run_trace.at(t) for t in range(1, rounds + 1)]


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
@pytest.mark.parametrize("name", POLICIES)
def test_a_trace_is_the_run_that_the_race_counted(name, settings):
    experiment = Experiment(policies=[name], rounds=100, runs=3, seed=5, **settings)
    outcome, run_trace = bandits.run(experiment)[0], trace(experiment, run=2)
    assert np.bincount(run_trace.arms, minlength=experiment.arms.count).tolist() == (
        outcome.record.last_pulls[2].tolist()
    )
    np.testing.assert_allclose(run_trace.regret, outcome.run_regret[:, 2], rtol=1e-12, atol=1e-12)
    for t in range(1, 101, 3):
        moment = run_trace.at(t)
        assert moment.pulls.sum() == t - 1 and (moment.missing >= 0).all()
        assert not moment.dropped[moment.arm]
        if "was the highest" in moment.why:
            decisive = moment.beliefs.get("draw", moment.beliefs.get("score"))
            assert decisive[moment.arm] == decisive.max()
            assert ("tie" in moment.why) == (np.count_nonzero(decisive == decisive.max()) > 1)
        if "was drawn" in moment.why:
            assert moment.beliefs["probability"].sum() == pytest.approx(1)


def test_beliefs_are_those_from_before_the_pull():
    *earlier, last = list_moments("ucb1")
    wins = np.bincount([moment.arm for moment in earlier], [moment.reward for moment in earlier])
    expected = wins / last.pulls + np.sqrt(2 * np.log(60) / last.pulls)
    np.testing.assert_allclose(last.beliefs["upper"], expected)
    assert last.why.endswith(f"because its upper bound, {expected.max():.{last.decimals}f}, was the highest.")


def test_late_rewards_are_missing_until_they_arrive():
    history = list_moments("ucb1", delay="fixed:10")
    assert [moment.missing.sum() for moment in history[:14]] == [*range(11), 10, 10, 10]
    assert all("had not tried that arm yet" in moment.why for moment in history[:4])
    assert all("no reward from that arm has arrived yet" in moment.why for moment in history[4:11])


def test_exploring_is_distinguished_from_exploiting():
    history = list_moments("epsilon-greedy:epsilon=0.25", 400)[4:]
    explored = [moment for moment in history if "explored: this round had a 25% chance" in moment.why]
    assert len(explored) == pytest.approx(100, abs=35)
    non_greedy = [
        moment for moment in history if moment.beliefs["score"][moment.arm] < moment.beliefs["score"].max()
    ]
    assert non_greedy and set(non_greedy) <= set(explored)


def test_a_decaying_chance_is_that_of_its_round():
    last = [moment for moment in list_moments("decaying-epsilon", 200) if "explored" in moment.why][-1]
    assert f" {100 * 0.2 * 4 / (0.01 * last.round):.3g}% chance" in last.why


@pytest.mark.parametrize(
    ("ties", "expected_text"), [("random", "at random"), ("first", "by taking the first")]
)
def test_a_tie_is_named(ties, expected_text):
    moment = list_moments("greedy", arms=[1, 1, 0], ties=ties)[-1]
    assert moment.why.endswith(f"level with {'BA'[moment.arm]}; it broke the tie {expected_text}.")


def test_a_window_forgets():
    forgotten = [
        moment for moment in list_moments("sliding-window-ucb:window=5") if "forgotten" in moment.why
    ]
    assert forgotten and all(
        moment.beliefs["count"][moment.arm] == 0 < moment.arrived[moment.arm] for moment in forgotten
    )


def test_a_test_waits_for_every_arm_and_then_commits():
    history = list_moments("explore-then-commit:m=2", arms=[1, 0], delay="fixed:0,20")
    assert "in turn" in history[3].why
    assert history[10].why.startswith("It pulled B because no reward from that arm has arrived")
    assert history[-1].why == "It pulled A because it is the only arm left in play."


def test_pse_says_when_it_waits_for_one_arm():
    last = trace(Experiment([0.5, 0.5], ["pse"], 1200, delay="loss:0,1")).at(1200)
    assert last.why.startswith("It pulled B because this phase needs more") and last.why.endswith("from A.")


def test_memory_does_not_grow_with_the_horizon():
    def measure_allocated_bytes(rounds):
        tracemalloc.start()
        run_trace = traces.Trace(Experiment(MEANS, ["ucb1"], rounds, 1), POLICIES["ucb1"]())
        run_trace.advance()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size

    assert measure_allocated_bytes(10**9) < 1.1 * measure_allocated_bytes(traces.MAX_TRACED_ROUNDS) < 8e6


def test_a_long_run_keeps_some_rounds_exactly(monkeypatch):
    experiment = Experiment(MEANS, ["thompson"], 500, 1, delay="fixed:5")
    complete = trace(experiment)
    monkeypatch.setattr(traces, "MAX_TRACED_ROUNDS", 20)
    sampled = trace(experiment)
    assert sampled.rounds.tolist() == [*range(1, 11), *range(59, 501, 49)]
    assert sampled.at(107).round == 59
    for t in sampled.rounds:
        assert (sampled.at(t).why, sampled.at(t).regret) == (complete.at(t).why, complete.at(t).regret)


def test_what_the_experiment_cannot_run_is_rejected():
    gaussian = Experiment({"means": [0, 1], "rewards": "gaussian"}, ["ucb1"], 10, runs=3)
    with pytest.raises(InputError, match="run must be at most 2"):
        trace(gaussian, run=3)
    with pytest.raises(InputError, match="gaussian-thompson takes"):
        trace(gaussian, "thompson")


@pytest.mark.parametrize("policy", ["ucb1", "thompson:alpha=5000,beta=5000"])  # both give close values
def test_the_explanation_has_the_decimals_that_decided_the_pull(policy):
    decimal_counts = []
    for moment in list_moments(policy, 400, arms=[0.5, 0.5, 0.5])[3:]:
        values = np.unique(moment.beliefs.get("score", moment.beliefs.get("draw")))
        if len(values) > 1:
            second_highest, highest = (f"{value:.{moment.decimals}f}" for value in values[-2:])
            assert second_highest != highest and f" {highest}, was the highest" in moment.why
            decimal_counts.append(moment.decimals)
    assert min(decimal_counts) == 3 < max(decimal_counts)


def test_a_moment_holds_the_context_that_determined_its_means():
    history = list_moments("linucb", 20, arms={"linear": 3, "features": 2})
    contexts = np.array([moment.context for moment in history])
    means = np.array([moment.means for moment in history])
    assert contexts.shape == (20, 2)
    np.testing.assert_allclose(contexts @ np.linalg.lstsq(contexts, means)[0], means, atol=1e-12)
    assert list_moments("ucb1", 1)[0].context is None
