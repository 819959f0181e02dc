"""The comparison of an even split with Thompson sampling, and the advice that follows from it."""

import re

import numpy as np
import pytest
from scipy import stats

import bandits
from bandits.planner import Plan, advise, compare, stream
from bandits.planner.totals import OrderModel, Totals

RUN_COUNT = 4000


def is_near(share, probability):
    """Whether a share of the runs is within 3.3 standard errors of a probability: 999 times in 1,000."""
    return abs(share.fraction - probability) < 3.3 * (probability * (1 - probability) / share.runs) ** 0.5


@pytest.mark.parametrize(
    ("rates", "visitors"), [((0.03, 0.033), 10_000), ((0.5, 0.48), 1000), ((0.1, 0.09, 0.11), 3000)]
)
def test_the_even_split_has_the_textbook_power(rates, visitors):
    plan = Plan(rates, visitors, 5, runs=RUN_COUNT)
    a, b, visitors_per_arm = rates[0], rates[-1], 5 * visitors / len(rates)
    z = abs(b - a) / np.sqrt((a * (1 - a) + b * (1 - b)) / visitors_per_arm)
    even = compare(plan).even
    assert plan.textbook_power == pytest.approx(stats.norm.cdf(z - 1.959964))
    assert is_near(even.naive.power, plan.textbook_power)
    assert is_near(even.naive.coverage, 0.95)
    assert abs(even.naive.bias.mean) < 3.3 * even.naive.bias.se
    assert even.lost_during.mean == pytest.approx(
        visitors_per_arm * sum(max(rates) - rate for rate in rates), rel=1e-3
    )
    if len(rates) == 2:
        assert is_near(even.chose_best, stats.norm.cdf(z))


def test_the_textbook_length_is_the_first_with_80_percent_power():
    days = Plan("3%, 3.3%", 4000, 1).textbook_days
    assert (
        Plan("3%, 3.3%", 4000, days - 1).textbook_power < 0.8 <= Plan("3%, 3.3%", 4000, days).textbook_power
    )


@pytest.mark.parametrize(
    ("rates", "batch", "days"), [((0.3, 0.4, 0.35), 50, 10), ((0.02, 0.04), 40, 12), ((0.5, 0.7), 1, 100)]
)
def test_batches_agree_with_the_engine_pull_by_pull(rates, batch, days):
    planned = compare(Plan(rates, batch, days, floor=0, runs=2000)).thompson
    experiment = bandits.Experiment(rates, ["thompson"], batch * days, 2000, delay=f"batch:{batch}")
    engine = bandits.run(experiment)
    engine_regret = engine.regret(0)
    assert abs(planned.lost.mean - engine_regret.mean) < 3.3 * np.hypot(planned.lost.se, engine_regret.se)
    assert stats.ks_2samp(planned.visitors[:, 1], engine[0].record.last_pulls[:, 1]).pvalue > 0.001


@pytest.mark.parametrize("rates", ["3%, 3%", "3%, 3.1%", "3%, 2.9%, 3.3%"])
@pytest.mark.parametrize("trend", [0, 0.2])
def test_the_weighted_interval_holds_the_truth(rates, trend):
    result = compare(Plan(rates, 33_334, 30, trend=trend, runs=2500))
    assert is_near(result.weighted.coverage, 0.95)
    assert is_near(result.even.naive.coverage, 0.95)


def test_a_trend_and_no_floor_ruin_the_naive_interval():
    result = compare(Plan("3%, 3%", 33_334, 30, trend=0.2, floor=0))
    assert result.thompson.naive.coverage.fraction < 0.03


def test_only_a_wrong_winner_loses_after_the_test():
    result = compare(Plan("3%, 3.3%", 500, 4, days_after=100))
    for strategy in (result.even, result.thompson):
        assert strategy.lost_after.mean == pytest.approx(
            (1 - strategy.chose_best.fraction) * 0.003 * 500 * 100
        )
        assert strategy.lost.mean == pytest.approx(strategy.lost_by_day.mean[-1] + strategy.lost_after.mean)


def test_tied_winners_are_picked_at_random():
    assert is_near(compare(Plan([1e-9, 0], 100, 1)).even.chose_best, 0.5)


def test_a_run_does_not_depend_on_the_other_runs_or_on_streaming():
    few = compare(Plan("3 4 5", 77, 5, update_hours=7, runs=10))
    *partial, many = stream(Plan("3 4 5", 77, 5, update_hours=7, runs=50), every=-1)
    assert len(partial) == 17 and all(0 < result.progress < 1 for result in partial)
    assert np.array_equal(few.thompson.visitors, many.thompson.visitors[:10])
    assert few.weighted.values == pytest.approx(many.weighted.values[:10], rel=1e-12)
    assert (many.even.visitors.sum(1) == 385).all() and (many.thompson.visitors.sum(1) == 385).all()


@pytest.mark.parametrize(
    ("plan", "choice", "expected_text"),
    [
        (Plan("3%, 3%", 4000, 14), "plain", "nothing to save"),
        (Plan("3%, 6%", 4000, 7, update_hours=168), "plain", "before the bandit's first update"),
        (Plan("3%, 6%", 4000, 7, floor=0.5), "plain", "take up all the visitors"),
        (Plan("3%, 3.01%", 500, 7, 365), "plain", "too close to call"),
        (Plan("3%, 3.1%", 33_334, 30, 3650, trend=0.4), "plain", "more conversions"),
        (Plan("90%, 92%", 300, 14), "plain", "saves only"),
        (Plan("3%, 3.3%", 4000, 28, 90), "depends", "must show that B beats A"),
        (Plan("3%, 6%", 4000, 14), "bandit", "Use the bandit."),
    ],
)
def test_the_advice_gives_its_reason(plan, choice, expected_text):
    advice = advise(compare(plan))
    assert advice.choice == choice and expected_text in advice.text


def test_intervals_that_mislead_get_a_warning():
    def get_warnings(*arguments, **options):
        return " ".join(advise(compare(Plan(*arguments, **options))).warnings)

    assert get_warnings("3%, 3.3%", 4000, 28) == ""
    assert "too little data" in get_warnings("0.1%, 0.5%", 20, 7)
    assert "raise the minimum share" in get_warnings("3%, 4%", 20, 14)


def test_revenue_has_the_textbooks_power_and_a_log_normals_skew():
    plan = Plan("3%, 3%", 4000, 60, order_values="50 56", runs=4000)
    lift, rng = compare(plan).even.naive, np.random.default_rng(0)
    assert plan.lift == pytest.approx(0.18) and lift.power.fraction == pytest.approx(
        plan.textbook_power, abs=0.03
    )
    assert lift.coverage.fraction == pytest.approx(0.95, abs=0.012)
    orders, model = 56 * rng.lognormal(-0.5, 1, 4_000_000), OrderModel(plan)

    def sum_orders(order_count, power):
        counts = np.full((plan.runs, 2), float(order_count))
        large_orders = model.draw_large_orders(rng.random(counts.shape), counts)
        return model.sum_powers(Totals(counts, counts, large_orders), power)[:, 1]

    assert [sum_orders(1000, power).mean() / 1000 for power in (1, 2)] == pytest.approx(
        [orders.mean(), (orders**2).mean()], rel=0.02
    )
    assert stats.skew(sum_orders(30, 1)) == pytest.approx(stats.lognorm(1).stats("s") / 30**0.5, abs=0.2)


def test_the_saving_as_a_share_counts_only_the_test():
    result = compare(Plan("3%, 3.3%, 3.6%", 300, 7, days_after=3000))
    saved_during = result.even.lost_during.mean - result.thompson.lost_during.mean
    assert result.saved.mean > 20 * saved_during > 0
    (share,) = re.findall(r"([\d.]+)% of the test's total", advise(result).text)
    assert float(share) == pytest.approx(100 * saved_during / (2100 * 0.033), abs=0.06)
