"""A visitor counts once, for the arm that they saw first."""

import polars
import pytest

from bandits import InputError
from support.exports import (
    HEADER,
    VISITOR_TOTALS,
    VISITORS,
    encode_rows,
    get_arm_totals,
    get_date,
    get_question,
    list_readings,
    read_rows,
)


def test_visitors_amounts_are_summed_and_randomised_rows_stay_rows():
    orders = [[user, arm, 2.5 * converted] for user, arm, converted in VISITORS for _ in range(2)]
    assert get_arm_totals(read_rows([["user_id", "variant", "revenue"], *orders])) == {
        "control": (180, 301),
        "treatment": (270, 299),
    }
    assert (
        read_rows([HEADER, *([user % 60, arm, converted] for user, arm, converted in VISITORS)]).events == 600
    )


def test_in_a_stream_an_outcome_counts_only_after_its_visitor_saw_an_arm():
    rows = [[user, get_date(1), arm, 0] for user, arm, _ in VISITORS]
    rows += [[user, get_date(2 * converted), "", 1] for user, _, converted in VISITORS]
    assert get_arm_totals(read_rows([["user_id", "date", "variant", "converted"], *rows])) == VISITOR_TOTALS


def test_an_arm_called_none_keeps_its_visitors_though_it_has_most_conversions():
    rows = [[f"u{i}", ["None", "5%", "10%"][i % 3], int(i % 6 == 0 or i < 30)] for i in range(600)]
    log = read_rows([HEADER, *rows, ["u0", "5%", 0]])
    assert get_arm_totals(log) == {"5%": (10, 200), "10%": (10, 200), "None": (105, 200)}


DATED_HEADER = ["user_id", "date", "variant", "converted"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_visitor_who_crosses_over_stays_in_their_first_arm_and_period(order):
    rows = [[user, get_date(0), arm, 0] for user, arm, _ in VISITORS]
    rows += [
        [user, get_date(1), "treatment", converted]
        for user, _, converted in VISITORS
        if converted or user < 30
    ]
    log = read_rows([DATED_HEADER, *rows[::order]], user_column="user_id")
    assert get_arm_totals(log) == VISITOR_TOTALS and log.days == 1
    assert "saw more than one arm" in log.notes[-1]


def test_a_file_sorted_by_arm_cannot_show_which_arm_came_first():
    rows = [HEADER, *sorted([*VISITORS, (901, "control", 1), (901, "treatment", 1)], key=lambda row: row[1])]
    assert "nothing shows which came first" in get_question(rows).text
    assert list_readings(rows) == [VISITOR_TOTALS]


def test_a_conversion_window_drops_open_windows_and_late_outcomes():
    rows = [[1, 0, "A", 0], [1, 3, "A", 1], [2, 0, "B", 0], [2, 4, "B", 1], [3, 1, "B", 1], [4, 2, "A", 1]]
    rows = [DATED_HEADER, *([user, get_date(day), *rest] for user, day, *rest in rows)]
    log = read_rows(rows, user_column="user_id", conversion_window=3)
    assert get_arm_totals(log) == {"A": (1, 1), "B": (1, 2)}
    assert (log.row_counts.used, sum(log.row_counts.left_out.values())) == (4, 2)
    with pytest.raises(InputError, match="conversion_window of 3 needs a time_column"):
        read_rows([HEADER, *VISITORS], conversion_window=3)


ASSIGNMENTS = [["user_id", "date", "group"], *([f"u{user}", get_date(1), arm] for user, arm, _ in VISITORS)]
BUYERS = [f"u{user}" for user, _, converted in VISITORS if converted]


def test_joined_outcomes_are_summed_and_a_visitor_without_any_has_zero():
    orders = [[user, get_date(day), 2.5] for user in [*BUYERS, "stranger"] for day in (0, 1, 2)]
    orders = encode_rows(
        [
            ["order_id", "customer_id", "date", "amount"],
            *([9000 + index, *row] for index, row in enumerate(orders)),
        ]
    )
    log = read_rows(ASSIGNMENTS, join=orders)
    assert get_arm_totals(log) == {"control": (5 * 36, 301), "treatment": (5 * 54, 299)}
    assert log.row_counts.left_out == {
        "of visitors with no arm of the test": 3,
        "from before the visitor saw an arm": 90,
    }
    assert get_arm_totals(read_rows(ASSIGNMENTS, join=orders, metrics="converted")) == VISITOR_TOTALS
    assert get_arm_totals(read_rows(ASSIGNMENTS, join=orders, schema=log.schema)) == get_arm_totals(log)
    with pytest.raises(InputError, match="join is not given"):
        read_rows(ASSIGNMENTS, schema=log.schema)


def test_a_join_takes_a_bare_list_of_visitors_and_refuses_strangers():
    assert (
        get_arm_totals(read_rows(ASSIGNMENTS, join=polars.DataFrame({"user_id": BUYERS}))) == VISITOR_TOTALS
    )
    assert (
        get_arm_totals(read_rows(ASSIGNMENTS, join="\n".join(["user_id", *BUYERS]).encode()))
        == VISITOR_TOTALS
    )
    with pytest.raises(InputError, match="No column of the joined table"):
        read_rows(ASSIGNMENTS, join=b"user_id,amount\nx1,5.5\nx2,7.5\n")
