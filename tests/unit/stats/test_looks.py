import numpy as np
import pytest

from bandits.stats.comparison import ArmComparison
from bandits.stats.decisions import compare_with_control
from bandits.stats.looks import detect_lifts
from bandits.stats.stopping import StoppingRule
from bandits.stats.sufficient import SufficientStatistics
from bandits.stats.timeline import Timeline


@pytest.mark.parametrize("is_steady", [True, False])
@pytest.mark.parametrize(("rates", "sign"), [([0.05, 0.07], 1), ([0.07, 0.05, 0.06], -1)])
def test_screening_the_looks_equals_applying_the_rule_at_each(rates, sign, is_steady):
    rng, run_count, day_count = np.random.default_rng(0), 300, 12
    shape = (run_count, day_count, len(rates))
    visitors = np.full(shape, 250) if is_steady else rng.integers(100, 400, shape)
    statistics = SufficientStatistics.from_rates(visitors * 1.0, rng.binomial(visitors, rates) * 1.0)
    timeline = Timeline.from_days(day_count, is_steady=is_steady)
    rule = StoppingRule(horizon=250 * day_count * len(rates))
    expected = np.zeros(run_count, bool)
    for days in map(slice, range(1, day_count + 1)):
        comparison = ArmComparison(statistics.select_strata(days), timeline.select_strata(days), rule)
        expected |= compare_with_control(comparison, sign=sign).can_ship[:, 1]
    assert 0.3 < expected.mean() < 0.9
    assert np.array_equal(detect_lifts(statistics, timeline, rule, arm=1, sign=sign), expected)
