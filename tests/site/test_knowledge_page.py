"""Each claim on the knowledge page: on the settings that the reader gets, and again on another seed."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown.extensions.toc import slugify

from bandits import Experiment, run
from bandits.figures.kinds.simulator import draw_means
from support.pages import find_try_links, load_page_figure, load_try_settings, read_prose

GREEDY, EPSILON_GREEDY, UCB1 = range(3)
PAGE_SETTINGS, OTHER_SEED_SETTINGS = {}, {"seed": 2027, "runs": 1000}
on_two_seeds = pytest.mark.parametrize(
    "overrides", [PAGE_SETTINGS, OTHER_SEED_SETTINGS], ids=["page", "other"]
)


def compute_result(button=None, **changes):
    figure, settings = (
        load_try_settings("index.md", button) if button else load_page_figure("index.md", "simulator")
    )
    return figure.compute_final_result(figure.apply_control_values(settings, changes))


def has_significantly_more_regret(result, loser, winner):
    return result.difference(loser, winner).low > 0


def test_every_button_has_a_test_here():
    buttons = [link.text for link in find_try_links("index.md") if link.page == "index.md"]
    assert buttons == [
        "Set ε to 0",
        "Set c to 0",
        "Set c to 1.4",
        "Play 2,000 rounds",
        "Let greedy get lucky",
        "Play 1,000 different problems",
        "Use only 20 runs",
    ]


def test_links_to_sections_name_headings_that_exist():
    links = re.findall(r"\]\(([\w-]+\.md)?#([\w-]+)\)(?!\{)", read_prose("index.md"))
    assert links
    for page, anchor in links:
        headings = re.findall(r"^#+ (.+)", read_prose(page or "index.md"), re.MULTILINE)
        assert anchor in [slugify(heading, "-") for heading in headings], page


def test_the_opening_experiment():
    policies = ["greedy", "epsilon-greedy", "ucb1:c=0.5"]
    assert compute_result().experiment == Experiment(
        [0.35, 0.15, 0.55, 0.45], policies, rounds=500, runs=100, seed=7
    )


@on_two_seeds
def test_ucb1_is_the_best_of_the_three_and_the_table_gives_away_the_best_arm(overrides):
    result = compute_result(**overrides)
    assert result.leaders() == [result[UCB1]]
    assert has_significantly_more_regret(result, GREEDY, EPSILON_GREEDY)
    assert [outcome.shares[-1].argmax() for outcome in result] == [2, 2, 2]


@on_two_seeds
@pytest.mark.parametrize(("button", "rule"), [("Set ε to 0", EPSILON_GREEDY), ("Set c to 0", UCB1)])
def test_without_exploring_a_rule_is_exactly_greedy(button, rule, overrides):
    result = compute_result(button, **overrides)
    assert np.array_equal(result[rule].run_regret, result[GREEDY].run_regret)
    assert np.array_equal(result[rule].shares, result[GREEDY].shares)


@on_two_seeds
def test_the_textbook_c_trails_epsilon_greedy(overrides):
    assert has_significantly_more_regret(compute_result("Set c to 1.4", **overrides), UCB1, EPSILON_GREEDY)


@on_two_seeds
def test_two_lines_keep_climbing_while_ucb1_bends(overrides):
    result = compute_result("Play 2,000 rounds", **overrides)
    first = [result.regret(rule, 500).mean for rule in range(3)]
    last = [result.regret(rule).mean - result.regret(rule, 1500).mean for rule in range(3)]
    assert last[GREEDY] > 0.9 * first[GREEDY]
    # The page's formula for what the random pulls alone cost.
    exploration_cost = 0.1 * 500 / 4 * (0.2 + 0.4 + 0.1)
    assert 0.95 * exploration_cost < last[EPSILON_GREEDY] < 1.5 * exploration_cost
    assert last[UCB1] < 0.2 * first[UCB1]


@on_two_seeds
def test_greedy_can_get_lucky(overrides):
    result = compute_result("Let greedy get lucky", **overrides)
    assert result.leaders() == [result[GREEDY]]


@on_two_seeds
def test_greedy_loses_over_many_problems(overrides):
    assert has_significantly_more_regret(
        compute_result("Play 1,000 different problems", **overrides), GREEDY, UCB1
    )


def test_twenty_runs_blur_the_winners():
    few, many = compute_result("Use only 20 runs"), compute_result()
    assert "too close to call" in few.verdict()
    assert all(few.regret(rule).margin > many.regret(rule).margin for rule in range(3))
    unclear = [len(compute_result("Use only 20 runs", seed=seed).leaders()) > 1 for seed in range(100, 120)]
    assert sum(unclear) >= 5


@on_two_seeds
def test_greedy_often_wins_a_single_run_and_is_often_stuck(overrides):
    result = compute_result(**overrides)
    assert (result[GREEDY].run_regret[-1] < result[UCB1].run_regret[-1]).mean() > 0.3
    assert result[GREEDY].stuck.mean() > 0.3


def test_a_running_mean_is_slow_to_notice_a_change():
    arms = {"means": [0.7, 0.3], "switches": [{"round": 1001}]}
    result = run(Experiment(arms, ["epsilon-greedy", "epsilon-greedy:step_size=0.1"], rounds=2000, runs=30))
    assert has_significantly_more_regret(result, 0, 1)


@given(seed=st.integers(0, 2**53 - 1), draw_index=st.integers(1, 10**9))
def test_new_arms_are_distinct_and_the_top_two_are_close(seed, draw_index):
    means = sorted(round(100 * mean) for mean in draw_means(seed, draw_index))
    assert len(set(means)) == 4
    assert 0 < means[0] < means[-1] < 100
    assert 5 <= means[-1] - means[-2] <= 15


def test_new_arms_depend_on_the_seed_and_put_the_best_anywhere():
    assert draw_means(7, 1) == draw_means(7, 1) != draw_means(8, 1)
    assert {int(np.argmax(draw_means(7, draw_index))) for draw_index in range(1, 30)} == {0, 1, 2, 3}
