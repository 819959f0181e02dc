"""The invariants and edge cases that every built-in policy must satisfy."""

import gc

import numpy as np
import pytest

import bandits
from bandits import POLICIES, Experiment, InputError
from bandits.core.parameters import get_parameters
from bandits.engine.stepping import Stepper
from bandits.engine.tasks import simulate_shard
from bandits.stats.estimates import estimate_mean

pytestmark = pytest.mark.parametrize("name", POLICIES)

ARMS = [0.7, 0.4, 0.2]
ARM_TABLES = [
    {"random": 3},
    {"means": ARMS, "switches": [{"round": 30}]},
    {"means": ARMS, "drift": 0.05},
    {"random": 3, "rewards": "gaussian"},
    {"means": [5, -1, 0], "rewards": "gaussian", "drift": 0.1},
    {"linear": 3, "rewards": "gaussian"},
]
DELAYS = ["instant", "fixed:7", "fixed:9,0,2", "pareto:0.4,1,2", "loss:0.5", "reward-dependent:11", "batch:8"]
HORIZON_DEPENDENT_POLICIES = {
    *("moss", "exp3", "exp3-ix", "sliding-window-ucb", "discounted-ucb"),
    *("se", "pse", "opse", "dats", "sequential-halving"),
}
POLICIES_WITHOUT_FIRST_PASS = {
    "uniform",
    "optimistic",
    "gradient",
    "exp3",
    "exp3-ix",
    "linucb",
    "gittins",
    "bayes-ucb",
    *(name for name in POLICIES if "thompson" in name),
}


def record_choices(name, runs=range(4), slice_rounds=1000, arms=ARMS, rounds=90, **settings):
    """The arm pulled in each round and run."""
    experiment = Experiment(arms, [name], rounds, runs.stop, **settings)
    stepper = Stepper.from_experiment(experiment, experiment.policies[0], runs)
    cells = []
    while stepper.state.t < rounds:
        cells.append(stepper.advance(slice_rounds).cells)
    return np.concatenate(cells) % experiment.arms.count


@pytest.mark.parametrize("delay", ["instant", "pareto:0.5"])
def test_a_run_depends_on_neither_other_runs_nor_the_slicing(name, delay):
    for arms in (ARMS, {"random": 3, "drift": 0.02}):
        together = record_choices(name, range(6), arms=arms, delay=delay)
        assert np.array_equal(
            together[:, 4:5], record_choices(name, range(4, 5), slice_rounds=7, arms=arms, delay=delay)
        )


def test_a_longer_horizon_keeps_the_history_unless_the_rule_uses_it(name):
    def record_history(horizon):
        stepper = Stepper.from_experiment(
            Experiment([0.95, 0.5, 0.05], [name], horizon, 4), POLICIES[name](), range(4)
        )
        return np.concatenate(
            [stepper.advance(250).cells for _ in range(12 if name in ("pse", "sequential-halving") else 4)]
        )

    assert np.array_equal(record_history(3000), record_history(10**8)) == (
        name not in HORIZON_DEPENDENT_POLICIES
    )


def test_other_policies_and_their_order_change_nothing(name):
    single_outcome = bandits.run(Experiment(ARMS, [name], 60, 4))[0]
    assert np.array_equal(
        single_outcome.run_regret, bandits.run(Experiment(ARMS, ["softmax", name], 60, 4))[1].run_regret
    )


def test_seeds_differ_and_repeat(name):
    assert np.array_equal(record_choices(name, seed=0), record_choices(name, seed=0))
    assert not np.array_equal(record_choices(name, seed=0), record_choices(name, seed=1))


def test_equal_arms_get_equal_shares_and_zero_regret(name):
    outcome = bandits.run(Experiment([0.5] * 3, [name], 60, 600))[0]
    assert not outcome.run_regret.any()
    for pulls in outcome.record.last_pulls.T:
        share = estimate_mean(pulls / 60)
        assert abs(share.mean - 1 / 3) <= 4 * share.se + 1e-12


def test_pulls_spread_evenly_while_all_feedback_is_late(name):
    pulled = record_choices(name, range(200), arms=np.linspace(0.1, 0.9, 10), rounds=100, delay="fixed:100")
    assert np.bincount(pulled.ravel()) / pulled.size == pytest.approx([0.1] * 10, abs=0.01)
    if name not in POLICIES_WITHOUT_FIRST_PASS:
        # These rules make a first pass, so no arm is repeated while another waits.
        assert np.all(np.sort(pulled.reshape(10, 10, -1), axis=1) == np.arange(10)[:, None])


@pytest.mark.parametrize("delay", ["fixed:0", "loss:0", "batch:1", "loss:1e-300"])
def test_no_delay_and_no_loss_are_instant_feedback(name, delay):
    assert np.array_equal(record_choices(name, delay=delay), record_choices(name))


def test_accepts_any_arms_and_delay_or_names_an_alternative(name):
    for arms in ARM_TABLES:
        for delay in DELAYS:
            try:
                experiment = Experiment(arms, [name], 40, 3, delay=delay)
            except InputError as error:
                assert arms["rewards"] == "gaussian"
                alternative = POLICIES[name].unbounded_alternative
                assert "fixed delay fits" in str(error) or f"{alternative} takes" in str(error)
                Experiment(arms, [alternative or name], delay="fixed:3")
                continue
            outcome = bandits.run(experiment)[0]
            assert np.all(np.diff(outcome.run_regret, axis=0, prepend=0) >= 0)
            assert np.all(outcome.record.last_pulls.sum(axis=1) == 40)


def test_regret_is_the_sum_of_the_gaps(name):
    gaps = max(ARMS) - np.array(ARMS)
    regret = bandits.run(Experiment(ARMS, [name], 90, 4))[0].run_regret
    assert regret == pytest.approx(gaps[record_choices(name)].cumsum(axis=0), abs=1e-12)


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_the_shortest_horizons_and_certain_arms(name, rounds):
    result = bandits.run(Experiment([0, 1, 1, 0], [name], rounds, 1))
    assert 0 <= result.regret(0).mean <= rounds


def test_parameters_work_at_both_ends_of_their_range(name):
    policies = [POLICIES[name]()]
    for entry in get_parameters(POLICIES[name]):
        values = [True, False] if entry.is_boolean else [entry.minimum, entry.maximum, *entry.slider[:2]]
        if entry.is_per_arm:
            values.append([entry.minimum, entry.maximum, entry.default])
        policies += [POLICIES[name](**{entry.name: value}) for value in values]
    for policy in policies:
        assert Experiment(ARMS, [policy.spec]).policies == (policy,)
        assert np.isfinite(bandits.run(Experiment(ARMS, [policy], 12, 2))[0].run_regret).all()


@pytest.mark.parametrize("reward", [-1, 5, float("nan")])
def test_a_rule_for_rewards_from_0_to_1_refuses_others(name, reward):
    policy = POLICIES[name]()
    if policy.unbounded_alternative:
        with pytest.raises(InputError, match=f"^{name} .* {reward}.* {policy.unbounded_alternative} "):
            policy.validate_rewards(reward)
    else:
        assert policy.validate_rewards(-1, 5) is None
        with pytest.raises(InputError, match="nan"):
            policy.validate_rewards(float("nan"))


def test_reading_beliefs_does_not_change_the_choices(name):
    experiment = Experiment(ARMS, [name], 90, 4)
    stepper = Stepper.from_experiment(experiment, experiment.policies[0], range(4))

    observed_rounds = []

    def observe_choice(state, choice):
        observed_rounds.append(state.t)
        beliefs = stepper.learner.policy.get_beliefs(state)
        assert {values.shape for values in beliefs.values()} == {(4, 3)}
        assert stepper.learner.policy.explanation_template.format(
            **{key: values[0, choice[0]] for key, values in beliefs.items()}
        )

    assert np.array_equal(stepper.advance(90, observe_choice).cells % 3, record_choices(name))
    assert len(observed_rounds) == 90


def test_leaves_no_reference_cycles(name):
    experiment = Experiment(ARMS, [name], 30, 2, delay="pareto:1")
    simulate_shard(experiment, experiment.policies[0], range(2))
    gc.collect()
    gc.disable()
    try:
        simulate_shard(experiment, experiment.policies[0], range(2))
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_probabilities_computed_before_a_choice_allow_it_and_do_not_change_it(name):
    experiment = Experiment(ARMS, [name], 12, 4)
    stepper = Stepper.from_experiment(experiment, experiment.policies[0], range(4))
    state, choices = stepper.state, []
    for _ in range(12):
        state.t += 1
        probabilities = stepper.learner.policy.compute_probabilities(state)
        state.t -= 1
        choices.append(stepper.advance(1).cells[0] % 3)
        assert probabilities.sum(1) == pytest.approx([1] * 4)
        assert probabilities[np.arange(4), choices[-1]].min() > 0
    assert np.array_equal(choices, record_choices(name, rounds=12))
