"""Totals and summaries in the layouts that people export."""

import numpy as np
import pytest

import bandits
from bandits import InputError
from support.exports import (
    EXPORTS,
    HEADER,
    VISITOR_TOTALS,
    VISITORS,
    get_arm_totals,
    get_date,
    get_question,
    list_readings,
    read_rows,
)

PAIR_TOTALS = {"A": (90, 3000), "B": (150, 3100)}


@pytest.mark.parametrize("cell", ["#DIV/0!", "", "about 9"])
def test_one_bad_cell_does_not_turn_a_few_totals_into_events(cell):
    for rows in ([], [["C", "1,000", 9]]):
        with pytest.raises(InputError, match="Line 2, column 2"):
            read_rows([["Page", "Visitors", "Clicks"], ["A", cell, 3], ["B", "5,000", 7], *rows])


def test_other_forms_of_totals():
    pair = {"A": (90, 3000), "B": (150, 3000)}
    assert get_arm_totals(read_rows(",A,B\nVisitors,3000,3000\nConversions,90,150\n")) == pair
    assert get_arm_totals(read_rows("variant,converted,not converted\nA,90,2910\nB,150,2850\n")) == pair
    rates = "variant,visitors,conversion (%)\nA,3000,3\nB,3000,5\n"
    assert list_readings(rates) == [pair]
    with pytest.raises(InputError, match="amounts need a row for each visitor"):
        read_rows("variant,visitors,revenue\nA,3000,1200\nB,3000,1400\n")


@pytest.mark.parametrize(
    "text",
    [
        "group,0,1\nA,2910,90\nB,2950,150\n",
        "converted,A,B\n0,2910,2950\n1,90,150\n",
        ",A,B\nConverted,90,150\nNot converted,2910,2950\n",
        "group,0.0,1.0\nA,2910,90\nB,2950,150\n",
        "arm,metric,value\nA,visitors,3000\nA,orders,90\nB,orders,150\nB,visitors,3100\nTotal,,6340\n",
        "group,True,False\nA,90,2910\nB,150,2950\n",
        "group,user_id,converted\nA,3000,90\nB,3100,150\n",
        "group,user_id,converted\nA,3000,0.03\nB,3100,0.048387\n",
        "| arm | visitors | clicks |\n|---|--:|--:|\n| A | 3,000 | 90 |\n| B | 3,100 | 150 |\n",
        " arm | n | clicks\n-----+---+---\n A | 3000 | 90\n B | 3100 | 150\n(2 rows)\n",
        "arm,metric,value\nA,visitors,3000\nA,orders,90\nB,orders,150\nB,visitors,3100\n",
    ],
)
def test_what_a_pivot_a_data_frame_or_a_database_prints_is_read_right_by_its_first_answer(text):
    assert list_readings(text)[0] == PAIR_TOTALS


def test_counts_of_each_outcome_are_one_period_however_large_the_lift():
    log = read_rows("group,converted,count\nA,0,9747\nB,0,9439\nB,1,908\nA,1,306\n")
    assert not log.periods.any() and bandits.analyse(log).verdict().startswith("B wins")


def test_a_table_is_transposed_only_if_it_holds_counts():
    counts = read_rows("converted,control,treatment\n0,2910,2950\n1,90,150\n")
    assert get_arm_totals(counts) == {"control": PAIR_TOTALS["A"], "treatment": PAIR_TOTALS["B"]}
    assert get_arm_totals(read_rows("converted,Gruppe\n0,A\n1,B\n1,A\n")) == {"A": (1, 2), "B": (1, 1)}


def test_other_ways_to_mark_a_conversion_have_an_answer_that_works():
    orders = [[user, arm, f"order-{user}" if converted else ""] for user, arm, converted in VISITORS]
    assert VISITOR_TOTALS in list_readings([[*HEADER[:2], "order"], *orders])
    coded = [[arm, 1 + (index % 30 == 0)] for index, (_, arm, _) in enumerate(VISITORS)]
    assert sum(conversions for conversions, _ in list_readings([HEADER[1:], *coded])[0].values()) == 20
    three = "arm,status,count\nA,paid,90\nA,left,910\nA,read,2000\nB,paid,150\nB,left,950\nB,read,2000\n"
    assert PAIR_TOTALS in list_readings(three)


def test_days_that_were_pasted_twice_are_asked_about():
    rows, expected, _ = EXPORTS["daily totals"]
    twice = [*rows, *rows[-2:]]
    deduplicated, duplicated = (read_rows(twice, **answer.options) for answer in get_question(twice).answers)
    assert get_arm_totals(deduplicated) == expected and duplicated.counts.sum() == sum(
        row[2] for row in twice[1:]
    )


def test_a_pivots_count_is_offered_beside_another_pair_of_counts():
    assert PAIR_TOTALS in list_readings("Seite,Käufe,Count of user_id,x\nA,90,3000,26\nB,150,3100,36\n")


def test_a_picked_reward_never_gives_way_to_another_column():
    text = "Seite,Käufe,Count of user_id,x,share\nA,90,3000,26,0.282\nB,150,3100,66,0.095\n"
    assert list_readings(text, reward_column="Käufe", arm_column="Seite") == [PAIR_TOTALS]


def test_a_row_that_may_count_all_visitors_is_asked_about():
    text = "Seite,Art,Wert\nA,Besucher,3000\nA,Käufe,90\nB,Besucher,3100\nB,Käufe,150\n"
    options = {"arm_column": "Seite", "reward_column": "Art", "success": "Käufe"}
    within, apart = (
        get_arm_totals(read_rows(text, **options | answer.options))
        for answer in get_question(text, **options).answers
    )
    assert within == PAIR_TOTALS and apart == {"A": (90, 3090), "B": (150, 3250)}
    assert get_arm_totals(read_rows(text.replace("Besucher", "kein Kauf"), **options)) == apart


def test_a_metric_that_is_missing_or_ragged_is_a_bad_row():
    text = "arm,metric,value\nA,visitors,3000\nA,clicks,90\nB,visitors,3100\nB,clicks,150\nC,visitors,"
    assert get_arm_totals(read_rows(f"{text}50", **get_question(f"{text}50").answers[0].options))["C"] == (
        0,
        50,
    )
    assert "Line 6: 4 cells" in str(get_question(f"{text}3,200\nC,clicks,2"))


def test_totals_without_exact_counts_are_not_taken_for_two_events():
    with pytest.raises(InputError, match=r"found '12\.4K'"):
        read_rows("variant,visitors,conversions\nA,12.4K,390\nB,12.3K,450\n")
    with pytest.raises(InputError, match="amounts need a row for each visitor"):
        read_rows("group,user_id,revenue\nA,3000,12000.5\nB,3100,14000.5\n")
    with pytest.raises(InputError, match="Each arm has a single value"):
        bandits.analyse(read_rows("group,converted\nA,0.03\nB,0.05\n"))


@pytest.mark.parametrize(
    ("row", "totals"),
    [("C,6100,240", (240, 6100)), ("Average,3050,120", (120, 3050)), ("Snitt,3050,120", (120, 3050))],
)
def test_a_row_that_could_be_an_arm_or_a_summary_is_asked_about(row, totals):
    readings = list_readings(f"variant,visitors,conversions\nA,3000,90\nB,3100,150\n{row}\n")
    assert sorted(readings, key=len) == [PAIR_TOTALS, PAIR_TOTALS | {row.split(",")[0]: totals}]


def test_an_arm_that_starts_like_a_comment_is_kept_and_an_empty_one_is_listed():
    log = read_rows("variant,visitors,conversions\nA,3000,90\n# 1 seller,3100,150\nC,0,0\n# a comment\n")
    assert get_arm_totals(log) == {"A": (90, 3000), "# 1 seller": (150, 3100)}
    assert log.empty_arms == ("C",) and "'C' has no visitors" in log.notes[-1]


def test_a_transposed_table_is_read_by_its_names_or_asked_about():
    assert list_readings("Metric,A,B\nVisitors,3000,3100\nOrders,90,150\n") == [PAIR_TOTALS]
    assert list_readings("B,A,Metric\n3100,3000,Visitors\n150,90,Orders\n") == [PAIR_TOTALS]
    assert list_readings("Kennzahl,A,B\nBesucher,3000,3100\nKäufe,90,150\n")[0] == PAIR_TOTALS


def test_counts_of_outcomes_are_found_under_misleading_names():
    text = "Page,Action,Rate\nA,Click,90\nA,No-click,2910\nB,Click,150\nB,No-click,2950\n"
    assert list_readings(text)[0] == PAIR_TOTALS


def test_summaries_and_sums_give_what_their_events_give():
    rng = np.random.default_rng(0)
    amounts = {"A": rng.exponential(3, 400).round(2), "B": rng.exponential(4, 500).round(2)}
    events = read_rows(
        [["arm", "revenue"], *([arm, value] for arm, values in amounts.items() for value in values)]
    )
    summaries = {arm: (len(values), values.mean(), values.std(ddof=1)) for arm, values in amounts.items()}
    sums = [[arm, len(values), values.sum(), values @ values] for arm, values in amounts.items()]
    for log in [
        bandits.Log.from_summaries(summaries),
        read_rows([["arm", "n", "mean", "sd"], *([arm, *cells] for arm, cells in summaries.items())]),
        read_rows([["arm", "count", "sum", "sum_of_squares"], *sums]),
    ]:
        assert log.counts.tolist() == [400, 500]
        assert [*log.rates, log.spread] == pytest.approx([*events.rates, events.spread])
        with pytest.raises(InputError, match="only summaries"):
            log.require_events("replay")
    with pytest.raises(InputError, match="sum of squares of at least"):
        read_rows("arm,count,sum,sum_of_squares\nA,100,500,20\nB,100,50,90\n")


def build_ramp_totals(visitors_by_day):
    rows = [
        [get_date(day), arm, count, count // 20]
        for day, pair in enumerate(visitors_by_day)
        for arm, count in zip("AB", pair, strict=True)
    ]
    return [["date", "arm", "visitors", "conversions"], *rows]


def test_what_a_date_means_is_asked_only_if_the_split_changed():
    assert read_rows(build_ramp_totals([(900, 100)] * 20)).events == 20_000
    rows = build_ramp_totals([(500, 500)] * 5 + [(900, 100)] * 15)
    assert [answer.options.get("dated_by") for answer in get_question(rows).answers][:2] == [
        "exposure",
        "conversion",
    ]
    assert read_rows(rows, dated_by="exposure").events == 20_000
    log = read_rows(rows, dated_by="conversion", conversion_window=7)
    assert (np.unique(log.time) - log.time.min()).tolist() == [*range(5), *range(12, 20)]


def test_a_split_that_changes_daily_leaves_no_day_under_conversion_dates():
    rows = build_ramp_totals([(5000 - 400 * day, 1000 + 400 * day) for day in range(8)])
    with pytest.raises(InputError, match="Export totals by the date of each visitor's first exposure"):
        read_rows(rows, dated_by="conversion", conversion_window=7)


@pytest.mark.parametrize("options", [{}, {"mean_column": "mean"}])
@pytest.mark.parametrize("name", ["se", "std_error", "stderr", "variance"])
def test_a_standard_error_or_variance_is_the_sd_only_if_stated(name, options):
    text = f"variant,n,mean,{name}\nA,3000,3.1,0.31\nB,3010,3.3,0.33\n"
    with pytest.raises(InputError, match=f"'{name}' is named like .* need the standard deviation"):
        read_rows(text, **options)
    assert read_rows(text, sd_column=name, **options).rates == pytest.approx([3.1, 3.3])
