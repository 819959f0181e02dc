"""Several metrics, ratios, covariates and features."""

import numpy as np
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandits import InputError
from bandits.logs import Direction, Metric, MetricRole, parse_metric, read_features
from support.exports import get_question, read_rows

HEADER = ["user_id", "variant", "clicks", "pageviews", "before", "latency", "country"]
SESSIONS = [
    [
        user,
        "AB"[user % 2],
        (user + session) % 2,
        2 + user % 5,
        user % 7,
        200 + user,
        ["DE", "FR", ""][user % 3],
    ]
    for user in range(120)
    for session in range(3)
]
FRACTIONS = st.integers(500, 999).map(lambda thousandths: thousandths / 1000)


@given(
    st.builds(
        Metric,
        column=st.sampled_from(["revenue", "time: total", "Umsatz (€)"]),
        denominator=st.none() | st.just("page views"),
        covariate=st.none() | st.just("before"),
        cap=st.none() | FRACTIONS,
        margin=st.none() | FRACTIONS,
        direction=st.none() | st.sampled_from(Direction),
        role=st.just(MetricRole.GUARDRAIL),
    )
)
def test_a_spec_is_read_back(metric):
    assert parse_metric(metric.to_spec(), metric.role) == metric


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "clicks/"}, "expected COLUMN or NUMERATOR/DENOMINATOR"),
        ({"metrics": "clicks:cap=150%"}, "cap must be at least 50% and below 100%; got 150%"),
        ({"metrics": "clicks:colour=red"}, "got 'colour=red'"),
        ({"metrics": "clicks:direction=up"}, "direction must be higher or lower"),
        ({"metrics": "clicks:margin=2%"}, "only a guardrail takes a margin"),
        ({"guardrails": "latency:margin=abc"}, "margin must be a percentage"),
        ({"metrics": "clicks/views"}, "No single column is called 'views'"),
        ({"metrics": "clicks:covariate=clicks"}, "uses one column twice"),
        ({"metrics": "clicks:covariate=country"}, "each visitor needs a covariate"),
        ({"features": "clicks"}, "'clicks' is the arm, its propensity or an outcome"),
    ],
)
def test_a_bad_metric_gets_a_message_that_names_it(options, message):
    with pytest.raises(InputError, match=message):
        read_rows([HEADER, *SESSIONS], **options)


def test_sessions_are_summed_for_each_visitor_and_a_covariate_is_taken_once():
    log = read_rows(
        [HEADER, *SESSIONS],
        metrics=["clicks/pageviews:covariate=before", "clicks"],
        guardrails="latency:margin=2%",
    )
    ratio, clicked, latency = log.metrics
    assert (ratio.values[:2].tolist(), ratio.denominator[:2].tolist()) == ([1, 2], [6, 9])
    assert ratio.covariate[:2].tolist() == [0, 1] and clicked.is_binary and log.events == 120
    assert latency.metric == Metric(
        "latency", margin=0.02, direction=Direction.LOWER, role=MetricRole.GUARDRAIL
    )


@pytest.mark.parametrize("options", [{}, {"user_column": "none"}, {"layout": "totals"}])
@pytest.mark.parametrize("first_column", [0, 1])
def test_page_views_are_never_independent_trials(options, first_column):
    rows = [row[first_column:4] for row in [HEADER, *SESSIONS[::3]]]
    log = read_rows(rows, reward_column="clicks", impressions_column="pageviews", **options)
    assert log.events == 120 and log.metrics[0].metric.name == "clicks/pageviews"


def test_a_denominator_of_zero_and_a_blank_covariate_are_named():
    with pytest.raises(InputError, match="arm 'A', whose denominator sums to 0"):
        read_rows("arm,clicks,pageviews\nA,0,0\nA,0,0\nB,1,3\nB,0,0\n", metrics="clicks/pageviews")
    rows = [HEADER, [999, "A", 0, 1, "", 200, "DE"], *SESSIONS]
    assert "Line 2, column 5 ('before')" in get_question(rows, metrics="clicks:covariate=before").text


def test_a_guardrail_with_no_plain_direction_is_asked_about():
    rows = [HEADER, *SESSIONS]
    answer = get_question(rows, guardrails="before:margin=1%").answers[0]
    metric = read_rows(rows, guardrails=["before:margin=1%", *answer.options["guardrails"]]).metrics[1].metric
    assert (metric.margin, metric.direction) == (0.01, Direction.LOWER)


def test_totals_take_further_rates_but_no_covariate():
    text = "arm,visitors,orders,refunds\nA,1000,90,10\nB,1000,150,40\n"
    log = read_rows(text, metrics="orders/visitors", guardrails="refunds")
    assert log.is_binary and log.metrics[1].is_binary
    assert log.sum_by_arm(log.metrics[1].values) == pytest.approx([10, 40])
    with pytest.raises(InputError, match="a covariate needs a row for each visitor"):
        read_rows(text, metrics="orders:covariate=refunds")


def test_features_are_numeric_or_categorical_with_blanks():
    features = read_rows([HEADER, *SESSIONS], features="before,country").features
    assert features["before"].levels is None and features["before"].values[:3].tolist() == [0, 1, 2]
    assert features["country"].levels == ("DE", "FR")
    np.testing.assert_equal(features["country"].values[:3], [0, 1, np.nan])
    (age,) = read_features(polars.DataFrame({"age": [30, None]}), ["age"]).values()
    np.testing.assert_equal(age.values, [30, np.nan])
