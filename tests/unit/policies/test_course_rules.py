"""Priors, the Bayes-optimal rule, best-arm identification, contextual rules and the adversary."""

import numpy as np
import pytest

import bandits
from bandits import Agent, Arms, Experiment, InputError, run
from bandits.simulation.bayes_optimal import compute_optimal_regret, compute_optimal_reward


def agrees_with(estimate, mean, se):
    return abs(estimate.mean - mean) < 4 * np.hypot(estimate.se, se)


def test_the_posterior_adds_the_counts_to_the_prior():
    moment = bandits.trace(Experiment([1, 0], ["thompson:alpha=3,beta=7"], 40, 1)).at(40)
    assert moment.beliefs["alpha"].tolist() == [3 + moment.pulls[0], 3]
    assert moment.beliefs["beta"].tolist() == [7, 7 + moment.pulls[1]]


@pytest.mark.parametrize("name", ["thompson", "top-two-thompson", "bayes-ucb", "gittins"])
def test_each_arm_can_have_its_own_beta_prior(name):
    moment = bandits.trace(Experiment([1, 0], [f"{name}:alpha=[3,2],beta=[7, 1.5]"], 40, 1)).at(40)
    assert moment.beliefs["alpha"].tolist() == [3 + moment.pulls[0], 2]
    assert moment.beliefs["beta"].tolist() == [7, 1.5 + moment.pulls[1]]


def test_each_arm_can_have_its_own_normal_prior():
    experiment = Experiment([1, 0], ["gaussian-thompson:prior_mean=[-1,2],prior_spread=[0.5,3]"], 1, 1)
    beliefs = bandits.trace(experiment).at(1).beliefs
    assert beliefs["estimate"] == pytest.approx([-1, 2])
    assert beliefs["spread"] == pytest.approx([0.5, 3])


@pytest.mark.parametrize("delay", ["instant", "batch:20"])
def test_equal_priors_per_arm_give_the_pulls_of_one_prior(delay):
    policies = ["thompson:alpha=[2,2,2]", "thompson:alpha=2"]
    per_arm, single = run(Experiment([0.6, 0.5, 0.4], policies, 100, 5, delay=delay))
    assert np.array_equal(per_arm.run_regret, single.run_regret)


def test_a_prior_of_the_wrong_length_is_rejected_by_an_experiment_and_an_agent():
    message = "alpha of thompson has 2 values, but there are 3 arms"
    with pytest.raises(InputError, match=message):
        Experiment([0.1, 0.2, 0.3], ["thompson:alpha=[2,1]"])
    with pytest.raises(InputError, match=message):
        Agent("thompson:alpha=[2,1]", ["a", "b", "c"]).choose()


def test_top_two_explains_whether_it_pulled_the_leader_or_a_challenger():
    trace = bandits.trace(Experiment([0.6, 0.5, 0.4], ["top-two-thompson"], 40, 1))
    moments = [trace.at(t) for t in range(1, 41)]
    pulled_leader = [moment.arm == moment.beliefs["draw"].argmax() for moment in moments]
    assert set(pulled_leader) == {True, False}
    assert ["challenger" not in moment.why for moment in moments] == pulled_leader


def test_gittins_is_close_to_the_bayes_optimal_rule_and_beats_thompson_and_a_low_discount():
    result = run(Experiment({"random": 2}, ["gittins:gamma=0.95", "thompson", "gittins:gamma=0.5"], 60, 4000))
    assert agrees_with(result.regret(0), compute_optimal_regret(60), 0.02)
    assert result.difference(1, 0).low > 0.5
    assert result.difference(2, 0).low > 0


def test_the_bayes_optimal_rule():
    expected = [1.083333, 6.021786, 12.431265, 38.562343, 64.918421]
    assert list(map(compute_optimal_reward, (2, 10, 20, 60, 100))) == pytest.approx(expected, abs=1e-6)
    assert compute_optimal_regret(60) == pytest.approx(1.437657, abs=1e-6)
    assert agrees_with(run(Experiment({"random": 2}, ["thompson"], 60, 8000)).regret(0), 2.292, 0.009)


def test_sequential_halving_pull_counts():
    arms = {"means": [3, 5, 1, 4, 2], "rewards": "gaussian", "noise": 0}
    outcome = run(Experiment(arms, ["sequential-halving"], 90, 3))[0]
    assert outcome.record.last_pulls.tolist() == [[6 + 10, 6 + 10 + 15, 6, 6 + 10 + 15, 6]] * 3


def test_top_two_approximates_the_resampling_algorithm():
    agent, rng = Agent("top-two-thompson", range(4)), np.random.default_rng(0)
    wins, losses = np.ones((2, 4))
    for _ in range(200):
        arm, id = agent.choose()
        agent.reward(id, reward := int(rng.random() < (0.6, 0.5, 0.4, 0.3)[arm]))
        (wins if reward else losses)[arm] += 1
    best = np.bincount(rng.beta(wins, losses, (200_000, 4)).argmax(1)) / 200_000
    challenger = best * ((best / (1 - best)).sum() - best / (1 - best))
    assert list(agent.split().values()) == pytest.approx((best + challenger) / 2, abs=0.06)


def test_the_linear_rules_match_independent_values():
    result = run(
        Experiment({"linear": 5, "features": 5, "noise": 0.5}, ["linucb", "linear-thompson"], 2000, 300)
    )
    assert agrees_with(result.regret(0), 43.45, 0.19) and agrees_with(result.regret(1), 114.59, 0.27)


def test_linucb_is_ridge_regression_however_late_its_rewards_come(tmp_path):
    agent, rng = Agent("linucb:alpha=0.5,ridge=2", ["a", "b", "c"]), np.random.default_rng(0)
    x, rewards = rng.normal(size=(60, 4)), rng.normal(size=60)
    choices = agent.choose(60, context=x)
    for index in rng.permutation(60):
        agent.reward(choices[index].id, rewards[index])
    agent.save(tmp_path / "agent.json")
    for visitor in rng.normal(size=(20, 4)):
        bounds = {}
        for arm in agent.arms:
            is_this_arm = np.array([choice.arm == arm for choice in choices])
            solved = np.linalg.solve(2 * np.eye(4) + x[is_this_arm].T @ x[is_this_arm], visitor)
            bounds[arm] = solved @ x[is_this_arm].T @ rewards[is_this_arm] + 0.5 * np.sqrt(solved @ visitor)
        assert Agent.load(tmp_path / "agent.json").choose(context=visitor).arm == max(bounds, key=bounds.get)
    for context in (None, [1, 2], [1, 2, 3, np.nan]):
        with pytest.raises(InputError, match="context of 4 numbers"):
            agent.choose(context=context)


@pytest.mark.parametrize("arms", [[1, 1], [0.9, 0.6, 0.6], [0.3, 0.5, 0.7, 0.9, 0.2]])
@pytest.mark.parametrize("ties", ["random", "first"])
def test_the_adversary_defeats_ucb1_and_not_exp3(arms, ties):
    count, rules = len(arms), ["ucb1", "ucb1:c=0.05", "exp3"]
    result = run(Experiment({"means": arms, "adversary": True}, rules, 3000, 20, ties=ties))
    for rule in (0, 1):
        assert result[rule].run_regret[-1] == pytest.approx(
            (3000 - count) * max(arms) * (1 - 1 / count), abs=1
        )
    assert result.regret("exp3").high < 2.63 * np.sqrt(3000 * count * np.log(count))
    assert "nan" not in result.report() and bandits.Result.from_json(result.to_json()).rows() == result.rows()


@pytest.mark.parametrize(
    "table",
    [
        {"linear": 3, "means": [0.1, 0.2]},
        {"linear": 3, "rewards": "bernoulli"},
        {"linear": 3, "drift": 0.1},
        {"random": 3, "features": 2},
        {"linear": 10_000, "features": 100},
        {"means": [1, 2], "rewards": "gaussian", "adversary": True},
        {"means": [0.1, 0.2], "adversary": "perhaps"},
    ],
)
def test_incompatible_arm_settings_are_rejected(table):
    with pytest.raises(InputError):
        Arms.parse(table)


@pytest.mark.parametrize(
    "table", [{"linear": 3, "features": 2, "noise": 0.5}, {"random": 3, "adversary": True}]
)
def test_linear_and_adversarial_arms_round_trip(table):
    experiment = Experiment(table, ["ucb1"])
    assert experiment.arms.to_table() == table and Experiment.from_toml(experiment.to_toml()) == experiment
