"""Each claim in "The traps, live": on the settings that the reader gets, and again on another seed."""

from functools import partial

import numpy as np
import pytest

from bandits import Arms, Experiment, growth, run
from bandits.figures.kinds import scale, single_run
from bandits.stats.estimates import estimate_mean
from support.lessons import OTHER_SEED, compute_page_result, get_button_labels, is_significantly_positive
from support.pages import DOCS_DIRECTORY, load_page_figure

compute_result = partial(compute_page_result, "traps.md")
on_two_seeds = pytest.mark.parametrize("seed", [0, OTHER_SEED])
FIXED, DECAYING = range(2)
MEAN, STEP, UCB_MEAN, WINDOW = range(4)


def test_every_button_has_a_test_here():
    assert get_button_labels("traps.md") == [
        "Assume a gap of 0.05",
        "Set c to 30",
        "Stop the drift",
        "Remember only 10 rounds",
    ]


@on_two_seeds
def test_a_schedule_that_suits_wide_gaps_fails_on_narrow_ones(seed):
    wide, narrow = compute_result("decay", seed=seed)
    schedule = wide[DECAYING].policy
    assert rf"\frac{{{schedule.c} \, K}}" in (DOCS_DIRECTORY / "traps.md").read_text("utf-8")
    gaps = [np.diff(sorted(result.experiment.arms.means))[-1] for result in (wide, narrow)]
    assert gaps == pytest.approx([schedule.d, 0.05]) and schedule.d == 0.3
    assert is_significantly_positive(wide.difference(FIXED, DECAYING))
    assert (
        growth.per_tenfold(wide, DECAYING)[10_000].high < 2 < 7 < growth.per_tenfold(wide, FIXED)[10_000].low
    )
    assert is_significantly_positive(narrow.difference(DECAYING, FIXED))
    assert growth.stuck(narrow, DECAYING).interval[0] > 0.2


@on_two_seeds
def test_a_schedule_for_narrow_gaps_wastes_pulls_on_wide_ones(seed):
    wide, narrow = compute_result(button="Assume a gap of 0.05", seed=seed)
    assert is_significantly_positive(wide.difference(DECAYING, FIXED))
    assert narrow.difference(FIXED, DECAYING).low > 0


@on_two_seeds
def test_a_fixed_c_suits_one_scale(seed):
    regrets = compute_result("scale", seed=seed).fixed
    assert min(regrets, key=lambda key: regrets[key].mean()) == 1 and regrets[1].mean() < 0.12
    assert regrets[0.01].mean() > 0.95
    assert is_significantly_positive(estimate_mean(regrets[100] - regrets[1]))
    greedy = scale.compute_relative_regret(scale.ScaleSettings(runs=len(regrets[100]), seed=seed), 100, c=0)
    assert abs(regrets[100].mean() / greedy.mean() - 1) < 0.1


def test_c_that_follows_the_scale_makes_the_same_pulls():
    settings, drawn = load_page_figure("traps.md", "scale")[1], compute_result("scale").scaled
    for reward_scale in scale.SCALES:
        assert scale.compute_relative_regret(settings, reward_scale, c=reward_scale) == pytest.approx(
            drawn, abs=1e-9
        )


def test_the_minimum_moves_with_c():
    regrets = compute_result(button="Set c to 30").fixed
    assert min(regrets, key=lambda key: regrets[key].mean()) == 30


def test_on_rare_clicks_c_near_the_noise_beats_the_textbook():
    assert np.sqrt(0.01 * 0.99) == pytest.approx(0.1, abs=0.001)
    result = run(Experiment(Arms([0.014, 0.01, 0.006]), ["ucb1", "ucb1:c=0.1"], 10_000, 50))
    assert is_significantly_positive(result.difference(0, 1))


def test_the_opening_run_is_one_that_greedy_wins():
    assert (
        single_run.compute_advantages(compute_result("single-run"), 0)[
            load_page_figure("traps.md", "single-run")[1].run_number - 1
        ]
        > 0
    )


@on_two_seeds
def test_greedy_wins_half_of_the_runs_by_a_little_and_loses_the_rest_by_a_lot(seed):
    result = compute_result("single-run", seed=seed)
    assert single_run.count_wins(result, 0).fraction == pytest.approx(0.5, abs=0.06)
    assert growth.ratio(result, "greedy", "ucb1").low > 2
    lead = single_run.compute_advantages(result, 0)
    assert -lead[lead < 0].mean() > 3 * lead[lead > 0].mean()


@on_two_seeds
def test_forgetting_pays_only_when_the_arms_drift_and_the_memory_is_long_enough(seed):
    drifting, stationary = (
        compute_result("drift", seed=seed),
        compute_result(button="Stop the drift", seed=seed),
    )
    for full_memory, short_memory in (MEAN, STEP), (UCB_MEAN, WINDOW):
        assert is_significantly_positive(drifting.difference(full_memory, short_memory))
        assert is_significantly_positive(stationary.difference(short_memory, full_memory))
    assert is_significantly_positive(
        compute_result(button="Remember only 10 rounds", seed=seed).difference(WINDOW, UCB_MEAN)
    )
