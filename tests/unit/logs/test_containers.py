"""Workbooks, JSON Lines, several files and data frames."""

import gzip
import io
import json

import openpyxl
import pandas
import polars
import pyarrow
import pytest

import bandits
from bandits import InputError, Question
from support.exports import (
    EXPORTS,
    HEADER,
    VISITOR_TOTALS,
    VISITORS,
    build_workbook,
    format_csv,
    get_arm_totals,
    list_readings,
    read_rows,
)


@pytest.mark.parametrize("kind", ["daily totals", "repeated users", "click time", "no arm"])
def test_every_container_gives_the_same_log(kind):
    (header, *body), expected, _ = EXPORTS[kind]
    text = format_csv([header, *body])
    halves = [
        format_csv([header, *body[:9]]).encode(),
        format_csv([row[::-1] for row in [header, *body[9:]]]).encode(),
    ]
    quoted = format_csv([[line] for line in text.splitlines()]).encode()
    frames = [pandas.read_csv(io.StringIO(text)), polars.read_csv(text.encode(), try_parse_dates=True)]
    for source in [
        gzip.compress(text.encode()),
        build_workbook(Data=[["A title"], [], header, *body]),
        halves,
        quoted,
        *frames,
    ]:
        assert get_arm_totals(bandits.read_log(source)) == expected


def test_sheets_and_overlapping_files_need_an_answer():
    book = build_workbook(Notes=[["by", "hand"]], Data=[HEADER, *VISITORS])
    with pytest.raises(Question, match="Which sheet"):
        bandits.read_log(book)
    assert get_arm_totals(bandits.read_log(book, sheet="Data")) == VISITOR_TOTALS
    (header, *body), expected, _ = EXPORTS["daily totals"]
    overlapping = [format_csv([header, *part]).encode() for part in (body[:12], body[10:])]
    assert get_arm_totals(bandits.read_log(overlapping, skip_bad_rows=True)) == expected
    for source, message in [
        (overlapping, "a later file"),
        (overlapping[:1] * 2, "count twice"),
        (7, "not from int"),
    ]:
        with pytest.raises(InputError, match=message):
            bandits.read_log(source)


def test_json_lines_may_nest_and_omit_keys():
    records = [
        {"user": {"id": user}, "variant": arm, "converted": bool(converted)}
        for user, arm, converted in VISITORS
    ]
    records[5]["note"] = None
    text = "\n".join(map(json.dumps, records))
    log = read_rows(text)
    assert get_arm_totals(log) == VISITOR_TOTALS and log.schema.user_column == "user.id"
    with pytest.raises(InputError, match="Line 601 is not a JSON object"):
        read_rows(text + '\n{"variant": ')


def test_a_sheet_or_a_file_for_each_arm(tmp_path):
    parts = {
        arm: [
            ["user_id", "converted"],
            *([user, converted] for user, own, converted in VISITORS if own == arm),
        ]
        for arm in VISITOR_TOTALS
    }
    assert list_readings(build_workbook(**parts, Notes=[["Made by hand"]]))[-1] == VISITOR_TOTALS
    for arm, rows in parts.items():
        (tmp_path / f"{arm}.csv").write_text(format_csv(rows))
    assert get_arm_totals(bandits.read_log(sorted(tmp_path.iterdir()))) == VISITOR_TOTALS


def test_a_sheet_that_does_not_exist_is_an_error():
    with pytest.raises(InputError, match=r"No sheet with data is called 'Dta'.*'Data'"):
        read_rows(build_workbook(Data=[HEADER, *VISITORS]), sheet="Dta")


def test_cells_formatted_as_percentages_keep_their_meaning():
    book = openpyxl.load_workbook(
        io.BytesIO(
            build_workbook(
                Data=[["arm", "visitors", "conversion (%)"], ["A", 3000, 0.03], ["B", 3000, 0.005]]
            )
        )
    )
    for cell in book["Data"]["C"][1:]:
        cell.number_format = "0.0%"
    book.save(file := io.BytesIO())
    assert list_readings(file.getvalue()) == [{"A": (90, 3000), "B": (15, 3000)}]


def test_a_formula_with_no_saved_value_is_named_only_if_it_matters():
    header = ["arm", "visitors", "conversions", "rate"]
    unused = build_workbook(Data=[header, ["A", 3000, 90, "=C2/B2"], ["B", 3100, 150, "=C3/B3"]])
    assert read_rows(unused).events == 6100
    for first_cell in (90, "=45*2"):
        with pytest.raises(InputError, match="formula with no saved value"):
            read_rows(build_workbook(Data=[header[:3], ["A", 3000, first_cell], ["B", 3100, "=75*2"]]))


@pytest.mark.parametrize("convert", [lambda frame: frame, polars.from_pandas, pyarrow.table])
def test_a_frame_keeps_its_types(convert):
    frame = pandas.DataFrame(VISITORS, columns=HEADER).astype({"variant": "category", "converted": bool})
    frame["user_id"] = (frame["user_id"] + 2**60).astype("Int64").mask(frame.index == 0)
    frame["seen"] = pandas.date_range("2026-03-02 00:30", periods=600, freq="min", tz="Europe/Berlin")
    log = bandits.read_log(convert(frame))
    assert get_arm_totals(log) == VISITOR_TOTALS and "from 2026-03-01 to 2026-03-02" in log.summary()


def test_an_unnamed_datetime_index_is_the_time():
    frame = pandas.DataFrame(
        VISITORS, columns=HEADER, index=pandas.date_range("2026-03-02", periods=600, freq="h")
    )
    assert bandits.read_log(frame).days == 25
