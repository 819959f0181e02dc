"""Where the table starts among a file's first rows."""

from collections import Counter
from dataclasses import dataclass
from math import isnan

from bandits.logs.io.grid import Row
from bandits.logs.io.numbers import is_boolean_word, parse_count, parse_number
from bandits.logs.names import count_header_hints

HEAD_ROWS = 200
_MAX_TITLE_ROWS = 40


@dataclass(frozen=True)
class Header:
    titles: Row
    is_present: bool
    """Whether the file has a header of its own."""
    body_start: int
    rows_above: int
    is_regular: bool
    """Whether most rows fit it."""
    hint_count: int


def count_filled(row: Row) -> int:
    return len([cell for cell in row if cell.strip()])


def _is_number(cell: str) -> bool:
    return not (isnan(parse_number(cell)) and isnan(parse_count(cell)))


def is_comment(row: Row, width: int) -> bool:
    """A row with the table's width and a value is data, even if its arm is called "# 1"."""
    if not row or not row[0].startswith(("#", "//")):
        return False
    if count_filled(row) == 1:
        return True
    is_data = len(row) == width and any(map(_is_number, row[1:]))
    return f"{row[0]} ".startswith(("# ", "//")) and not is_data


def find_header(rows: list[Row]) -> Header | None:
    """None if the rows hold no table of two or more columns."""
    widths = Counter(len(row) for row in rows if count_filled(row) >= 2 and not is_comment(row, 0))
    if not widths:
        return None
    finder = _HeaderFinder(rows, widths.most_common(1)[0][0])
    if candidates := list(filter(finder.could_be_header, finder.table_rows[:_MAX_TITLE_ROWS])):
        top = max(candidates, key=lambda index: (count_header_hints(rows[index]), count_filled(rows[index])))
        titles, body_start = [cell.strip() for cell in rows[top]], top + 1
        hint_count = count_header_hints(titles)
        if top and (qualified := _qualify_titles(rows[top - 1], titles)):
            titles, top = qualified, top - 1
    elif finder.first_data_row < len(rows):
        top = body_start = finder.first_data_row
        titles, hint_count = [""] * finder.width, 0
    else:
        return None
    body = [row for row in rows[body_start:] if count_filled(row) and not is_comment(row, len(titles))]
    fitting_count = sum(len(row) >= len(titles) >= count_filled(row) for row in body)
    return Header(titles, bool(candidates), body_start, top, 2 * fitting_count >= len(body) > 0, hint_count)


class _HeaderFinder:
    def __init__(self, rows: list[Row], width: int) -> None:
        self.rows, self.width = rows, width
        self.table_rows = [
            index for index, row in enumerate(rows) if count_filled(row) >= 2 and not is_comment(row, width)
        ]
        # "yes" or "y" is a value in a column of such words, and a title above any other.
        last_rows = [rows[index] for index in self.table_rows[1:][-3:]]
        self._word_columns = {
            index for row in last_rows for index, cell in enumerate(row) if is_boolean_word(cell)
        }
        data_rows = (i for i in self.table_rows if len(rows[i]) == width and self._has_value(rows[i]))
        self.first_data_row = next(data_rows, len(rows))

    def _has_value(self, row: Row) -> bool:
        return any(
            index in self._word_columns if is_boolean_word(cell) else _is_number(cell)
            for index, cell in enumerate(row)
        )

    def could_be_header(self, index: int) -> bool:
        row, is_above_data = self.rows[index], index < self.first_data_row
        if index == self.first_data_row and self._heads_crosstab(index):
            return True
        has_hints = count_header_hints(row) >= 2
        if not (has_hints or is_above_data):
            return False
        others = (self.rows[other] for other in self.table_rows if self.rows[other] != row)
        recurs = any(own == cell != "" for other in others for own, cell in zip(row, other, strict=False))
        if has_hints and not recurs:
            return True
        is_mostly_titles = not self._has_value(row) and 2 * count_filled(row) > self.width
        return is_above_data and is_mostly_titles and not (recurs and index > self.table_rows[0])

    def _heads_crosstab(self, index: int) -> bool:
        """Such as "group,0,1", above counts of each outcome."""
        row, below = self.rows[index], [self.rows[other] for other in self.table_rows if other > index]
        numbers = list(map(parse_number, row))
        if sorted(number for number in numbers if not isnan(number)) != [0, 1] or len(below) < 2:
            return False
        zeros = numbers.index(0)
        return all(
            len(other) > zeros and parse_count(other[zeros]) > 1 and other[0] != row[0] for other in below
        )


def _qualify_titles(row_above: Row, titles: Row) -> Row | None:
    """Repeated titles, each after the merged cell above it, if that tells them apart."""
    group, qualified, title_counts = "", [], Counter(titles)
    for title, cell in zip(titles, row_above + [""] * len(titles), strict=False):
        group = cell.strip() or group
        qualified.append(f"{group} {title}".strip() if title and title_counts[title] > 1 else title)
    names = list(filter(None, qualified))
    return qualified if qualified != titles and len(set(names)) == len(names) else None
