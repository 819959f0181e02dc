"""Each claim in "How regret grows": on the settings that the reader gets, and again on another seed."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from bandits import Experiment, growth, run
from bandits.figures.kinds import published
from support.lessons import (
    OTHER_SEED,
    compute_page_result,
    get_button_labels,
    is_significantly_positive,
    run_large_experiment,
    split_result,
)
from support.pages import load_page_figure

compute_result = partial(compute_page_result, "growth.md", "growth")
GREEDY, EPSILON, UCB1 = range(3)


@pytest.fixture(scope="module", params=["page", "another seed"])
def result(request):
    return compute_result() if request.param == "page" else run_large_experiment()


def list_leaders(result, round=None):
    return [outcome.policy.name for outcome in result.leaders(round)]


def get_last_growth_factor(result, policy):
    return list(growth.per_tenfold(result, policy).values())[-1].mean


def test_every_button_has_a_test_here():
    assert get_button_labels("growth.md") == [
        "Go on to ten million rounds",
        "Cut ε to 0.01",
        "Let ε decay",
        "Show UCB1's single runs",
        "Race KL-UCB and Thompson sampling",
        "Use 1,000 runs",
        "Give ties to the first arm",
    ]


def test_the_page_opens_on_the_published_experiment():
    figure, settings = load_page_figure("growth.md", "growth")
    assert settings == figure.parse_settings({}), "the numbers in the prose come from the defaults"
    reference = Experiment([0.6, 0.5, 0.4], ["greedy", "epsilon-greedy", "ucb1"], 100_000, 30)
    assert compute_result().experiment == reference.with_checkpoints(
        growth.select_growth_checkpoints(reference).tolist()
    )


def test_whoever_picks_the_horizon_picks_the_winner(result):
    assert list_leaders(result, 2_000) == list_leaders(result, 10_000) == ["epsilon-greedy"]
    assert list_leaders(result) == ["ucb1"]
    assert 10_000 < growth.lead_changes(result)[-1].round < 20_000


def test_growth_heads_for_ten_or_for_one():
    result = compute_result("Go on to ten million rounds")
    assert result.reached == 10**7
    assert get_last_growth_factor(result, EPSILON) == pytest.approx(10, abs=0.05)
    factors = [factor.mean for factor in growth.per_tenfold(result, UCB1, first=100).values()]
    assert factors == sorted(factors, reverse=True) and 1 < factors[-1] < 1.35
    added = np.diff([result.regret(UCB1, 10**power).mean for power in range(3, 8)])
    assert added.max() < 1.6 * added.min()


def test_a_smaller_epsilon_is_still_linear():
    result = compute_result("Cut ε to 0.01")
    assert is_significantly_positive(result.difference(0, 1)) and get_last_growth_factor(result, 1) > 7.5
    assert growth.ratio(result, 1, "ucb1").low > 10


@pytest.mark.parametrize("seed", [0, OTHER_SEED])
def test_decaying_epsilon_bends(seed):
    result = compute_result("Let ε decay", seed=seed)
    assert (
        get_last_growth_factor(result, "decaying-epsilon") < 3
        and get_last_growth_factor(result, "epsilon-greedy") > 7
    )


def test_greedys_runs_lie_in_three_lines_and_its_mean_between_them(result):
    regret, stuck = result[GREEDY].run_regret[-1], result[GREEDY].stuck
    line = (regret / 10_000).round()
    assert set(line) == {0, 1, 2} and np.mean(np.abs(regret - 10_000 * line) < 200) > 0.97
    assert np.array_equal(stuck, line > 0)
    assert np.mean(np.abs(regret / regret.mean() - 1) < 0.25) < 0.01


def test_ucb1s_runs_form_one_cluster(result):
    assert compute_result("Show UCB1's single runs").experiment == compute_result().experiment
    regret = result[UCB1].run_regret[-1]
    assert regret.std() < 0.2 * regret.mean() and growth.stuck(result, UCB1).count == 0


def test_good_rules_stay_below_the_limit():
    result = compute_result("Race KL-UCB and Thompson sampling")
    limit = growth.lai_robbins(result.experiment.arms) * np.log(10_000)
    for rule in ("kl-ucb", "thompson"):
        regret = result.regret(rule)
        assert regret.mean + 4 * regret.se < limit and growth.ratio(result, rule, "ucb1").high < 0.5


def test_what_thirty_runs_can_and_cannot_show():
    groups = [compute_result(), *split_result(run_large_experiment(), 30)]
    for group in groups:
        assert is_significantly_positive(group.difference(EPSILON, UCB1))
        assert (
            min(get_last_growth_factor(group, GREEDY), get_last_growth_factor(group, EPSILON))
            > 6
            > 3 * get_last_growth_factor(group, UCB1)
        )
        ucb1, greedy = group.regret(UCB1), group.regret(GREEDY)
        assert ucb1.margin < 0.1 * ucb1.mean and greedy.margin > 0.25 * greedy.mean
    too_close = [not group.difference(GREEDY, EPSILON, 100).clear for group in groups]
    assert too_close[0] and np.mean(too_close) > 0.7
    counts_and_means = [(growth.stuck(group, GREEDY).count, group.regret(GREEDY).mean) for group in groups]
    assert np.corrcoef(np.transpose(counts_and_means))[0, 1] > 0.75


@pytest.mark.parametrize("seed", [0, OTHER_SEED])
def test_a_thousand_runs_settle_the_lead_at_a_hundred_rounds(seed):
    assert list_leaders(compute_result("Use 1,000 runs", seed=seed), 100) == ["epsilon-greedy"]


def test_first_arm_ties_help_greedy_only_if_the_best_arm_is_first():
    def run_greedy(arms, ties):
        result = run(Experiment(arms, ["greedy"], 300, 4_000, OTHER_SEED, ties))
        return growth.stuck(result, 0).interval, result.regret(0)

    arms = [0.6, 0.5, 0.4]
    (first, a), (fair, b), (last, c) = (
        run_greedy(arms, "first"),
        run_greedy(arms, "random"),
        run_greedy(arms[::-1], "first"),
    )
    assert first[1] < fair[0] and fair[1] < last[0]
    assert a.high < b.low and b.high < c.low


def list_comparisons(result):
    return [comparison for table in published.compare_with_published(result).values() for comparison in table]


def test_the_published_figures_are_those_of_the_paper_and_agree_with_ours():
    comparisons = list_comparisons(run_large_experiment())
    derived = [round(comparison.published, 2) for comparison in comparisons[12:]]
    assert derived == [8.45, 9.22, 9.91, 4.35, 5.09, 8.36, 5.98, 3.15, 1.83, 18.75, 3.83, 10]
    assert (
        all(comparison.is_consistent for comparison in comparisons[:12])
        and sum(comparison.is_consistent for comparison in comparisons) >= 22
    )


def test_the_range_holds_most_thirty_run_experiments_and_can_say_no():
    comparisons = list_comparisons(run_large_experiment())[:12]
    reference = [
        [group.regret(rule, t).mean for rule in published.REGRET for t in published.DECADES]
        for group in split_result(run_large_experiment(), 30)
    ]
    is_inside = [
        replace(comparison, published=value).is_consistent
        for row in reference
        for comparison, value in zip(comparisons, row, strict=True)
    ]
    assert 0.88 < np.mean(is_inside) < 1
    assert not any(
        replace(comparison, published=2 * comparison.published).is_consistent
        for comparison in comparisons[4:]
    )


def test_greedys_published_regrets_and_stuck_runs_fit_first_arm_ties_too():
    result = compute_page_result("growth.md", button="Give ties to the first arm")
    assert result.experiment.ties == "first"
    tables = published.compare_with_published(result)
    greedy = [
        comparison
        for comparison in tables["Regret"] + tables["The last round"]
        if comparison.policy_name == "greedy"
    ]
    assert len(greedy) == 6 and all(comparison.is_consistent for comparison in greedy)
