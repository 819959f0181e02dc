"""Several metrics, ratios, covariates and caps."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tea_tasting

from bandits import InputError, Log, analyse, read_log
from bandits.logs import Direction, MetricRole, MetricValues, parse_metric
from bandits.views.charts import RowChart
from support.abtests import get_column

VISITOR_COUNT = 4000
LATENCY = "latency:direction=lower,margin={}"


@pytest.fixture(scope="module")
def visitors():
    rng = np.random.default_rng(0)
    variant = np.arange(VISITOR_COUNT) % 2
    before, pageviews = rng.gamma(4, 10, VISITOR_COUNT), 1 + rng.poisson(rng.gamma(2, 4, VISITOR_COUNT))
    return pd.DataFrame(
        {
            "variant": variant,
            "before": before,
            "revenue": (0.8 * before + rng.gamma(2, 6, VISITOR_COUNT)) * (1 + 0.1 * variant),
            "latency": rng.gamma(10, 25, VISITOR_COUNT) * (1 + 0.07 * variant),
            "pageviews": pageviews,
            "clicks": rng.binomial(pageviews, rng.beta(1, 5, VISITOR_COUNT)),
            "converted": rng.binomial(1, before / before.max()),
        }
    )


def build_log(frame, *specs, guardrails=(), **fields):
    roles = [MetricRole.PRIMARY, *[MetricRole.SECONDARY] * (len(specs) - 1)]
    roles += [MetricRole.GUARDRAIL] * len(guardrails)
    metrics = []
    for spec, role in zip([*specs, *guardrails], roles, strict=True):
        metric = parse_metric(spec, role)
        columns = [
            None if name is None else frame[name].to_numpy(float)
            for name in (metric.column, metric.denominator, metric.covariate)
        ]
        metrics.append(
            MetricValues(replace(metric, direction=metric.direction or Direction.HIGHER), *columns)
        )
    arms, weights = frame["variant"].to_numpy(np.intp), np.ones(len(frame))
    return Log.from_arrays(
        ["control", "new"], arms, metrics[0].values, weights, metrics=tuple(metrics), **fields
    )


@pytest.mark.parametrize(
    ("spec", "reference"),
    [
        ("revenue", tea_tasting.Mean("revenue")),
        ("revenue:covariate=before", tea_tasting.Mean("revenue", "before")),
        ("converted:covariate=before", tea_tasting.Mean("converted", "before")),
        ("clicks/pageviews", tea_tasting.RatioOfMeans("clicks", "pageviews")),
        ("revenue/pageviews:covariate=before", tea_tasting.RatioOfMeans("revenue", "pageviews", "before")),
    ],
)
def test_one_planned_look_agrees_with_tea_tasting(visitors, spec, reference):
    expected = tea_tasting.Experiment(metric=reference).analyze(visitors)["metric"]
    control_row, row = analyse(build_log(visitors, spec), planned=True).rows()
    assert (control_row["mean"], row["mean"]) == pytest.approx((expected.control, expected.treatment))
    assert (row["lift_low"], row["lift_high"], row["p_value"]) == pytest.approx(
        (expected.effect_size_ci_lower, expected.effect_size_ci_upper, expected.pvalue), rel=1e-5
    )
    assert (row["relative_lift"], row["relative_low"], row["relative_high"]) == pytest.approx(
        (expected.rel_effect_size, expected.rel_effect_size_ci_lower, expected.rel_effect_size_ci_upper)
    )


@pytest.mark.parametrize(
    ("margin", "ship", "opening"),
    [
        ("2%", "no", "Do not ship new: the guardrail latency is worse"),
        ("7%", "wait", "Wait on new: the guardrail latency"),
        ("15%", "yes", "Ship new: revenue is better"),
    ],
)
def test_a_guardrail_decides_shipping(visitors, margin, ship, opening):
    result = analyse(build_log(visitors, "revenue", guardrails=[LATENCY.format(margin)]))
    assert get_column(result, "metric") == ["revenue", "revenue", "latency", "latency"]
    assert get_column(result, "vs_control") == [None, "better", None, "worse"]
    assert get_column(result, "ship") == [None, ship, None, ship]
    assert result.verdict().startswith(opening)
    assert result.next_shares[1] == pytest.approx(0.05 if ship == "no" else 0.95, abs=1e-3)


def test_the_chart_has_a_row_for_each_metric_with_its_margin(visitors):
    result = analyse(build_log(visitors, "revenue", "clicks/pageviews", guardrails=[LATENCY.format("2%")]))
    (chart,) = [node for node in result.report().parts if isinstance(node, RowChart)]
    assert [row.label for row in chart.rows] == ["revenue", "clicks/pageviews", "latency"]
    assert [[mark.value for mark in row.marks] for row in chart.rows] == [[], [], [2]]
    assert "Guardrail&#x27;s margin" in result.to_html()
    assert [row.low / 100 for row in chart.rows] == pytest.approx(get_column(result, "relative_low")[1::2])


def test_only_secondary_metrics_share_alpha(visitors):
    def get_upper_bounds(*specs, **options):
        return get_column(analyse(build_log(visitors, *specs), **options), "lift_high")[1::2]

    primary, secondary, _ = get_upper_bounds("revenue", "latency", "clicks")
    assert [primary] == pytest.approx(get_upper_bounds("revenue"))
    assert [secondary] == pytest.approx(get_upper_bounds("latency", alpha=0.025))


def test_a_covariate_reports_the_visitors_that_it_saved(visitors):
    unadjusted, adjusted = (
        analyse(build_log(visitors, spec)) for spec in ("revenue", "revenue:covariate=before")
    )
    variance_ratio = (unadjusted.rows()[1]["lift_se"] / adjusted.rows()[1]["lift_se"]) ** 2
    assert variance_ratio > 2
    assert (
        f"saved about {round(VISITOR_COUNT * (variance_ratio - 1), -3):,.0f} visitors" in adjusted.verdict()
    )


def test_a_covariate_that_the_arms_affect_is_refused(visitors):
    with pytest.raises(InputError, match="covariate 'latency' of 'revenue' differs between the arms"):
        analyse(build_log(visitors, "revenue:covariate=latency"))


def test_a_constant_covariate_changes_nothing(visitors):
    adjusted = analyse(build_log(visitors.assign(before=7.3), "revenue:covariate=before")).rows()[1]
    assert adjusted == pytest.approx(analyse(build_log(visitors, "revenue")).rows()[1])


def test_a_cap_is_one_quantile_of_the_amounts_that_are_not_zero(visitors):
    frame = visitors.assign(revenue=visitors["revenue"].where(visitors.index % 5 > 0, 0))
    frame.loc[2, "revenue"] = 1e6
    uncapped, capped = (analyse(build_log(frame, spec)) for spec in ("revenue", "revenue:cap=99%"))
    assert uncapped.winner is None
    assert "rests on a few visitors: 1 visitor" in uncapped.verdict()
    cap = frame["revenue"][frame["revenue"] > 0].quantile(0.99)
    assert capped.means == pytest.approx(frame["revenue"].clip(upper=cap).groupby(frame["variant"]).mean())
    assert capped.winner == "new"


def test_a_ratio_is_compared_within_periods():
    rng, row_count = np.random.default_rng(1), 40_000
    days = np.sort(rng.integers(0, 14, row_count))
    is_late = days >= 7
    pageviews = 1 + rng.poisson(np.where(is_late, 9, 3))
    frame = pd.DataFrame(
        {
            "variant": rng.binomial(1, np.where(is_late, 0.5, 0.1)),
            "pageviews": pageviews,
            "clicks": rng.binomial(pageviews, np.where(is_late, 0.3, 0.1)),
        }
    )
    assert analyse(build_log(frame, "clicks/pageviews")).winner == "new"
    row = analyse(build_log(frame, "clicks/pageviews", time=days + 0.0, has_dates=True)).rows()[1]
    assert abs(row["lift"]) < 3 * row["lift_se"] < 0.01


def test_a_guardrail_in_totals_has_the_interval_that_it_has_as_the_primary_metric():
    totals = b"variant,visitors,conversions,refunds\nA,3000,90,30\nB,3000,150,120\n"
    guardrail = analyse(read_log(totals, metrics="conversions", guardrails="refunds:margin=10%")).rows()[-1]
    primary = analyse(read_log(totals, metrics="refunds:direction=lower")).rows()[-1]
    for column in ("lift_low", "lift_high", "chance_best"):
        assert guardrail[column] == pytest.approx(primary[column])
    assert (guardrail["vs_control"], guardrail["ship"]) == ("worse", "no")
