"""Small files in the shapes that people export, each with its right reading."""

import csv
import io
import random
from datetime import date, datetime, timedelta
from typing import NamedTuple

import openpyxl
import pytest

import bandits

VISITOR_TOTALS = {"control": (36, 301), "treatment": (54, 299)}
_outcomes = [
    (arm, int(i < conversions))
    for arm, (conversions, visitors) in VISITOR_TOTALS.items()
    for i in range(visitors)
]
random.Random(0).shuffle(_outcomes)
VISITORS = [(number, *outcome) for number, outcome in enumerate(_outcomes, 1)]
HEADER = ["user_id", "variant", "converted"]


def format_csv(rows, delimiter=",", ending="\n", quoting=csv.QUOTE_MINIMAL):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=ending, quoting=quoting).writerows(rows)
    return out.getvalue()


def build_workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def encode_rows(rows):
    if isinstance(rows, bytes):
        return rows
    return (rows if isinstance(rows, str) else format_csv(rows)).encode()


def read_rows(rows, **options):
    return bandits.read_log(encode_rows(rows), **options)


def get_arm_totals(log):
    arm_totals = zip(log.names, log.totals.round(6).tolist(), log.counts.tolist(), strict=True)
    return {name: (total, events) for name, total, events in arm_totals}


def get_question(rows, **options):
    with pytest.raises(bandits.Question) as raised:
        read_rows(rows, **options)
    return raised.value


def list_readings(rows, **options):
    """The arms' totals that the file gives: index once, or else by each answer to its one question."""
    try:
        return [get_arm_totals(read_rows(rows, **options))]
    except bandits.Question as question:
        return [get_arm_totals(read_rows(rows, schema=answer.schema)) for answer in question.answers]


def get_date(number):
    return date(2026, 3, 2) + timedelta(number)


def generate_ramp_rows(rng, events=3000, format_time=datetime.isoformat):
    """Equal arms within one day. B goes from a tenth to a half just as the rate quadruples."""
    rows = []
    for i in range(events):
        share, rate = (0.1, 0.08) if i < events / 2 else (0.5, 0.32)
        when = datetime(2026, 3, 2, 6) + timedelta(hours=14 * i / events)
        rows.append(
            [format_time(when.replace(microsecond=0)), "AB"[rng.random() < share], int(rng.random() < rate)]
        )
    return rows


class Export(NamedTuple):
    rows: list
    expected: dict
    answer: dict | None = None
    """What must be asked, if anything."""


def _generate_exports():
    rng = random.Random(1)
    daily = [
        [get_date(d), arm, n + 11 * (d % 3) - 7 * (d % 2), conversions + 5 * (d % 2) - d % 3]
        for d in range(14)
        for arm, n, conversions in (("Original", 1400, 42), ("New", 600, 26))
    ]
    summed = {
        arm: tuple(sum(row[index] for row in daily if row[1] == arm) for index in (3, 2))
        for arm in ("New", "Original")
    }
    running = [
        [*row[:2], *(sum(r[index] for r in daily[: i + 1] if r[1] == row[1]) for index in (2, 3))]
        for i, row in enumerate(daily)
    ]
    daily_header, pair = (
        ["Date", "Variation", "Unique visitors", "Conversions"],
        {"A": (90, 3000), "B": (150, 3100)},
    )
    two = [["Variant", "Visitors", "Conversions"], ["A", 3000, 90], ["B", 3100, 150]]
    yield "daily totals", Export([daily_header, *daily], summed)
    yield "running totals", Export([daily_header, *running], summed, {"running_totals": True})
    day_subtotals = [
        [a[0], "All", a[2] + b[2], a[3] + b[3]] for a, b in zip(daily[::2], daily[1::2], strict=True)
    ]
    yield "a total for each day", Export([daily_header, *daily, *day_subtotals], summed)
    arm_subtotals = [
        ["Whole test", arm, visitors, conversions] for arm, (conversions, visitors) in summed.items()
    ]
    yield "a total for each arm", Export([daily_header, *daily, *arm_subtotals], summed)
    yield "overall row", Export([*two, ["Zusammen", 6100, 240]], pair)
    yield "with a rate", Export([[*two[0], "Rate"], [*two[1], "3.0%"], [*two[2], "4.8%"]], pair)
    yield (
        "large totals",
        Export(
            [two[0], ["N", 1_210_000_554, 96310], ["S", 1_207_000_312, 109442]],
            {"N": (96310, 1_210_000_554), "S": (109442, 1_207_000_312)},
        ),
    )
    pages = {"Short": (150, 5000), "Long": (190, 5000), "Video": (128, 4000), "Quiz": (160, 4000)}
    yield (
        "equal visitors",
        Export([["Page", "Visitors", "Conversions"], *([p, n, c] for p, (c, n) in pages.items())], pages),
    )
    grouped = [["A", 0, 2910], ["A", 1, 90], ["B", 0, 2950], ["B", 1, 150]]
    yield "grouped by outcome", Export([["variant", "converted", "count"], *grouped], pair)
    tests = [
        ["t1", "Tips", 4000, 200],
        ["t1", "Trick", 4100, 168],
        ["t2", "Tips", 3000, 30],
        ["t2", "Read", 3050, 52],
    ]
    first = {"Tips": (200, 4000), "Trick": (168, 4100)}
    yield (
        "several tests",
        Export([["test_id", "headline", "impressions", "clicks"], *tests], first, {"only": ["test_id=t1"]}),
    )
    repeated = [
        [user, arm, converted if k == 0 else 0]
        for user, arm, converted in VISITORS
        for k in range(1 + user % 4)
    ]
    yield "repeated users", Export([HEADER, *repeated], VISITOR_TOTALS)
    with_placeholders = [*VISITORS[:50], [901, "control", 999], *VISITORS[50:], [902, "treatment", -1]]
    yield "placeholders", Export([HEADER, *with_placeholders], VISITOR_TOTALS, {"skip_bad_rows": True})
    gaps = [[901 + i, arm, 1] for i, arm in enumerate(["NULL", "nan", "$multiple", "", "unbekannt"])]
    yield "no arm", Export([HEADER, *VISITORS, *gaps[:-1]], VISITOR_TOTALS)
    yield "stray arm", Export([HEADER, *VISITORS, *gaps], VISITOR_TOTALS, {"exclude": ["variant=unbekannt"]})
    scored = [[*row, round(rng.uniform(0.05, 0.95), 3)] for row in VISITORS]
    yield (
        "churn score",
        Export([[*HEADER, "propensity_score"], *scored], VISITOR_TOTALS, {"propensity_column": "none"}),
    )
    actions = [
        [user, arm, action]
        for user, arm, converted in VISITORS
        for action in ["view", "click"][: 1 + converted]
    ]
    yield (
        "action rows",
        Export(
            [["id", "group", "action"], *actions],
            VISITOR_TOTALS,
            {"success": "click"},
        ),
    )
    stream = [[f"u{user}", arm, 0] for user, arm, _ in VISITORS]
    stream += [
        [f"u{user}", "", 1] for user, _, converted in [*VISITORS, (999, "never shown", 1)] if converted
    ]
    yield "an arm only where it is shown", Export([HEADER, *stream], VISITOR_TOTALS)
    counted = [["Row Labels", "Count of user_id", "Sum of converted"], *two[1:], ["Grand Total", 6100, 240]]
    yield "pivot table", Export(counted, pair, {"impressions_column": "Count of user_id"})
    clicks = [[user, arm, f"11:{user % 60:02}" if converted else ""] for user, arm, converted in VISITORS]
    yield "click time", Export([[*HEADER[:2], "click_timestamp"], *clicks], VISITOR_TOTALS)
    blanks = [[user, arm, converted or ""] for user, arm, converted in VISITORS]
    yield "blank for no", Export([HEADER, *blanks], VISITOR_TOTALS, {"blank_is_zero": True})
    polled = [
        [f"x{user}", arm, rng.choice(["Edge", "Safari"]), converted, int(rng.random() < 0.1)]
        for user, arm, converted in VISITORS
    ]
    yield (
        "yes-no header",
        Export(
            [["auction", "experiment", "browser", "yes", "no"], *polled],
            VISITOR_TOTALS,
            {"reward_column": "yes"},
        ),
    )
    ads = {"Ad 1": (34, 400), "Ad 2": (86, 400), "Ad 3": (52, 400)}
    columns = [
        rng.sample([1] * conversions + [0] * (visitors - conversions), visitors)
        for conversions, visitors in ads.values()
    ]
    yield "column per arm", Export([list(ads), *zip(*columns, strict=True)], ads)


EXPORTS = dict(_generate_exports())
