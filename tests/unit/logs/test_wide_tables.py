"""Spreadsheets in which each arm has its own columns of totals."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bandits
from bandits import Question
from support.exports import build_workbook, format_csv, get_arm_totals, get_date, list_readings, read_rows

DAYS = [[get_date(d), 1000 + 9 * (d % 3), 30 + d % 4, 1010 - 7 * (d % 2), 41 - d % 3] for d in range(8)]
FIRST, SECOND = ((sum(row[index + 1] for row in DAYS), sum(row[index] for row in DAYS)) for index in (1, 3))
HEADER = ["date", "A visitors", "A orders", "B visitors", "B orders"]
EXPECTED = {"A": FIRST, "B": SECOND}


def list_answer_options(rows):
    with pytest.raises(Question, match="its own columns of totals") as question:
        read_rows(rows)
    return [answer.options for answer in question.value.answers]


@settings(max_examples=12)
@given(
    form=st.sampled_from(["{0} {1}", "{1}_{0}", "{0} - {1}", "{1} ({0})", "{0}: {1}"]),
    arms=st.sampled_from([("A", "B"), ("control", "test"), ("Variant 1", "Variant 2"), ("Old", "New page")]),
    size=st.sampled_from(["visitors", "Unique visitors", "Besucher"]),
    order=st.permutations(range(5)),
)
def test_any_spelling_and_order_reads_as_the_table_with_a_row_for_each_arm(form, arms, size, order):
    header = ["date", *(form.format(arm, title) for arm in arms for title in (size, "Käufe"))]
    rows = [[row[index] for index in order] for row in [header, *DAYS]]
    answer = list_answer_options(rows)[0] if size == "Besucher" else {}
    long = [
        [row[0], arm, *row[index : index + 2]]
        for row in DAYS
        for arm, index in zip(arms, (1, 3), strict=True)
    ]
    wide_log, long_log = (
        read_rows(rows, **answer),
        read_rows([["date", "arm", "visitors", "conversions"], *long]),
    )
    assert get_arm_totals(wide_log) == dict(zip(arms, (FIRST, SECOND), strict=True))
    assert (
        bandits.analyse(wide_log, control=arms[0]).verdict()
        == bandits.analyse(long_log, control=arms[0]).verdict()
    )


def test_merged_cells_above_the_header_name_the_arms():
    rows = [["Our test"], ["", "A", "", "B"], ["date", *["visitors", "orders"] * 2], *DAYS]
    assert (
        get_arm_totals(read_rows(rows))
        == get_arm_totals(bandits.read_log(build_workbook(Data=rows)))
        == EXPECTED
    )
    assert get_arm_totals(read_rows(format_csv(rows).replace(",", ", "))) == EXPECTED


def test_a_bad_cell_is_named_by_its_line_and_arm():
    with pytest.raises(Question, match="Line 3, 'visitors' of 'B': expected a whole number"):
        read_rows([HEADER, DAYS[0], [*DAYS[1][:3], "#REF!", 40], *DAYS[2:]])


def test_several_files_one_row_and_sums():
    files = [format_csv([HEADER, *part]).encode() for part in (DAYS[:3], DAYS[3:])]
    assert get_arm_totals(bandits.read_log(files)) == EXPECTED
    assert get_arm_totals(read_rows([HEADER[1:], [*FIRST[::-1], *SECOND[::-1]]])) == EXPECTED
    assert get_arm_totals(read_rows([HEADER, *DAYS, ["Total", *FIRST[::-1], *SECOND[::-1]]])) == EXPECTED
    summed = [[*row, row[1] + row[3], row[2] + row[4]] for row in DAYS]
    assert get_arm_totals(read_rows([[*HEADER, "All visitors", "All orders"], *summed])) == EXPECTED


def test_an_arm_may_start_late():
    late = [[*row, *(row[1:3] if index > 3 else ["", ""])] for index, row in enumerate(DAYS)]
    third = tuple(sum(row[index] for row in DAYS[4:]) for index in (2, 1))
    assert get_arm_totals(
        read_rows([[*HEADER, "C visitors", "C orders"], *late], dated_by="exposure")
    ) == EXPECTED | {"C": third}


@pytest.mark.parametrize(
    ("rows", "names"), [(DAYS[:1], ["C visitors", "C sales"]), (DAYS, ["C guests", "C sales"])]
)
def test_an_arm_that_is_spelt_another_way_is_not_dropped_unasked(rows, names):
    assert list_answer_options([[*HEADER, *names], *([*row, *row[1:3]] for row in rows)])


def test_a_column_that_could_name_the_arm_is_asked_about_and_one_that_does_is_used():
    rows = [[["red", "blue"][index % 2], *row[1:]] for index, row in enumerate(DAYS)]
    answer_options = list_answer_options([["colour", *HEADER[1:]], *rows])
    side_by_side = {"arm_column": "none", "impressions_column": "visitors"}
    pooled = {"reward_column": "orders", "test_column": "none"}
    assert get_arm_totals(read_rows([["colour", *HEADER[1:]], *rows], **side_by_side, **pooled)) == EXPECTED
    assert {options["arm_column"] for options in answer_options} == {"none", "colour"}
    options = {"reward_column": "A orders", "impressions_column": "A visitors", "test_column": "none"}
    log = read_rows([["variant", *HEADER[1:]], *rows], **options)
    assert log.names == ("blue", "red")


def test_four_arms_that_cross_two_factors_can_stay_four():
    rows = [["date", "red small", "red large", "blue small", "blue large"], *DAYS]
    assert 4 in map(len, list_readings(rows))
