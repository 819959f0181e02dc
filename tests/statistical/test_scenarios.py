"""Each scenario's `observation` and each claim of the lab page, on the settings that readers get."""

import numpy as np
import pytest

import bandits
from bandits.environments.scenarios import SCENARIOS
from bandits.stats.estimates import estimate_mean
from support.pages import load_try_settings

CLAIMS = {}


def register_claim(name, *policies):
    def register(check):
        CLAIMS[name] = (policies, check)

    return register


def has_higher_regret(result, worse, better, factor=1):
    gap = estimate_mean(result[worse].run_regret[-1] - factor * result[better].run_regret[-1])
    return gap.clear and gap.mean > 0


@register_claim("late", "thompson", "se", "pse", "opse")
def _(result):
    for rule in ("se", "pse", "opse"):
        assert has_higher_regret(result, rule, "thompson", factor=5)


@register_claim("instant", "epsilon-greedy", "thompson")
def _(result):
    first, second = (result.index(t) for t in (2500, 5000))
    growth_ratios = {
        outcome.name: outcome.regret.mean[second] / outcome.regret.mean[first] for outcome in result
    }
    assert growth_ratios["epsilon-greedy"] > 1.8 and growth_ratios["thompson"] < 1.2


@register_claim("context", "ucb1", "linucb")
def _(result):
    assert has_higher_regret(result, "ucb1", "linucb", factor=10)


@register_claim("adversary", "ucb1", "exp3")
def _(result):
    assert result["ucb1"].reward.mean[-1] < 1e-6 and has_higher_regret(result, "ucb1", "exp3", factor=10)


@register_claim("slow-best", "se", "opse")
def _(result):
    reduced = estimate_mean(result["se"].eliminated.sum(1) - result["opse"].eliminated.sum(1))
    assert reduced.clear and reduced.mean > 0
    assert has_higher_regret(result, "opse", "se")


@register_claim("lost", "se", "opse")
def _(result):
    assert not result["opse"].eliminated.any()
    assert result["se"].eliminated.any(axis=1).all()


@register_claim("reward-dependent", "se", "pse", "opse")
def _(result):
    assert result["se"].lost_best.all() and result["pse"].lost_best.all()
    assert not result["opse"].lost_best.any()


@register_claim("swap", "epsilon-greedy", "thompson", "se", "sliding-window-ucb")
def _(result):
    half = result.index(result.experiment.rounds // 2)
    late = {outcome.name: outcome.run_regret[-1] - outcome.run_regret[half] for outcome in result}
    for rule in ("epsilon-greedy", "thompson"):
        gap = estimate_mean(late[rule] - late["sliding-window-ucb"])
        assert gap.clear and gap.mean > 0
    assert result["se"].lost_best.all()
    assert np.array_equal(result["se"].shares[half, 2] * 2500, result["se"].shares[-1, 2] * 5000)


@register_claim("clicks", "ucb1", "kl-ucb", "thompson", "se")
def _(result):
    assert not result["se"].eliminated.any()
    assert has_higher_regret(result, "ucb1", "kl-ucb", factor=2) and has_higher_regret(
        result, "ucb1", "thompson", factor=2
    )


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_observation_holds(name):
    policies, check = CLAIMS[name]
    assert set(policies) <= set(SCENARIOS[name].policies)
    check(bandits.run(bandits.Experiment(**SCENARIOS[name].settings).replace(policies=policies)))


def compute_sweep_regrets(text, values):
    """The first rule's final regrets at some of the values that the link's sweep shows."""
    figure, settings = load_try_settings("lab.md", text)
    _, sweep = next(figure.compute_results(settings))
    assert set(values) <= set(sweep.values)
    reduced = figure.apply_control_values(settings, {"policies": settings.policies[:1], "values": values})
    return [point[0] for point in figure.compute_final_result(reduced).regrets]


def test_se_has_eliminated_the_best_arm_by_the_round_that_the_link_opens():
    figure, settings = load_try_settings("lab.md", "See a rule fooled")
    _, run = next(figure.compute_results(settings))
    for trace in run.traces:
        while trace.filled < settings.round:
            trace.advance()
    se, opse = (trace.at(settings.round) for trace in run.traces)
    assert se.dropped[0] and se.beliefs["estimate"][0] == 0
    assert not opse.dropped.any()


def test_a_medium_bonus_beats_a_small_and_a_large_one():
    small, medium, large = compute_sweep_regrets("Tune UCB1", [0.05, 0.5, 2])
    stuck = 0.2 * 5000 * 0.9  # nearly every pull on the second-best arm, or a worse one
    assert small.max() > stuck > medium.max()
    assert estimate_mean(large - medium).low > 0


def test_medium_gaps_cost_the_most():
    tiny, medium, wide = compute_sweep_regrets("Narrow the gap", [0.02, 0.1, 0.5])
    assert estimate_mean(medium - tiny).low > 0 and estimate_mean(medium - wide).low > 0


def test_larger_batches_cost_more():
    unbatched, small, large = compute_sweep_regrets("Price a nightly job", [1, 250, 1000])
    assert estimate_mean(small - unbatched).low > 0 and estimate_mean(large - small).low > 0


def test_a_constant_step_beats_the_mean_on_drifting_arms():
    figure, settings = load_try_settings("lab.md", "Let the arms drift")
    assert has_higher_regret(figure.compute_final_result(settings), 0, 1)
