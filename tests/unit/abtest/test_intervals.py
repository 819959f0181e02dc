"""The numbers of an analysis, against reference values and SciPy."""

import numpy as np
import pytest
from scipy import stats

from bandits import InputError, Log, analyse
from support.abtests import analyse_totals, read_daily_totals

COLUMNS = (
    "arm,events,total,mean,lift,lift_se,lift_low,lift_high,chance_best,next_share,decision,"
    "metric,relative_lift,relative_low,relative_high,vs_control,ship"
)


def compute_z(row):
    return (row["lift_high"] - row["lift"]) / row["lift_se"]


@pytest.mark.parametrize(
    ("control", "variant", "lift", "standard_error", "z", "decision"),
    [
        ((90, 3000), (150, 3000), 0.02, 0.005053, 3.281, "winner"),
        ((1163, 39603), (723, 16836), 0.013577, 0.001778, 3.057, "winner"),
        ((568, 5604), (636, 5601), 0.012195, 0.005850, 3.037, "open"),
    ],
)
def test_reference_values(control, variant, lift, standard_error, z, decision):
    control_row, row = analyse_totals(control, variant).rows()
    assert ",".join(row) == COLUMNS
    assert (control_row["lift"], control_row["ship"]) == (None, None)
    assert (row["lift"], row["lift_se"]) == pytest.approx((lift, standard_error), abs=1e-6)
    assert compute_z(row) == pytest.approx(z, abs=1e-3)
    assert (row["decision"], row["total"], row["events"]) == (decision, *variant)


def test_probabilities_of_being_best_and_the_next_split():
    result = analyse_totals((30, 1000), (38, 1000), (25, 1000))
    assert result.chance_best == pytest.approx([0.15477, 0.81201, 0.03322], abs=2e-5)
    assert result.next_shares == pytest.approx(0.05 + 0.85 * result.chance_best)
    assert analyse_totals((0, 10), (1, 10)).chance_best == pytest.approx([0.2381, 0.7619], abs=1e-4)


def test_a_planned_look_at_amounts_is_welchs_test():
    rng = np.random.default_rng(0)
    control, variant = 1e7 + rng.normal(0, 1, 15), 1e7 + rng.normal(1, 3, 40)
    row = analyse(Log.from_events(["A"] * 15 + ["B"] * 40, [*control, *variant]), planned=True).rows()[1]
    welch = stats.ttest_ind(variant, control, equal_var=False)
    expected = (welch.pvalue, *welch.confidence_interval())
    assert (row["p_value"], row["lift_low"], row["lift_high"]) == pytest.approx(expected)


def test_a_planned_look_at_summaries_is_welchs_test():
    log = Log.from_summaries({"A": (5000, 3.1, 14.2), "B": (5000, 4.05, 16.1)})
    row = analyse(log, planned=True).rows()[1]
    welch = stats.ttest_ind_from_stats(4.05, 16.1, 5000, 3.1, 14.2, 5000, equal_var=False)
    assert (row["lift"], row["lift_se"], row["p_value"]) == pytest.approx(
        (0.95, 0.303595, welch.pvalue), 1e-5
    )


def test_a_planned_look_at_rates_is_walds_test():
    row = analyse_totals((568, 5604), (636, 5601), planned=True).rows()[1]
    control, variant = 568 / 5604, 636 / 5601
    z = (variant - control) / np.sqrt(control * (1 - control) / 5604 + variant * (1 - variant) / 5601)
    assert row["p_value"] == pytest.approx(2 * stats.norm.sf(z))
    assert row["decision"] == "winner"


def test_alpha_and_the_horizon_set_the_width():
    totals = (568, 5604), (636, 5601)
    assert compute_z(analyse_totals(*totals, planned=True, alpha="10%").rows()[1]) == pytest.approx(1.644854)
    assert compute_z(analyse_totals(*totals, horizon=11_205).rows()[1]) == pytest.approx(2.4324, abs=1e-4)
    halfway = analyse_totals(*totals, horizon="22,410")
    assert compute_z(halfway.rows()[1]) == pytest.approx(3.4399, abs=1e-4)
    assert "11,205 of its 22,410 planned visitors (50%)" in halfway.verdict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 5}, "alpha must be from .*got 5"),
        ({"alpha": "small"}, "alpha must be a number"),
        ({"min_lift": "2"}, "min_lift must be from .*got '2'"),
        ({"horizon": 0}, "horizon must be at least 1"),
        ({"horizon": 100, "planned": True}, "horizon=100 allows many looks"),
        ({"split": "1 2 3"}, "split needs 2 shares, for 'A' and 'B'; got 3"),
        ({"control": "beta"}, "control='beta' names no arm"),
    ],
)
def test_invalid_options_are_named(options, message):
    with pytest.raises(InputError, match=message) as error:
        analyse_totals((1, 9), (1, 9), **options)
    assert error.value.field == next(iter(options))


@pytest.mark.parametrize("planned", [False, True])
def test_a_huge_gap_is_decided_within_100_points(planned):
    assert analyse_totals((140, 61_000), (655, 720), planned=planned).winner == "B"
    row = analyse_totals((0, 30), (30, 30), planned=planned).rows()[1]
    assert 0 < row["lift_low"] < row["lift_high"] == 1


@pytest.mark.parametrize("planned", [False, True])
@pytest.mark.parametrize(
    "totals", [((0, 10), (9, 10)), ((0, 500), (0, 500)), ((5000, 10**5), (0, 100)), ((99, 99), (99, 99))]
)
def test_too_few_outcomes_decide_nothing(totals, planned):
    result = analyse_totals(*totals, planned=planned)
    assert result.decisions == ["open", "open"]
    assert result.rows()[1]["lift_low"] is None
    assert "too few" in result.verdict()


def test_the_daily_chart_ends_at_the_reported_interval():
    result = analyse(
        read_daily_totals([(0, "A", 9000, 180), (0, "B", 1000, 25), (1, "A", 5000, 400), (1, "B", 5000, 390)])
    )
    control_row, row = result.rows()
    assert row["lift"] == pytest.approx((900 * 0.005 - 2500 * 0.002) / 3400)
    assert row["mean"] - control_row["mean"] == pytest.approx(row["lift"])
    assert result.mismatch is None
    assert result.daily.lifts[:, 0] == pytest.approx([0.005, row["lift"]])
    assert result.daily.high[-1, 0] == pytest.approx(row["lift_high"])


def test_propensities_undo_a_logger_that_favours_an_audience():
    rng, row_count = np.random.default_rng(0), 40_000
    is_keen = rng.random(row_count) < 0.5
    is_b = rng.random(row_count) < np.where(is_keen, 0.8, 0.2)
    propensities = np.where(is_b == is_keen, 0.8, 0.2)
    rewards = rng.binomial(1, np.where(is_keen, 0.2, 0.05))
    result = analyse(Log.from_events(np.where(is_b, "B", "A"), rewards, propensities))
    assert np.ptp(result.log.rates) > 0.08
    assert result.winner is None
    assert result.means == pytest.approx([0.125] * 2, abs=0.012)

    other_means = np.array(
        [(rewards[own].sum() - rewards * own) / (own.sum() - own) for own in (~is_b, is_b)]
    )
    for value, target in ((result.off_policy.arms["B"], [0, 1]), (result.off_policy.even_split, [0.5, 0.5])):
        weights = np.take(target, is_b.astype(int)) / propensities
        ips = weights * rewards
        robust = target @ other_means + weights * (rewards - np.where(is_b, other_means[1], other_means[0]))
        assert (value.ips, value.ips_se) == pytest.approx((ips.mean(), stats.sem(ips)))
        assert value.snips == pytest.approx(ips.sum() / weights.sum())
        assert (value.doubly_robust, value.doubly_robust_se) == pytest.approx(
            (robust.mean(), stats.sem(robust))
        )
        assert value.effective_sample == pytest.approx(weights.sum() ** 2 / (weights @ weights))
