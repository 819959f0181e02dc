import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from bandits.stats.comparison import ArmComparison
from bandits.stats.decisions import compare_with_control, rank_arms
from bandits.stats.stopping import StoppingRule
from bandits.stats.sufficient import Observations, SufficientStatistics
from bandits.stats.timeline import Timeline
from support.daily_looks import Traffic, simulate_tests


def compare_rates(visitors, conversions, **rule):
    statistics = SufficientStatistics.from_rates(np.array(visitors, float), np.array(conversions, float))
    return ArmComparison(statistics, Timeline.undated(len(visitors)), StoppingRule(**rule))


def build_statistics_from_rows(rows, cell_index, shape):
    return SufficientStatistics.from_rows(rows, np.asarray(cell_index, np.intp), shape, is_binary=False)


def test_fit_matches_weighted_least_squares():
    rng = np.random.default_rng(0)
    visitors = rng.integers(500, 5000, (6, 4)).astype(float)
    visitors[:3, 3] = visitors[3:, 0] = 0  # arms 0 and 3 never run together
    conversions = rng.binomial(visitors.astype(int), 0.1)
    periods, arms = np.nonzero(visitors)
    counts = visitors[periods, arms]
    rates = conversions[periods, arms] / counts
    design = np.hstack([np.eye(4)[arms][:, 1:], np.eye(6)[periods]])
    coefficients = np.linalg.solve(design.T * counts @ design, design.T * counts)[:3]

    lifts = compare_rates(visitors, conversions).compute_lifts(0)
    assert lifts.value[1:] == pytest.approx(coefficients @ rates)
    assert lifts.variance[1:] == pytest.approx(coefficients**2 @ (rates * (1 - rates) / counts))


@pytest.mark.parametrize(("planned", "weights"), [(False, [900, 2500]), (True, [30, 50])])
def test_periods_of_two_arms_are_weighted_by_information_or_its_root(planned, weights):
    lifts = compare_rates(
        [[9000, 1000], [5000, 5000]], [[180, 25], [400, 390]], planned=planned
    ).compute_lifts(0)
    weights = np.divide(weights, sum(weights))
    variances = [0.02 * 0.98 / 9000 + 0.025 * 0.975 / 1000, (0.08 * 0.92 + 0.078 * 0.922) / 5000]
    assert lifts.value[1] == pytest.approx(weights @ [0.005, -0.002])
    assert lifts.variance[1] == pytest.approx(weights**2 @ variances)


def test_disconnected_arms_have_no_lift():
    comparison = compare_rates([[900, 900, 0, 0], [0, 0, 900, 900]], [[90, 99, 0, 0], [0, 0, 18, 27]])
    assert comparison.compute_lifts(0).value == pytest.approx([0, 0.01, np.nan, np.nan], nan_ok=True)
    assert comparison.means == pytest.approx([0.1, 0.11, 0.02, 0.03])


def test_cumulants_of_a_linear_form_match_scipy():
    rng = np.random.default_rng(1)
    values, denominators = 1e6 + rng.gamma(1, 3, 500), rng.gamma(2, 1, 500)
    statistics = build_statistics_from_rows(
        Observations(values, denominators=denominators), np.zeros(500), (1, 1)
    )
    for order in (2, 3):
        expected = stats.moment(2 * values - 5 * denominators, order) / 500 ** (order - 1)
        assert statistics.compute_cumulant([2.0, -5.0], order).item() == pytest.approx(expected)


def test_rows_of_means_give_the_variance_of_their_visitors():
    variables = np.random.default_rng(2).gamma(2, 1, (2, 3, 40))  # variables, rows, visitors
    visitors = build_statistics_from_rows(
        Observations(variables[0].ravel(), denominators=variables[1].ravel()), [0] * 120, (1, 1)
    )
    covariances = np.array([np.cov(variables[:, row], ddof=0) for row in range(3)])
    means = variables.mean(2)
    rows = Observations(means[0], np.full(3, 40.0), denominators=means[1], covariances=covariances)
    expected = visitors.compute_cumulant([1.0, -0.7], 2)
    assert build_statistics_from_rows(rows, [0] * 3, (1, 1)).compute_cumulant(
        [1.0, -0.7], 2
    ) == pytest.approx(expected)


def test_a_batch_gives_the_result_of_each_test():
    traffic = Traffic((0.05, 0.06, 0.07), "Thompson", day_count=9, log_spreads=(0.5, 1.0, 1.5))
    batch, timeline = simulate_tests(traffic, 3), Timeline.from_days(9, is_steady=False)
    expected = ArmComparison(batch, timeline, StoppingRule()).compute_intervals(1).decisive.low
    assert np.isfinite(expected[:, [0, 2]]).all()
    for run in range(3):
        single = batch._transform(lambda sums, run=run: sums[run])
        interval = ArmComparison(single, timeline, StoppingRule()).compute_intervals(1).decisive
        assert interval.low == pytest.approx(expected[run], nan_ok=True)


CELL_SHAPE = (3, 4)


@given(
    arrays(np.int64, CELL_SHAPE, elements=st.integers(0, 10**7)),
    arrays(np.float64, CELL_SHAPE, elements=st.floats(0, 1)),
    st.booleans(),
)
def test_any_cells_give_consistent_lifts_and_decisions(visitors, rates, planned):
    visitors[0] += 1
    comparison = compare_rates(visitors, np.rint(visitors * rates), planned=planned)
    from_first, from_second = comparison.compute_lifts(0), comparison.compute_lifts(1)
    assert from_first.value - from_first.value[1] == pytest.approx(from_second.value, abs=1e-9)
    assert from_first.variance[1] == pytest.approx(from_second.variance[0], rel=1e-4, abs=1e-12)

    intervals = comparison.compute_intervals(0)
    assert not (intervals.decisive.low > intervals.sampling.low).any()
    assert not (np.abs([intervals.decisive.low, intervals.decisive.high]) > 1).any()
    ranking, result = rank_arms(comparison), compare_with_control(comparison, min_lift=0.02)
    assert ranking.is_winner.sum() <= 1
    assert not (ranking.is_winner & ranking.is_beaten).any()
    assert not (result.can_ship & result.is_rejected).any()
