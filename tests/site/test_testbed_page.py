"""The ten-armed testbed against an independent simulator, and family_rewards claim on its page."""

from functools import partial
from math import hypot

import numpy as np
import pytest

from bandits.figures.kinds.parameter_study import FAMILIES
from bandits.figures.kinds.testbed import compute_run_means, estimate_curve, select_plotted_steps
from bandits.stats.estimates import estimate_mean
from support.lessons import compute_page_result, get_button_labels, is_significantly_positive
from support.pages import load_page_figure

compute_result = partial(compute_page_result, "testbed.md")

# From 20,000 runs: the mean and the late reward (± 0.006), and the late share of the best arm (± 0.0035).
REFERENCE_VALUES = [
    ("figure-2-2", "greedy:first_pass=false", 1.020, 1.028, 0.359),
    ("figure-2-2", "epsilon-greedy:first_pass=false,epsilon=0.01", 1.196, 1.315, 0.592),
    ("figure-2-2", "epsilon-greedy:first_pass=false", 1.309, 1.373, 0.799),
    ("figure-2-3", "optimistic", 1.304, 1.508, 0.860),
    ("figure-2-3", "epsilon-greedy:step_size=0.1,first_pass=false", 1.251, 1.351, 0.758),
    ("figure-2-4", "ucb1:c=2", 1.385, 1.483, 0.856),
    ("figure-2-5", "gradient", 5.350, 5.501, 0.847),
    ("figure-2-5", "gradient:baseline=false", 5.082, 5.206, 0.488),
]


def estimate_late_lead(better, worse, measure="optimal"):
    return estimate_mean(
        compute_run_means(better, measure, late=True) - compute_run_means(worse, measure, late=True)
    )


def test_every_button_has_a_test_here():
    assert get_button_labels("testbed.md") == [
        "Play 10,000 steps",
        "Zoom in on the spike",
        "Centre the means on 0",
    ]


@pytest.mark.parametrize(
    "figure", ["figure-2-2", "figure-2-3", "figure-2-4", "figure-2-5", "parameter-study"]
)
def test_figures_open_at_the_books_size(figure):
    settings = load_page_figure("testbed.md", figure)[1]
    assert (settings.arms.count, settings.rounds, settings.runs, settings.seed) == (
        10,
        1000,
        2000,
        0,
    )


@pytest.mark.parametrize(("figure", "rule", "reward", "late_reward", "late_optimal"), REFERENCE_VALUES)
def test_the_figures_match_the_independent_simulator(figure, rule, reward, late_reward, late_optimal):
    result = compute_result(figure)
    outcome = result.outcomes[result.experiment.names.index(rule)]
    for values, expected, expected_se in [
        (compute_run_means(outcome, "reward"), reward, 0.006),
        (compute_run_means(outcome, "reward", late=True), late_reward, 0.006),
        (compute_run_means(outcome, "optimal", late=True), late_optimal, 0.0035),
    ]:
        actual = estimate_mean(values)
        assert abs(actual.mean - expected) < 4 * hypot(actual.se, expected_se)


def test_a_little_exploring_pays():
    greedy, tenth, hundredth = compute_result("figure-2-2").outcomes
    assert compute_run_means(greedy, "optimal", late=True).mean() == pytest.approx(1 / 3, abs=0.05)
    assert is_significantly_positive(estimate_late_lead(tenth, hundredth)) and is_significantly_positive(
        estimate_late_lead(hundredth, greedy)
    )
    assert estimate_curve(tenth, "optimal", select_plotted_steps(1000)).high.max() < 0.91


def test_the_smaller_epsilon_catches_up():
    _, tenth, hundredth = compute_result(
        button="Play 10,000 steps", runs=100
    ).outcomes  # the first of the page's runs
    assert is_significantly_positive(estimate_late_lead(hundredth, tenth, "reward"))


def test_the_optimist_starts_worse_and_ends_better():
    optimistic, epsilon_greedy = compute_result("figure-2-3").outcomes
    early = select_plotted_steps(1000).tolist().index(50)
    assert (
        estimate_curve(optimistic, "optimal", select_plotted_steps(1000)).high[early]
        < estimate_curve(epsilon_greedy, "optimal", select_plotted_steps(1000)).low[early]
    )
    assert is_significantly_positive(estimate_late_lead(optimistic, epsilon_greedy))


@pytest.mark.parametrize(
    ("source", "measure"),
    [({"button": "Zoom in on the spike"}, "optimal"), ({"figure_id": "figure-2-4"}, "reward")],
)
def test_the_optimist_and_ucb_try_each_arm_once_and_spike_at_step_eleven(source, measure):
    outcome = compute_result(**source).outcomes[0]
    best = estimate_curve(outcome, "optimal", select_plotted_steps(1000)).mean
    assert best[:10].sum() == pytest.approx(1, abs=0.01) and best[10] > 0.4
    line = estimate_curve(outcome, measure, select_plotted_steps(1000))
    assert line.low[10] > max(line.high[9], line.high[11]) + 0.1


def test_ucb_trails_at_first_and_then_earns_more():
    ucb, epsilon_greedy = compute_result("figure-2-4").outcomes
    assert np.all(
        estimate_curve(ucb, "reward", select_plotted_steps(1000)).high[1:10]
        < estimate_curve(epsilon_greedy, "reward", select_plotted_steps(1000)).low[1:10]
    )
    assert is_significantly_positive(
        estimate_mean(compute_run_means(ucb, "reward") - compute_run_means(epsilon_greedy, "reward"))
    )


def test_the_baseline_matters_unless_the_means_are_centred_on_zero():
    small, large, no_baseline_small, no_baseline_large = compute_result("figure-2-5").outcomes
    assert is_significantly_positive(estimate_late_lead(no_baseline_small, no_baseline_large))
    centred = compute_result(button="Centre the means on 0", runs=500).outcomes
    for index, (with_baseline, without) in enumerate(
        [(small, no_baseline_small), (large, no_baseline_large)]
    ):
        lead, left = (
            estimate_late_lead(with_baseline, without),
            estimate_late_lead(centred[index], centred[index + 2]),
        )
        assert is_significantly_positive(lead) and left.high < lead.low / 2
        assert compute_run_means(centred[index], "optimal") == pytest.approx(
            compute_run_means(with_baseline, "optimal")[:500]
        )


def test_each_policy_has_an_interior_maximum_and_ucbs_is_the_highest():
    study = compute_result("parameter-study", runs=500)  # the first of the page's runs
    rewards = [study.get_family_rewards(family) for family in FAMILIES]
    peaks = {
        f.base_policy.name: family_rewards[family_rewards.mean(axis=1).argmax()]
        for f, family_rewards in zip(FAMILIES, rewards, strict=True)
    }
    for peak, family_rewards in zip(peaks.values(), rewards, strict=True):
        assert is_significantly_positive(
            estimate_mean(peak - family_rewards[0])
        ) and is_significantly_positive(estimate_mean(peak - family_rewards[-1]))
    highest = peaks.pop("ucb1")
    assert min(estimate_mean(highest - peak).low for peak in peaks.values()) > 0
