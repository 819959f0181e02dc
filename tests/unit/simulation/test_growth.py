"""Growth, changes of lead, ratios, stuck runs and the Lai–Robbins constant."""

from dataclasses import replace
from itertools import pairwise
from math import hypot, isfinite, isnan, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from bandits import Arms, Experiment, InputError, Result, Switch, figures, growth, run, stream
from bandits.simulation.growth import _estimate_growth
from bandits.stats.estimates import Share
from support.lessons import run_large_experiment, slice_runs, split_result

# From an independent simulator, with 10,000 runs of arms 0.6, 0.5 and 0.4: the mean and its standard error.
INDEPENDENT_REGRET = {
    "greedy": {100: (6.66, 0.07), 1_000: (60.6, 0.7), 10_000: (594, 7), 100_000: (5917, 74)},
    "epsilon-greedy": {100: (5.97, 0.05), 1_000: (27.37, 0.27), 10_000: (122.7, 0.5), 100_000: (1022.7, 0.5)},
    "ucb1": {100: (7.64, 0.01), 1_000: (46.39, 0.08), 10_000: (147.4, 0.3), 100_000: (270.4, 0.4)},
}
ROUNDS = np.arange(1.0, 1001)


def assert_quotient(actual, numerator, denominator):
    expected = numerator[0] / denominator[0]
    expected_error = expected * hypot(numerator[1] / numerator[0], denominator[1] / denominator[0])
    assert abs(actual.mean - expected) < 4 * hypot(actual.se, expected_error)


def build_result(*curves, runs=20):
    """A result in which every run of each policy has exactly this regret."""
    result = run(Experiment([0.6, 0.4], ["greedy", "ucb1", "uniform"][: len(curves)], len(ROUNDS), runs))
    records = [
        replace(outcome.record, regret=np.tile(curve[:, None], runs))
        for outcome, curve in zip(result, curves, strict=True)
    ]
    return Result(result.experiment, [replace(o, record=r) for o, r in zip(result, records, strict=True)])


def test_growth_is_ten_for_a_line_and_falls_for_a_logarithm():
    result = build_result(0.3 * ROUNDS, np.log(ROUNDS))
    means = [{t: e.mean for t, e in growth.per_tenfold(result, which).items()} for which in (0, 1)]
    assert means == [pytest.approx({100: 10, 1000: 10}), pytest.approx({100: 2, 1000: 1.5})]
    assert growth.ratio(result, 0, 1, round=100).mean == pytest.approx(30 / np.log(100))


@pytest.mark.parametrize("rule", INDEPENDENT_REGRET)
def test_growth_and_ratios_match_the_independent_simulator(rule):
    expected, factors = INDEPENDENT_REGRET[rule], growth.per_tenfold(run_large_experiment(), rule, first=100)
    assert list(factors) == [1_000, 10_000, 100_000]
    for t, actual in factors.items():
        assert_quotient(actual, expected[t], expected[t // 10])
    assert_quotient(
        growth.ratio(run_large_experiment(), rule, "ucb1"),
        expected[100_000],
        INDEPENDENT_REGRET["ucb1"][100_000],
    )


def test_the_intervals_of_growth_hold_the_truth_with_thirty_runs():
    is_covered = [
        actual.low <= INDEPENDENT_REGRET[rule][t][0] / INDEPENDENT_REGRET[rule][t // 10][0] <= actual.high
        for group in split_result(run_large_experiment(), 30)
        for rule in ("epsilon-greedy", "ucb1")
        for t, actual in growth.per_tenfold(group, rule, first=100).items()
    ]
    assert 0.87 < np.mean(is_covered) < 1


def test_a_crossing_is_interpolated_between_checkpoints_and_named():
    (crossing,) = growth.lead_changes(result := build_result(ROUNDS, np.full(1000, 250.25)))
    assert (crossing.before, crossing.after) == (result[0], result[1])
    assert (crossing.low, crossing.round, crossing.high) == (250, 250, 251)
    assert growth.lead_story(result) == "UCB1 overtakes Greedy near round 250 (95% interval: 250 to 251)."


def test_the_lead_can_change_back():
    result = build_result(ROUNDS, ROUNDS + (ROUNDS - 200) * (ROUNDS - 700) / 1e4)
    for pair in (0, 1), (1, 0):
        actual = [(crossover.after.name, crossover.round) for crossover in growth.crossovers(result, *pair)]
        assert actual == [("ucb1", 200), ("greedy", 700)]


def test_a_crossing_behind_the_leader_is_no_change_of_lead():
    result = build_result(ROUNDS, np.full(1000, 250.0), 0.01 * ROUNDS)
    assert len(growth.crossovers(result, 0, 1)) == 1
    assert growth.lead_changes(result) == []


def test_too_few_runs_call_no_crossing_however_well_they_agree():
    curves = ROUNDS, np.full(1000, 250.0)
    assert growth.lead_changes(build_result(*curves, runs=growth.MIN_RUNS))
    too_few = build_result(*curves, runs=growth.MIN_RUNS - 1)
    assert growth.lead_changes(too_few) == []
    assert "at least 10 runs" in growth.lead_story(too_few)


def test_ucb1_overtakes_epsilon_greedy_where_the_independent_simulator_says():
    crossing = growth.lead_changes(run_large_experiment())[-1]
    assert (crossing.before.name, crossing.after.name) == ("epsilon-greedy", "ucb1")
    assert 13_500 < crossing.low <= 15_000 and 14_000 <= crossing.high < 15_500


def test_thirty_runs_mostly_find_that_crossing_and_their_interval_holds_it():
    actual = [
        growth.crossovers(group, "epsilon-greedy", "ucb1")
        for group in split_result(run_large_experiment(), 30)
    ]
    crossings = [crossovers[-1] for crossovers in actual if crossovers]
    assert len(crossings) >= 16
    assert all(crossover.after.name == "ucb1" for crossover in crossings)
    assert np.mean([crossover.low <= 14_500 <= crossover.high for crossover in crossings]) >= 0.85


@pytest.mark.parametrize("runs", [10, 30, 100])
def test_noise_makes_no_crossing(runs):
    """A policy against other runs of itself: the sample means cross often, but the true means are equal."""
    result, sign_change_count = run_large_experiment(), 0
    for outcome in result:
        for start in range(0, outcome.runs - runs, runs):
            pair = Result(
                result.experiment, [slice_runs(outcome, offset, runs) for offset in (start, start + runs)]
            )
            sign_change_count += np.count_nonzero(np.diff(pair[0].regret.mean > pair[1].regret.mean))
            assert growth.lead_changes(pair) == []
    assert sign_change_count > 30


@pytest.mark.parametrize(("ties", "expected"), [("random", 0.442), ("first", 0.360)])
def test_greedy_is_stuck_as_often_as_in_the_independent_simulator(ties, expected):
    runs = 4_000
    result = run(Experiment([0.6, 0.5, 0.4], ["greedy"], 3_000, runs, ties=ties))
    error = sqrt(expected * (1 - expected) * (1 / runs + 1 / 10_000))
    assert abs(growth.stuck(result, "greedy").fraction - expected) < 4 * error


@pytest.mark.parametrize(("count", "runs"), [(0, 1), (0, 30), (11, 30), (30, 30), (442, 1000)])
def test_a_share_has_wilsons_interval(count, runs):
    assert Share(count, runs).interval == pytest.approx(binomtest(count, runs).proportion_ci(method="wilson"))


@pytest.mark.parametrize(
    ("arms", "constant"),
    [
        (Arms([0.6, 0.5, 0.4]), 7.365623),
        (Arms([0.9, 0.8]), 2.252100),
        (Arms([0.8, 0.9, 0.9]), 2.252100),
        (Arms([0.5, 0]), 0.5 / np.log(2)),
        (Arms([1, 0.5]), 0),
        (Arms([0.3, 0.3]), 0),
        (Arms([3, 2.5, 1], rewards="gaussian", noise=2), 8 / 0.5 + 8 / 2),
        (Arms(random=3), None),
        (Arms([0.6, 0.4], drift=0.01), None),
        (Arms([0.6, 0.4], switches=[Switch(10)]), None),
    ],
)
def test_the_lai_robbins_constant(arms, constant):
    assert growth.lai_robbins(arms) == pytest.approx(constant, abs=1e-6)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=2, max_size=4))
def test_the_constant_is_a_number_for_any_means(means):
    constant = growth.lai_robbins(Arms(means))
    assert isfinite(constant) and constant >= 0


def test_no_regret_gives_no_ratio():
    result = run(Experiment([0.5, 0.5], ["greedy", "ucb1"], 100, 20))
    assert isnan(growth.ratio(result, 0, 1).mean) and isnan(growth.per_tenfold(result, 0)[100].mean)
    assert growth.stuck(result, 0).count == 0
    assert growth.lead_story(result) == "No change of lead stands out from the noise."


def test_horizons_end_at_the_last_round():
    assert growth.horizons(run(Experiment([0.6, 0.4], ["greedy"], 2_500, 1))) == [10, 100, 1_000, 2_500]
    assert growth.horizons(run(Experiment([0.6, 0.4], ["greedy"], 7, 1))) == [7]


def test_partial_results_with_unequal_runs_and_rounds_work():
    experiment = Experiment([0.6, 0.5, 0.4], ["greedy", "thompson"], 120, 3_000)
    complete, shapes = run(experiment), set()
    for result in stream(experiment, every=0):
        runs, row = min(outcome.runs for outcome in result), result.index()
        shapes.add((result.reached < 120, result[0].runs != result[1].runs))
        greedy, thompson = (outcome.run_regret[row, :runs].mean() for outcome in complete)
        assert growth.ratio(result, 0, 1).mean == pytest.approx(greedy / thompson)
        assert set(growth.per_tenfold(result, 1)) == ({100} if result.reached >= 100 else set())
    assert shapes >= {(True, False), (False, True)}


@pytest.mark.parametrize("runs", [30, 100])
def test_greedys_growth_has_an_interval_that_holds(runs):
    result = run(Experiment([0.6, 0.5, 0.4], ["greedy"], 10_000, 30_000).with_checkpoints([10, 100, 1000]))
    regret = result[0].run_regret[1:]
    assert len(regret) >= 2
    for earlier, later in pairwise(regret):
        actual = [
            _estimate_growth(*(regrets[offset : offset + runs] for regrets in (later, earlier)))
            for offset in range(0, 30_000, runs)
        ]
        assert (
            np.mean([estimate.low <= later.mean() / earlier.mean() <= estimate.high for estimate in actual])
            >= 0.93
        )


def test_a_rule_that_follows_a_late_switch_is_not_called_stuck():
    arms = {"means": [0.9, 0.1], "switches": [{"round": 150}]}
    result = run(Experiment(arms, ["sliding-window-ucb:window=20"], 200, 2))
    with pytest.raises(InputError, match="arms that stay still"):
        growth.stuck(result, 0)


@pytest.mark.parametrize("rounds", [1500, 33_333, 100_000])
def test_the_figure_records_less_and_says_what_its_own_file_gives_in_the_library(rounds):
    figure = figures.create_figure("growth")
    rules = ["greedy", "explore-then-commit", "ucb1"]  # greedy leads only until the test has paid off
    settings = figure.parse_settings({"policies": rules, "rounds": rounds, "runs": 300})
    figure_result = figure.compute_final_result(settings)
    complete = run(Experiment.from_toml(figure.get_exports(settings, figure_result)["experiment.toml"]()))
    assert growth.lead_changes(figure_result) and growth.lead_story(figure_result) == growth.lead_story(
        complete
    )
    assert figure_result.rows() == complete.rows() and figure_result.verdict() == complete.verdict()
    assert (
        len(figure_result[0].rounds) == 1500
        if rounds == 1500
        else 3 * len(figure_result[0].rounds) < len(complete[0].rounds)
    )


def test_a_change_of_lead_does_not_move_with_the_horizon_or_the_reported_rounds():
    short = Experiment([0.6, 0.5, 0.4], ["epsilon-greedy", "ucb1"], 40_000, 100)
    summaries = {
        growth.lead_story(run(experiment))
        for experiment in (short, short.replace(rounds=70_000, at=[14_500]))
    }
    assert len(summaries) == 1 and "UCB1 overtakes" in summaries.pop()
