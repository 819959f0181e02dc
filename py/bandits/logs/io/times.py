"""Dates and times as days since 1970, in UTC where they name a zone. A cell that is no time gives NaN."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from math import isnan, nan

import numpy as np

from bandits.core.arrays import Floats
from bandits.logs.io.encoding import Array, factorise, format_cells
from bandits.logs.io.written_dates import parse_written_date

SECONDS_PER_DAY = 86_400
# Dates without a year get this leap year, which no real log has.
PLACEHOLDER_YEAR = 1972
_ZERO = np.uint8(ord("0"))
_MAX_DAYS = 50_000
_MAX_CELL_LENGTH = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PLACEHOLDER_START = (date(PLACEHOLDER_YEAR, 1, 1) - _EPOCH.date()).days
_CLOCK = re.compile(r"(?<![\d:+])(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?")
_CLOCK_ONLY = re.compile(r"T?(\d\d?):00:00\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_COMPACT = re.compile(r"(20\d\d[01]\d[0-3]\d)(?:([0-2]\d)([0-5]\d)?([0-5]\d)?)?")
_YEAR_FIRST = re.compile(r"(?<![\d.])((?:19|20)\d\d)[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)日?")
# Two-digit years are limited to forms that a version number such as 2.1.10 does not take.
_YEAR_LAST = re.compile(
    r"(?<![\d./-])(?=\d\d?([-/.]) ?\d\d?\1 ?\d{4}|\d\d?/\d\d?/\d\d|\d\d([-.])\d\d\2\d\d)"
    r"(?P<first>\d+)(?P<separator>\D) ?(?P<second>\d+)\D ?(?P<year>\d{4}|\d\d)(?!\d)"
)


def format_date(days: float) -> str:
    day = _EPOCH.date() + timedelta(days // 1)
    return f"{day:%b} {day.day}" if day.year - PLACEHOLDER_YEAR in (0, 1) else day.isoformat()


def get_date_separator(cell: str) -> str:
    """The separator of a date such as 03/04/2026, whose order of day and month is open."""
    match = _YEAR_LAST.search(cell[:_MAX_CELL_LENGTH])
    return match["separator"] if match else ""


def convert_datetimes(moments: Array) -> Floats:
    ticks_per_day = np.datetime64(1, "D").astype(moments.dtype).astype(np.int64)
    days: Floats = moments.view(np.int64) / ticks_per_day
    days[np.isnat(moments)] = nan
    return days


def convert_unix_times(numbers: Floats) -> Floats:
    """Seconds, milliseconds, microseconds or nanoseconds from 2001 to 2036."""
    days = np.full(len(numbers), nan)
    for scale in (1, 1e3, 1e6, 1e9):
        is_in_range = (numbers >= 1e9 * scale) & (numbers < 2.1e9 * scale)
        days[is_in_range] = numbers[is_in_range] / (scale * SECONDS_PER_DAY)
    return days


def parse_times(cells: Sequence[str], *, day_first: bool) -> Floats:
    """A time of day alone is a fraction of day 0."""
    days = np.fromiter((parse_time(cell, day_first) for cell in cells), np.float64, len(cells))
    lacks_year = (days >= _PLACEHOLDER_START) & (days < _PLACEHOLDER_START + 366)
    if len(ordered := np.unique(days[lacks_year])) > 1:
        # Dates without a year start after their longest gap, so that January can follow December.
        gaps = np.diff(ordered, prepend=ordered[-1] - 366)
        days[lacks_year & (days < ordered[gaps.argmax()])] += 366
    return days


def parse_time(cell: str, day_first: bool = False) -> float:
    if not cell or len(cell) > _MAX_CELL_LENGTH:
        return nan
    if match := _COMPACT.fullmatch(cell):
        hours, minutes, seconds = map(int, match.groups("0")[1:])
        compact_days = (
            _parse_hour(match[1], day_first) + (3600 * hours + 60 * minutes + seconds) / SECONDS_PER_DAY
        )
        if not isnan(compact_days):
            return compact_days
    if re.fullmatch(r"\d+(\.\d*)?", cell):
        return float(convert_unix_times(np.array([float(cell)]))[0]) if len(cell) >= 10 else nan
    cell = cell.partition(" m=")[0]  # Go appends its monotonic clock.
    if not (match := _CLOCK.search(cell)):
        return _parse_hour(cell, day_first)
    # The date library is slow, so it parses each hour once and the minutes are added here.
    hour_text = f"{cell[: match.start()]}{match[1]}:00:00{cell[match.end() :]}"
    return _parse_hour(hour_text, day_first) + (60 * int(match[2]) + int(match[3] or 0)) / SECONDS_PER_DAY


@lru_cache(maxsize=50_000)
def _parse_hour(text: str, day_first: bool) -> float:
    if not re.search(r"\d", text):
        return nan
    if match := _CLOCK_ONLY.fullmatch(text):
        hour = int(match[1])
        if match[2]:
            hour = hour % 12 + (12 if match[2] in "pP" else 0)
        return hour / 24 if hour < 24 else nan
    moment = _parse_datetime(_rewrite_date_as_iso(text, day_first))
    if moment is None:
        return nan
    days = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / timedelta(1)
    return days if 0 <= days <= _MAX_DAYS else nan


def _rewrite_date_as_iso(text: str, day_first: bool) -> str:
    """The date library swaps a day and a month that do not fit, so it must never see their order open."""
    if re.fullmatch(r"(19|20)\d\d-\d\d", text):
        return f"{text}-01"

    def rewrite_year_last(match: re.Match[str]) -> str:
        day, month = match.group("first", "second") if day_first else match.group("second", "first")
        year = match["year"] if len(match["year"]) == 4 else f"20{match['year']}"
        return f"{year}-{month:0>2}-{day:0>2}"

    if _YEAR_FIRST.search(text):
        return _YEAR_FIRST.sub(lambda match: f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}", text)
    return _YEAR_LAST.sub(rewrite_year_last, text)


def _parse_datetime(text: str) -> datetime | None:
    with suppress(ValueError):
        if re.match(r"\d{4}-?W\d\d|\d{8}(T|$)|\d{4}-\d\d-\d\d([T ]|$)", text):
            return datetime.fromisoformat(text)
    return parse_written_date(text, PLACEHOLDER_YEAR)


def parse_text_times(cells: Array, *, day_first: bool) -> Floats:
    """Fixed-width bytes. With their minutes and seconds taken out as arrays, few distinct cells remain."""
    width = 8 * (cells.itemsize // 8 + 2)  # padded, to read past the end of any cell
    hours = cells.astype(f"S{width}")
    characters = hours.view(np.uint8)
    colons = np.strings.find(hours, b":")
    rows = np.flatnonzero(colons > 0)
    offsets = rows * width + colons[rows]
    seconds = np.zeros(len(cells), np.int32)
    for unit in (60, 1):
        tens, ones = characters[offsets + 1] - _ZERO, characters[offsets + 2] - _ZERO
        is_field = (characters[offsets] == ord(":")) & (tens < 6) & (ones < 10)
        rows, offsets = rows[is_field], offsets[is_field]
        seconds[rows] += unit * (10 * tens + ones)[is_field].astype(np.int32)
        characters[offsets + 1] = characters[offsets + 2] = _ZERO
        offsets += 3
    offsets = offsets[characters[offsets] == ord(".")] + 1
    while len(offsets := offsets[characters[offsets] - _ZERO < 10]):  # the fraction of a second
        characters[offsets] = _ZERO
        offsets += 1
    distinct, codes = factorise(hours.astype(cells.dtype))
    days: Floats = parse_times(format_cells(distinct), day_first=day_first)[codes]
    return days + seconds / SECONDS_PER_DAY
