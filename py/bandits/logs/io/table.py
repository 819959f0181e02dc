"""A table of typed columns, which accounts for every row of its source."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, Self

import numpy as np

from bandits.core.arrays import Bools, Indices
from bandits.core.errors import InputError
from bandits.logs.io.column import Column
from bandits.logs.io.encoding import count_distinct
from bandits.logs.labels import quote_list, quote_text
from bandits.logs.names import simplify_name

MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
NONE = "none"
"""The value that turns a column option off."""
_SAMPLE_BLOCK_COUNT, _SAMPLE_BLOCK_SIZE = 16, 500
_EXTRA_ROW_COUNT = 1_000  # for the header, titles and empty rows of a log that is just within the limit


def validate_row_count(row_count: int) -> None:
    if row_count > MAX_ROWS + _EXTRA_ROW_COUNT:
        raise InputError(
            f"The log has over {MAX_ROWS:,} rows, which is the limit. Export daily totals, or use Parquet."
        )


@dataclass(frozen=True)
class RowCounts:
    """The rows of a source, apart from its header. `used` and `left_out` add up to `read`."""

    read: int
    used: int
    left_out: Mapping[str, int]


@dataclass(frozen=True, eq=False)
class RowLinks:
    """Pairs of a reshaped table's row and a source row that it draws on."""

    rows: Indices
    source_rows: Indices


@dataclass(frozen=True, eq=False)
class Table:
    columns: list[Column]
    has_header: bool = True
    line_numbers: Indices | None = None
    """Each row's line in its file. None for a whole data frame."""
    delimiter: str = ""
    part_column_name: str | None = None
    """The column that names each row's file or sheet, if there are several."""
    cell_counts: Indices | None = None
    """For a row with more cells than the table has columns, their number. Else 0."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many source rows are not in the table, by reason."""
    links: RowLinks | None = None
    """None unless the table is reshaped."""
    is_outcome_row: Bools | None = None
    """In a joined table, the rows of the table of outcomes."""
    cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    """For `cache_on_table`."""

    def __post_init__(self) -> None:
        names: set[str] = set()
        for index, column in enumerate(self.columns):
            name = base = column.title or f"column {index + 1}"
            copy_number = 1
            while name in names:
                copy_number += 1
                name = f"{base} ({copy_number})"
            names.add(name)
            if name != column.name:
                self.columns[index] = replace(column, name=name)

    def __getstate__(self) -> dict[str, object]:
        return {data_field.name: getattr(self, data_field.name) for data_field in fields(self)} | {
            "cache": {}
        }

    def __len__(self) -> int:
        return self.columns[0].row_count

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def part_column(self) -> Column | None:
        return None if self.part_column_name is None else self.find_column(self.part_column_name)

    def get_head(self, row_count: int) -> list[list[str]]:
        return [
            list(row) for row in zip(*(column.get_head(row_count) for column in self.columns), strict=True)
        ]

    def get_line_numbers(self) -> Indices:
        return np.arange(1, len(self) + 1, dtype=np.intp) if self.line_numbers is None else self.line_numbers

    def describe_row(self, row: int) -> str:
        line = f"Line {self.get_line_numbers()[row]}"
        if self.is_outcome_row is not None and self.is_outcome_row[row]:
            return f"{line} of the joined table"
        parts = self.part_column
        return line if parts is None else f"{line} of {quote_text(parts.get_cell(row))}"

    @cached_property
    def sample(self) -> Table:
        """Blocks of rows spread over the table, without joined outcomes: enough to infer types."""
        table = (
            self if self.is_outcome_row is None else self.select_rows(np.flatnonzero(~self.is_outcome_row))
        )
        if len(table) <= _SAMPLE_BLOCK_COUNT * _SAMPLE_BLOCK_SIZE:
            return replace(table)
        starts = np.linspace(0, len(table) - _SAMPLE_BLOCK_SIZE, _SAMPLE_BLOCK_COUNT).astype(np.intp)
        return table.select_rows((starts[:, None] + np.arange(_SAMPLE_BLOCK_SIZE, dtype=np.intp)).ravel())

    def count_source_rows(self, is_kept: Bools | None = None) -> int:
        """How many rows of the source these rows, or all, draw on."""
        if self.links is None:
            return len(self) if is_kept is None else int(np.count_nonzero(is_kept))
        source_rows = self.links.source_rows
        return count_distinct(source_rows if is_kept is None else source_rows[is_kept[self.links.rows]])

    def select_rows(self, rows: Indices) -> Self:
        """The given rows, each at most once. The others are not accounted for."""
        links = self.links
        if links is not None:
            new_rows = np.full(len(self), -1, np.intp)
            new_rows[rows] = np.arange(len(rows))
            is_linked = new_rows[links.rows] >= 0
            links = RowLinks(new_rows[links.rows[is_linked]], links.source_rows[is_linked])
        return replace(
            self,
            columns=[column.select_rows(rows) for column in self.columns],
            line_numbers=rows + 1 if self.line_numbers is None else self.line_numbers[rows],
            cell_counts=None if self.cell_counts is None else self.cell_counts[rows],
            is_outcome_row=None if self.is_outcome_row is None else self.is_outcome_row[rows],
            links=links,
        )

    def leave_out(self, is_left_out: Bools, reason: str) -> Self:
        if not is_left_out.any():
            return self
        table = self.select_rows(np.flatnonzero(~is_left_out))
        lost_count = self.count_source_rows() - table.count_source_rows()
        return replace(table, left_out=self.left_out + Counter({reason: lost_count}))

    def find_column(self, reference: str | int, option: str | None = None) -> Column:
        """By its name, in any spelling, or by its number from 1. `option` names the setting in errors."""
        if (column := self.search_column(reference)) is None:
            raise InputError(
                f"No single column is called {quote_text(str(reference))}. "
                f"The table has {quote_list(self.header, 12)}.",
                option,
            )
        return column

    def search_column(self, reference: str | int) -> Column | None:
        text = str(reference).strip()
        for get_key in (str, str.casefold, simplify_name) if isinstance(reference, str) else ():
            matches = [column for column in self.columns if get_key(column.name) == get_key(text) != ""]
            if len(matches) == 1:
                return matches[0]
        if text.isdecimal() and len(text) < 7 and 1 <= int(text) <= len(self.columns):
            return self.columns[int(text) - 1]
        return None

    def get_reference(self, column: Column) -> str | int:
        """What to give as an option for a column of this table or of its sample."""
        name = column.name
        is_usable = name == column.title and name.isprintable() and "=" not in name and name != NONE
        return name if is_usable else self.header.index(name) + 1


def cache_on_table[**P, R](derive: Callable[Concatenate[Table, P], R]) -> Callable[Concatenate[Table, P], R]:
    """Inference tries many readings of one table, which then share what is derived from it."""

    @wraps(derive)
    def get_derived(table: Table, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        entries: list[tuple[object, R]] = table.cache.setdefault(derive, [])
        for key, result in entries:
            if key == (arguments, keywords):
                return result
        result = derive(table, *arguments, **keywords)
        if result is not table:  # The browser seldom collects reference cycles.
            if len(table) > _SAMPLE_BLOCK_COUNT * _SAMPLE_BLOCK_SIZE:
                entries.clear()
            entries.append(((arguments, keywords), result))
        return result

    return get_derived


def stack_tables(tables: Mapping[str, Table], part_title: str) -> Table:
    """The rows of tables with the same columns, and a last column that names each row's table."""
    (first_name, first), *_ = tables.items()
    keys = [name.casefold() for name in first.header]
    aligned: list[Sequence[Column]] = []
    for name, table in tables.items():
        if sorted(map(str.casefold, table.header)) != sorted(keys):
            raise InputError(
                f"Each {part_title} needs the same columns, but {quote_text(first_name)} has "
                f"{quote_list(first.header, 8)} and {quote_text(name)} has {quote_list(table.header, 8)}."
            )
        part = Column.from_constant(part_title, name, len(table))
        aligned.append([*map(table.find_column, first.header), part])
    validate_row_count(sum(map(len, tables.values())))
    stacked = concatenate_rows(
        list(tables.values()),
        [Column.concatenate(parts[0].title, parts) for parts in zip(*aligned, strict=True)],
    )
    return replace(stacked, part_column_name=stacked.header[-1])


def concatenate_rows(tables: Sequence[Table], columns: list[Column]) -> Table:
    """A table of `columns`, which hold the rows of `tables` in turn."""
    cell_counts = [
        np.zeros(len(table), np.intp) if table.cell_counts is None else table.cell_counts for table in tables
    ]
    return replace(
        tables[0],
        columns=columns,
        line_numbers=np.concatenate([table.get_line_numbers() for table in tables]),
        cell_counts=np.concatenate(cell_counts),
        left_out=sum((table.left_out for table in tables), Counter[str]()),
    )
