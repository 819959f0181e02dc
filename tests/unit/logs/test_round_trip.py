"""A random log, written in a random layout and dialect, is read back exactly or asked about."""

import csv
import json
import random
from dataclasses import dataclass, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandits.logs import Direction, LogSchema, Metric
from bandits.logs.schema import Coding, DateOrder, Layout, Shape, TimeFormat
from support.exports import format_csv, get_arm_totals, get_date, list_readings, read_rows

ARM_NAMES = ["control", "B", "Save €5", "# 1 seller", "a,b", 'say "hi"', "New page", "Total", "v2"]
COLUMN_NAMES = {
    "arm": ["variant", "Seite"],
    "reward": ["conversions", "Käufe", "Feld 3"],
    "count": ["visitors", "Besucher"],
    "date": ["date", "Tag"],
    "user": ["user_id", "Kennung"],
}


@dataclass(frozen=True)
class Cell:
    """The visitors of one arm on one day."""

    day: int
    arm: str
    visitors: int
    conversions: int


def generate_cells(rng, day_count):
    arms = rng.sample(ARM_NAMES, rng.randint(2, 3))
    return [
        Cell(day, arm, rng.randint(40, 50), rng.randint(2, 15)) for day in range(day_count) for arm in arms
    ]


def write_events(cells, names, schema, rng):
    events = [
        (cell.day, cell.arm, index < cell.conversions) for cell in cells for index in range(cell.visitors)
    ]
    rng.shuffle(events)
    words = rng.choice([("0", "1"), ("FALSE", "TRUE"), ("no", "yes")])
    rows = [[day, f"u{user}", arm, words[converted]] for user, (day, arm, converted) in enumerate(events)]
    header = [names[role] for role in ("date", "user", "arm", "reward")]
    return header, rows, replace(schema, layout=Layout.EVENTS, count_column=None, user_column=names["user"])


def write_totals(cells, names, schema, rng):
    rows = [[cell.day, cell.arm, cell.visitors, cell.conversions] for cell in cells]
    return [names[role] for role in ("date", "arm", "count", "reward")], rows, schema


def write_outcome_counts(cells, names, schema, rng):
    rows = [
        [cell.day, cell.arm, outcome, count]
        for cell in cells
        for outcome, count in (("bought", cell.conversions), ("left", cell.visitors - cell.conversions))
    ]
    header = [names[role] for role in ("date", "arm", "reward", "count")]
    return (
        header,
        rows,
        replace(schema, layout=Layout.OUTCOME_COUNTS, coding=Coding.SUCCESS, success="bought"),
    )


def write_wide(cells, names, schema, rng):
    groups = {
        cell.arm: {names[role]: f"{cell.arm} {names[role]}" for role in ("count", "reward")} for cell in cells
    }
    rows = [
        [day, *(count for cell in cells if cell.day == day for count in (cell.visitors, cell.conversions))]
        for day in range(cells[-1].day + 1)
    ]
    header = [names["date"], *(title for group in groups.values() for title in group.values())]
    return header, rows, replace(schema, arm_column="arm", shape=Shape.WIDE, arm_groups=groups)


def write_metric_rows(cells, names, schema, rng):
    rows = [
        [cell.day, cell.arm, names[role], count]
        for cell in cells
        for role, count in (("count", cell.visitors), ("reward", cell.conversions))
    ]
    schema = replace(
        schema, shape=Shape.METRIC_ROWS, metric_name_column="metric", metric_value_column="value"
    )
    return [names["date"], names["arm"], "metric", "value"], rows, schema


def write_transposed(cells, names, schema, rng):
    rows = [
        [names["count"], *(cell.visitors for cell in cells)],
        [names["reward"], *(cell.conversions for cell in cells)],
    ]
    schema = replace(schema, arm_column="arm", shape=Shape.TRANSPOSED, time_column=None, time_format=None)
    return ["metric", *(cell.arm for cell in cells)], rows, schema


def encode_in_random_dialect(header, rows, rng):
    if rng.random() < 0.15:
        return "\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in rows).encode()
    rows = [
        *rng.choice([[], [["Spring test"], []]]),
        header,
        *rows,
        *rng.choice([[], [[], ["Made on Monday"]]]),
    ]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = format_csv(rows, rng.choice(",;\t|"), rng.choice(["\n", "\r\n"]), quoting)
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


@pytest.mark.parametrize(
    "write_table",
    [write_events, write_totals, write_outcome_counts, write_wide, write_metric_rows, write_transposed],
)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_a_log_is_read_back_exactly_or_one_answer_is_exact(write_table, seed):
    rng = random.Random(seed)
    cells = generate_cells(rng, 1 if write_table is write_transposed else rng.randint(1, 4))
    names = {role: rng.choice(choices) for role, choices in COLUMN_NAMES.items()}
    schema = LogSchema(
        Layout.TOTALS,
        names["arm"],
        (Metric(names["reward"], direction=Direction.HIGHER),),
        count_column=names["count"],
        time_column=names["date"],
        time_format=TimeFormat.DATES,
        date_order=DateOrder.DAY_FIRST,
    )
    header, rows, schema = write_table(cells, names, schema, rng)
    schema = replace(schema, keep={schema.arm_column: ("Total",)})
    if schema.time_column is not None:
        date_format = rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%b %d, %Y"])
        rows = [[get_date(day).strftime(date_format), *rest] for day, *rest in rows]
    data = encode_in_random_dialect(header, rows, rng)
    expected = {
        arm: (
            sum(c.conversions for c in cells if c.arm == arm),
            sum(c.visitors for c in cells if c.arm == arm),
        )
        for arm in {cell.arm for cell in cells}
    }
    log = read_rows(data, schema=schema)
    assert get_arm_totals(log) == expected
    assert log.row_counts.used == len(rows) == log.row_counts.read - sum(log.row_counts.left_out.values())
    assert expected in list_readings(data)
