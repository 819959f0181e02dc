"""Against simulators that share no code with this one. A value passes within 4 combined standard errors."""

from math import hypot, sqrt

import numpy as np
import pytest

import bandits
from bandits import Experiment
from bandits.stats.estimates import estimate_mean

THREE_ARMS = [0.6, 0.5, 0.4]


def agrees_with(estimate, reference_mean, reference_se):
    return abs(estimate.mean - reference_mean) <= 4 * hypot(estimate.se, reference_se)


@pytest.mark.parametrize(
    ("policy", "published", "at_500", "shares", "at_2000"),
    [
        ("ucb1:c=0.5", 15.5, (15.66, 0.07), [5.0, 1.6, 78.5, 14.9], (23.71, 0.13)),
        ("epsilon-greedy", 27.9, (24.36, 0.14), [7.1, 3.1, 67.6, 22.2], (61.15, 0.32)),
        ("greedy", 48.6, (38.39, 0.34), [15.2, 4.2, 51.2, 29.4], (149.5, 1.4)),
        ("ucb1:c=1.4", None, (40.41, 0.04), [14.5, 6.6, 53.6, 25.2], (92.99, 0.10)),
    ],
)
def test_four_arms(policy, published, at_500, shares, at_2000):
    experiment = Experiment([0.35, 0.15, 0.55, 0.45], [policy], 500, 1500, seed=7)
    result = bandits.run(experiment)
    regret = result.regret(0)
    assert agrees_with(regret, *at_500)
    assert published is None or agrees_with(regret, published, regret.se * sqrt(1500 / 20))
    for pulls, share in zip(result[0].record.last_pulls.T, shares, strict=True):
        assert agrees_with(estimate_mean(pulls / 5), share, 0.05)
    assert agrees_with(bandits.run(experiment.replace(rounds=2000, runs=600)).regret(0), *at_2000)


@pytest.mark.parametrize(
    ("policy", "decades"),
    [
        ("greedy", [(6.66, 0.07), (60.6, 0.7), (594, 7), (5917, 74)]),
        (
            "epsilon-greedy",
            [(5.97, 0.05), (27.37, 0.27), (122.7, 0.5), (1022.7, 0.5), (10019, 3), (100019, 7)],
        ),
        ("ucb1", [(7.64, 0.01), (46.39, 0.08), (147.4, 0.3), (270.4, 0.4), (376, 3), (466, 3)]),
    ],
)
def test_three_arms(policy, decades):
    many_runs, long_runs = (
        bandits.run(Experiment(THREE_ARMS, [policy], *size)) for size in ((10**5, 300), (10**7, 20))
    )
    for power, reference in enumerate(decades, 2):
        assert agrees_with((many_runs if power <= 5 else long_runs).regret(0, 10**power), *reference), power


@pytest.mark.parametrize(
    ("ties", "regret", "stuck"), [("random", (5917, 74), 0.442), ("first", (4754, 69), 0.36)]
)
def test_the_tie_rule_changes_greedy_regret(ties, regret, stuck):
    result = bandits.run(Experiment(THREE_ARMS, ["greedy"], 10**5, 3000, ties=ties))
    assert agrees_with(result.regret(0), *regret)
    assert agrees_with(estimate_mean(1.0 * result[0].stuck), stuck, 0.005)


@pytest.mark.parametrize(
    ("policy", "regret"),
    [
        ("thompson", (28.29, 0.10)),
        ("ucb1", (130.28, 0.14)),
        ("ucb1-tuned", (36.05, 0.08)),
        ("kl-ucb", (33.97, 0.33)),
    ],
)
def test_ten_random_arms(policy, regret):
    assert agrees_with(bandits.run(Experiment({"random": 10}, [policy], 1000, 500)).regret(0), *regret)


def test_elimination_without_delay():
    result = bandits.run(Experiment([0.6, 0.4, 0.4], ["se", "pse"], 60_000, 40))
    # The reference has no standard error, but it also comes from 40 runs.
    assert agrees_with(result.regret("se"), 910, result.regret("se").se)
    assert agrees_with(result.regret("pse"), 1211, 58)


def test_only_opse_survives_delays_that_depend_on_the_reward():
    result = bandits.run(
        Experiment([0.6, 0.4, 0.4], ["se", "pse", "opse"], 60_000, 40, delay="reward-dependent:5000")
    )
    assert [int(outcome.lost_best.sum()) for outcome in result] == [40, 40, 0]
    assert agrees_with(result.regret("opse"), 7487, 23)


@pytest.mark.parametrize(
    ("arms", "eliminated_counts"), [(THREE_ARMS, (0.55, 0)), ([0.8, 0.6, 0.4, 0.2], (2.95, 1.95))]
)
def test_elimination_counts(arms, eliminated_counts):
    for outcome, reference in zip(
        bandits.run(Experiment(arms, ["se", "pse"], 5000, 100)), eliminated_counts, strict=True
    ):
        estimate = estimate_mean(outcome.eliminated.sum(axis=1))
        # The references are multiples of 1/20, so they come from 20 runs.
        assert agrees_with(estimate, reference, max(estimate.se * sqrt(100 / 20), 0.05))


@pytest.mark.parametrize(
    ("arms", "regret", "max_lost_count"), [(THREE_ARMS, (95, 20), 12), ([0.05, 0.03, 0.02], (60.5, 1.4), 0)]
)
def test_dats(arms, regret, max_lost_count):
    result = bandits.run(Experiment(arms, ["dats"], 10_000, 100))
    assert agrees_with(result.regret(0), *regret)
    assert np.count_nonzero(result[0].lost_best) <= max_lost_count
