"""Quick, seeded versions of the error rates in benchmarks/bench_error_rates.py."""

import pytest

from bandits.stats.stopping import StoppingRule
from support.daily_looks import Traffic, measure_claims
from support.messy_files import LATE, RETURNING, TAILS, run_event_test, run_totals_test

EQUAL_ARMS = {
    "trend": Traffic(trend=0.4),
    "ramp with a trend": Traffic(split="ramped", trend=0.4),
    "Thompson with a trend": Traffic(split="Thompson", trend=0.4),
    "daily variation": Traffic(day_spread=0.2, daily_visitors=5000),
    "skew on a small arm": Traffic(split="90 to 10", log_spreads=(1.5, 1.5)),
    "unequal tails": Traffic(log_spreads=(0.5, 2.0)),
    "unequal tails under a ramp": Traffic(split="ramped", trend=0.4, log_spreads=(0.5, 2.0)),
    "skewed and dear": Traffic((0.05, 0.0025), log_spreads=(1.5, 1.5), order_values=(1, 20)),
    "cheap against dear": Traffic((0.05, 0.001), log_spreads=(0.1, 0.1), order_values=(1, 50)),
}


@pytest.mark.parametrize("condition", EQUAL_ARMS)
def test_equal_arms_rarely_give_a_winner(condition):
    assert measure_claims(EQUAL_ARMS[condition], 300).beaten <= 0.05


def test_the_textbook_interval_fails_under_daily_looks():
    assert measure_claims(Traffic(), 200, StoppingRule(planned=True)).winner > 0.15


def test_one_planned_look_rarely_calls_one_of_five_equal_arms_beaten():
    claims = measure_claims(Traffic((0.03,) * 5, day_count=7), 4000, StoppingRule(planned=True), looks=[7])
    assert 0.01 < claims.beaten <= 0.05


def test_a_horizon_gains_power_and_the_daily_guards_cost_little():
    traffic = Traffic((0.03, 0.033), daily_visitors=2470)  # 1.3 times the fixed sample for 80% power
    rule = StoppingRule(horizon=2 * 28 * 2470)
    unguarded = measure_claims(traffic, 1000, rule, use_days=False).ship
    assert unguarded == pytest.approx(0.8, abs=0.04)
    assert measure_claims(traffic, 1000, rule).ship > unguarded - 0.05
    assert measure_claims(traffic, 1000).ship < 0.65


@pytest.mark.parametrize("condition", [LATE, RETURNING, TAILS])
def test_a_messy_export_of_events_ships_a_real_lift_only(condition):
    options = {"day_count": 8, "daily_visitors": 700}
    assert not run_event_test([condition], seed=0, **options).beaten
    assert run_event_test([condition], seed=0, lift=4.0, **options).ship


def test_totals_with_late_conversions_ship_a_real_lift_only():
    assert not run_totals_test([LATE], seed=0, day_count=14).beaten
    assert run_totals_test([LATE], seed=0, day_count=14, lift=0.6).ship
