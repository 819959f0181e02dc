"""Single rules, on values that can be derived analytically."""

import tracemalloc
from dataclasses import dataclass
from math import e, exp, log, sqrt

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import bandits
from bandits import Arrivals, Delay, Experiment, Policy, State
from bandits.engine.stepping import Stepper
from bandits.policies import parse_policy
from bandits.stats.best_arm import approximate_max_probabilities


def compute_beliefs(spec, *rounds, arms=2, horizon=100, binary=True):
    """The beliefs of a policy in one run, after these rounds of (arm, reward)."""
    policy = parse_policy(spec).fit(arms, horizon)
    state = State(0, range(1), arms, horizon, "random", binary=binary, instant=True)
    policy.start(state)
    for state.t, (arm, reward) in enumerate(rounds, 1):
        policy.choose(state)
        note = policy.note(state, np.array([arm]))
        state.pulls[0, arm] += 1
        state.sums[0, arm] += reward
        policy.learn(state, Arrivals(np.array([arm]), np.array([float(reward)]), note, arms))
    state.t += 1
    policy.choose(state)
    return {key: values[0] for key, values in policy.get_beliefs(state).items()}


def compute_score(spec, mean, pulls, t):
    return parse_policy(spec).fit(2, 1000).score(*np.array([[mean], [pulls], [t]], dtype=float))[0]


def test_an_estimate_is_the_sum_over_the_count():
    assert compute_beliefs("greedy", (0, 1), (0, 0), (0, 1))["estimate"][0] == 2 / 3


def test_a_constant_step_from_a_starting_value():
    assert compute_beliefs("optimistic", (0, 1), (0, 0))["estimate"] == pytest.approx([4.6 * 0.9, 5])


def test_upper_bounds():
    assert compute_score("ucb1", 0.5, 8, e**4) == pytest.approx(1.5)
    assert compute_score("ucb1-tuned", 0.5, 16, e**4) == pytest.approx(0.75)
    assert compute_score("ucb1-tuned", 1, 200, e) == pytest.approx(1 + sqrt(0.005 * 0.1))
    assert compute_score("moss", 0.5, 5, 9) == pytest.approx(0.5 + sqrt(log(100) / 5))
    assert compute_score("moss", 0.5, 500, 900) == 0.5


def test_ucb1_tuned_uses_the_variance_of_fractional_rewards():
    rounds = [(0, 0.5)] * 400 + [(1, 0.5)]
    level = log(402) / 400
    expected = 0.5 + sqrt(level * sqrt(2 * level))
    assert compute_beliefs("ucb1-tuned", *rounds, binary=False)["score"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("record", "index"),
    [((0.5, 10, 100), 0.887909), ((0.1, 50, 1000), 0.322168), ((0, 10, 100), 0.369043), ((1, 3, 50), 1)],
)
def test_kl_ucb_reference_indices(record, index):
    assert compute_score("kl-ucb", *record) == pytest.approx(index, abs=5e-7)


@pytest.mark.parametrize("mean", [0, 1e-6, 0.01, 0.3, 0.5, 0.9, 0.999])
def test_kl_ucb_solves_its_equation_more_precisely_than_fast_forward_needs(mean):
    for pulls in (3, 100, 1e4, 1e6, 1e8):

        def compute_excess(q, pulls=pulls):
            return pulls * (special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q)) - log(1e8)

        exact = optimize.bisect(compute_excess, mean, 1, xtol=1e-15)
        assert compute_score("kl-ucb", mean, pulls, 1e8) == pytest.approx(exact, abs=1e-11)


def test_discounting_shrinks_an_idle_arms_count():
    assert compute_beliefs("discounted-ucb:gamma=0.9", (0, 1), *[(1, 0)] * 10)["count"][0] == pytest.approx(
        0.9**10
    )


def test_a_window_discards_old_rewards():
    beliefs = compute_beliefs("sliding-window-ucb:window=3", (0, 1), (0, 0), (1, 1), (1, 0))
    assert beliefs["count"].tolist() == [1, 2]
    assert beliefs["score"] == pytest.approx([sqrt(0.6 * log(3)), 0.5 + sqrt(0.3 * log(3))])


def test_exp3_weights_a_reward_by_its_probability():
    weight = exp(0.2 / (2 * 0.5))
    assert compute_beliefs("exp3:gamma=0.2", (0, 1))["probability"][0] == pytest.approx(
        0.8 * weight / (weight + 1) + 0.1
    )


def test_exp3_ix_damps_the_importance_weighted_loss():
    weight = exp(-0.2 * 0.75 / (0.5 + 0.1))
    probabilities = compute_beliefs("exp3-ix:eta=0.2", (0, 0.25), binary=False)["probability"]
    assert probabilities == pytest.approx([weight / (weight + 1), 1 / (weight + 1)])
    assert parse_policy("exp3-ix").fit(4, 1000).eta == pytest.approx(sqrt(2 * log(4) / 4000))


def test_bayes_ucb_scores_the_posterior_quantile():
    beliefs = compute_beliefs("bayes-ucb:beta=[1,4]", (0, 1), (0, 0), (0, 1), (1, 0))
    assert beliefs["score"] == pytest.approx(stats.beta.ppf(1 - 1 / 5, [3, 1], [2, 5]), abs=1e-6)


def test_gittins_scores_the_posterior_index():
    assert compute_beliefs("gittins:gamma=0.9", (0, 1), (1, 0))["score"] == pytest.approx(
        [0.8001, 0.5001], abs=6e-5
    )


def test_the_gradient_step_with_and_without_a_baseline():
    assert compute_beliefs("gradient:baseline=false", (0, 1))["preference"] == pytest.approx([0.05, -0.05])
    assert compute_beliefs("gradient", (0, 1), (1, 0))["preference"] == pytest.approx([0.025, -0.025])


def test_posteriors():
    beliefs = compute_beliefs("thompson", (0, 1), (0, 1), (0, 0))
    assert (beliefs["alpha"].tolist(), beliefs["beta"].tolist()) == ([3, 1], [2, 1])
    beliefs = compute_beliefs("gaussian-thompson:prior_mean=1,prior_spread=2,noise=1", (0, 3))
    assert (beliefs["estimate"][0], beliefs["spread"][0]) == pytest.approx((0.8 * 3.25, sqrt(0.8)))


def test_thompson_counts_a_fractional_reward_as_a_bernoulli_trial():
    beliefs = compute_beliefs("thompson", *[(0, 0.25)] * 1000, binary=False)
    assert beliefs["alpha"][0].is_integer()
    assert beliefs["alpha"][0] == pytest.approx(251, abs=4 * sqrt(1000 * 0.25 * 0.75))


def test_dats_after_its_first_weighted_reward():
    beliefs = compute_beliefs("dats", (0, 1), (1, 0), (0, 0))
    assert beliefs["estimate"] == pytest.approx([1 + (0 - 1) / 0.5, 0])
    assert beliefs["spread"] == pytest.approx([1, 1])
    assert beliefs["probability"][0] == pytest.approx(0.99 * stats.norm.cdf(-1 / sqrt(2)) + 0.005, abs=2e-3)


@pytest.mark.parametrize(
    ("means", "spreads"),
    [
        ([0, 0, 0], [1, 1, 1]),
        ([0.6, 0.5, 0.4], [0.01, 0.1, 0.2]),
        ([0.785, 0.796, 0.785], [0.004, 0.01, 0.35]),
    ],
)
def test_approximate_probability_of_the_highest_draw(means, spreads):
    x, beliefs = np.linspace(-6, 6, 60_001)[:, None], stats.norm(means, spreads)
    cdf = np.maximum(beliefs.cdf(x), 1e-100)
    exact = integrate.trapezoid(beliefs.pdf(x) / cdf * cdf.prod(axis=1, keepdims=True), x, axis=0)
    assert approximate_max_probabilities(np.array([means], float), np.array([spreads], float))[
        0
    ] == pytest.approx(exact, abs=0.01)


def test_opse_is_se_without_delay():
    se, opse = bandits.run(Experiment([0.8, 0.4, 0.2], ["se", "opse"], 1500, 5))
    assert se.eliminated.any()
    assert np.array_equal(se.run_regret, opse.run_regret)


def test_explore_then_commit_keeps_its_choice():
    pulls = bandits.run(Experiment([0.5, 0.45], ["explore-then-commit:m=10"], 500, 50))[0].record.last_pulls
    assert np.all(np.sort(pulls) == [10, 490])


def test_softmax_at_a_low_temperature_is_greedy():
    gaussian = {"random": 4, "rewards": "gaussian"}
    softmax, greedy = bandits.run(Experiment(gaussian, ["softmax:temperature=1e-6", "greedy"], 200, 20))
    assert np.array_equal(softmax.run_regret, greedy.run_regret)


def test_first_arm_ties():
    assert bandits.run(Experiment([0, 0, 0], ["greedy"], 50, 2, ties="first"))[0].shares[-1, 0] == 48 / 50


def test_following_the_current_best_arm_has_no_regret():
    @dataclass(frozen=True)
    class Oracle(Policy):
        def choose(self, state):
            return np.full(state.runs, int(state.t >= 51))

    outcome = bandits.run(Experiment({"means": [0.8, 0.2], "switches": [{"round": 51}]}, [Oracle()], 100, 3))[
        0
    ]
    assert not outcome.run_regret.any()
    assert outcome.best_share.mean[-1] == 1


@pytest.mark.parametrize("delay", ["instant", "fixed:50", "pareto:0.8", "loss:0.5"])
def test_memory_stays_flat_with_a_window_and_pending_feedback(delay):
    experiment = Experiment([0.6, 0.4], ["sliding-window-ucb:window=80"], 10**6, 2, delay=delay)
    stepper = Stepper.from_experiment(experiment, experiment.policies[0], range(2))
    tracemalloc.start()
    allocated_bytes = []
    for _ in range(12):
        stepper.advance(256)
        allocated_bytes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert allocated_bytes[-1] - allocated_bytes[2] < 30_000


@pytest.mark.parametrize(
    "delay", ["fixed:70", "fixed:3,90", "pareto:0.5,1.5", "loss:0.2,0.7", "batch:50", "reward-dependent:80"]
)
def test_feedback_arrives_as_compute_arrived_fraction_predicts(delay):
    @dataclass(frozen=True)
    class FirstTwoArmsOnce(Policy):
        def choose(self, state):
            return np.arange(state.runs) % 2 if state.t == 1 else np.full(state.runs, 2)

    kind, means, runs = Delay.parse(delay), np.array([0.7, 0.4, 0.1]), 1000
    if len(kind.values) > 1:
        kind = Delay(kind.kind, (*kind.values, kind.values[-1]))
    stepper = Stepper.from_experiment(
        Experiment(means, ["uniform"], 200, runs, delay=kind), FirstTwoArmsOnce(), range(runs)
    )
    for lag in range(200):
        stepper.advance(1)
        arrived = stepper.state.counts[:, :2].sum(axis=0) / (runs / 2)
        expected = kind.compute_arrived_fraction(np.array([lag]), means)[0, :2]
        if kind.kind == "batch":  # the curve averages over a batch; round 1 waits the longest
            expected = np.floor(expected)
        assert np.all(abs(arrived - expected) <= 4 * np.sqrt(expected * (1 - expected) / (runs / 2)))
