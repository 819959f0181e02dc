"""A schema says everything about how to read a table, and survives as TOML."""

from dataclasses import replace

import pytest

import bandits
from bandits import InputError
from bandits.logs import LogSchema
from support.exports import EXPORTS, HEADER, VISITOR_TOTALS, VISITORS, get_arm_totals, get_question, read_rows

TOTALS = "variant,visitors,conversions\nA,3000,90\nB,3100,150\n"
VERSION_1 = """version = 1
layout = "totals"
arm_column = "variant"
metrics = [{ column = "conversions", direction = "higher" }]
count_column = "visitors"
"""


@pytest.mark.parametrize("kind", EXPORTS)
def test_a_saved_schema_reads_its_file_again_and_accounts_for_every_row(kind, tmp_path):
    rows, expected, answer = EXPORTS[kind]
    schema = read_rows(rows, **answer or {}).schema
    schema.save(tmp_path / "schema.toml")
    log = read_rows(rows, schema=tmp_path / "schema.toml")
    assert log.schema == schema and get_arm_totals(log) == expected
    counts = log.row_counts
    assert counts.used + sum(counts.left_out.values()) == counts.read == len(rows) - 1


def test_version_1_of_the_format_is_read():
    assert LogSchema.from_toml(VERSION_1) == bandits.infer_schema(TOTALS.encode())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOTALS.replace("visitors", "users"), "it lacks 'visitors', and has 'variant', 'users'"),
        (TOTALS + "Overall,6100,240\n", "'variant' holds 'Overall'"),
        (TOTALS + "C,many,2\n", "Line 4, column 2 .* found 'many'"),
    ],
)
def test_a_file_that_does_not_fit_gets_an_error_that_names_the_difference(text, message):
    with pytest.raises(InputError, match=message) as raised:
        read_rows(text, schema=LogSchema.from_toml(VERSION_1))
    assert not isinstance(raised.value, bandits.Question)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "version must be 1; got 2"),
        ("version = 1", "version =", "not valid TOML"),
        ('"totals"', '"total"', "schema.layout must be one of events, totals"),
        ("arm_column", "arm", "unknown key 'arm'"),
        ('"visitors"', "3", "schema.count_column must be text; got 3"),
        ('count_column = "visitors"', "", "count_column must be set"),
        (', direction = "higher"', "", "each metric needs a direction"),
        ('layout = "totals"', "", "lacks the key 'layout'"),
    ],
)
def test_a_damaged_schema_names_its_key(old, new, message):
    with pytest.raises(InputError, match=message):
        LogSchema.from_toml(VERSION_1.replace(old, new))


def test_options_override_a_schema():
    rows = [
        [*HEADER, "Feld", "region"],
        *([*row, 1 - row[2], ["north", "south"][row[0] % 2]] for row in VISITORS),
    ]
    schema = read_rows(rows).schema
    assert read_rows(rows, schema=schema, only={"region": "north"}).events == 300
    assert read_rows(rows, schema=schema, lower_is_better=True).lower_is_better
    assert read_rows(rows, schema=schema, arm_column="region").names == ("north", "south")
    assert "higher or a lower 'Feld'" in get_question(rows, schema=schema, reward_column="Feld").text
    assert get_arm_totals(read_rows([row[::-1] for row in rows], schema=schema)) == VISITOR_TOTALS


def test_no_schema_makes_independent_trials_of_a_visitors_counts():
    with pytest.raises(InputError, match="not independent trials"):
        replace(LogSchema.from_toml(VERSION_1), user_column="user_id")


def test_the_schema_of_a_first_day_reads_the_dates_of_later_exports():
    rows = EXPORTS["daily totals"].rows
    first_day = read_rows(rows[:3])
    assert first_day.days == 1 and read_rows(rows, schema=first_day.schema).days == 14
