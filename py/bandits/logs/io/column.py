"""A typed column. Its cells are loaded and parsed on first use, so unused columns cost little."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self
from unicodedata import normalize

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.logs.io import numbers, times
from bandits.logs.io.encoding import (
    Array,
    EncodedText,
    encode_array,
    factorise,
    find_first_rows,
    hash_cells,
    split_into_words,
)
from bandits.logs.labels import Labels, normalise_label, quote_list, quote_text

type Cells = Array | EncodedText
"""Fixed-width UTF-8, float64, integers, Booleans, datetimes, or dictionary-encoded text."""
type CellLoader = Callable[[Indices | None], Cells]
"""Gives the cells of some rows, or of all."""

_MARK_SAMPLE_SIZE = 1_000
_LOWER_CASE_BITS = np.uint64(0x2020202020202020)
_NULL_WORDS = split_into_words(np.array(sorted(numbers.NULL_MARKERS), "S"))[:, 0] | _LOWER_CASE_BITS


def _select_cells(cells: Cells, rows: Indices | None) -> Cells:
    return cells if rows is None else cells[rows]


@dataclass(frozen=True, eq=False)
class Column:
    """Every array that it gives has an entry for each row, and must not be written to."""

    name: str
    """Unique within its table."""
    title: str
    """The header's cell, which may be empty or repeated."""
    row_count: int
    load: CellLoader
    padding: Bools | None = None
    """In a joined table, the rows that come from the table without this column."""
    _parsed: dict[tuple[str, object], Floats] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_cells(cls, title: str, cells: Cells) -> Self:
        return cls(title, title, len(cells), partial(_select_cells, cells))

    @classmethod
    def from_constant(cls, title: str, text: str, row_count: int) -> Self:
        return cls.from_cells(title, EncodedText(np.zeros(row_count, np.intp), [text] if row_count else []))

    @classmethod
    def concatenate(cls, title: str, parts: Sequence[Column]) -> Self:
        def load_all() -> Cells:
            arrays = [part.cells for part in parts if isinstance(part.cells, np.ndarray)]
            if len(arrays) == len(parts) and len({array.dtype.kind for array in arrays}) == 1:
                return np.concatenate(arrays)
            offsets = np.cumsum([0, *(len(part.values) for part in parts[:-1])], dtype=np.intp)
            codes = np.concatenate([part.codes + offset for part, offset in zip(parts, offsets, strict=True)])
            return EncodedText.from_codes(codes, [value for part in parts for value in part.values])

        row_count = sum(part.row_count for part in parts)
        return cls(title, title, row_count, lambda rows: _select_cells(load_all(), rows))

    def select_rows(self, rows: Indices) -> Self:
        is_loaded = "cells" in vars(self)
        load = partial(_select_cells, self.cells) if is_loaded else self.load
        return replace(
            self,
            row_count=len(rows),
            load=lambda subset: load(rows if subset is None else rows[subset]),
            padding=None if self.padding is None else self.padding[rows],
        )

    def __reduce__(self) -> tuple[object, ...]:
        """A loader may be a closure, so a pickle holds the cells."""
        load = partial(_select_cells, self.cells)
        return type(self), (self.name, self.title, self.row_count, load, self.padding)

    def __str__(self) -> str:
        return quote_text(self.name)

    def get_head(self, row_count: int) -> list[str]:
        head = self.select_rows(np.arange(min(row_count, self.row_count), dtype=np.intp))
        return [head.values[code] for code in head.codes.tolist()]

    def get_cell(self, row: int) -> str:
        return self.select_rows(np.array([row], np.intp)).values[0]

    def describe(self) -> str:
        """The name with a few of the values."""
        return f"{self} ({quote_list(list(dict.fromkeys(filter(None, self.get_head(200)))))})"

    @cached_property
    def cells(self) -> Cells:
        return self.load(None)

    @property
    def _kind(self) -> str:
        return "O" if isinstance(self.cells, EncodedText) else self.cells.dtype.kind

    @property
    def is_text(self) -> bool:
        return self._kind in "OS"

    @property
    def is_datetime(self) -> bool:
        return self._kind == "M"

    @cached_property
    def _encoded(self) -> EncodedText:
        return self.cells if isinstance(self.cells, EncodedText) else encode_array(self.cells)

    @property
    def codes(self) -> Indices:
        """Each row's index in `values`."""
        return self._encoded.codes

    @property
    def values(self) -> list[str]:
        """The distinct cells as text, in no particular order."""
        return self._encoded.values

    @cached_property
    def value_counts(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self.values))

    def get_values_in_file_order(self) -> list[str]:
        order = find_first_rows(self.codes, len(self.values)).argsort()
        return [self.values[code] for code in order.tolist()]

    def map_values(self, parse: Callable[[str], float]) -> Floats:
        return np.fromiter(map(parse, self.values), np.float64, len(self.values))[self.codes]

    def match_values(self, labels: Iterable[str]) -> Bools:
        """The rows that hold one of the labels, in any spelling."""
        keys = set(map(normalise_label, labels))
        return np.array([normalise_label(value) in keys for value in self.values], np.bool_)[self.codes]

    @cached_property
    def spellings(self) -> list[list[int]]:
        """For each label, the codes of the values that spell it, the commonest first."""
        groups = defaultdict(list)
        for code, value in enumerate(self.values):
            groups[normalise_label(value)].append(code)
        for codes in groups.values():
            if len(codes) > 1:
                codes.sort(key=lambda code: (-self.value_counts[code], self.values[code]))
        return list(groups.values())

    @cached_property
    def labels(self) -> Labels:
        """Like `codes` and `values`, with the spellings of each label merged."""
        names = [normalize("NFC", self.values[codes[0]]) for codes in self.spellings]
        if len(names) == len(self.values):
            return Labels(self.name, self.codes, names)
        label_codes = np.zeros(len(self.values), np.intp)
        for label_code, codes in enumerate(self.spellings):
            label_codes[codes] = label_code
        return Labels(self.name, label_codes[self.codes], names)

    @cached_property
    def id_codes(self) -> Indices:
        """A code from 0 for each distinct cell, without making text of it."""
        return self.codes if isinstance(self.cells, EncodedText) else factorise(self.cells)[1]

    @cached_property
    def is_unique(self) -> bool:
        if isinstance(self.cells, EncodedText):
            return len(self.values) == self.row_count
        keys = hash_cells(self.cells) if self.is_text else self.cells
        if (keys[1:] > keys[:-1]).all():
            return True
        keys = np.sort(keys)
        return bool((keys[1:] != keys[:-1]).all()) or self.id_codes.max() + 1 == self.row_count

    @cached_property
    def is_null(self) -> Bools:
        cells = self.cells
        if isinstance(cells, EncodedText):
            is_marker = [value.casefold() in numbers.NULL_MARKERS for value in cells.values]
            return np.array(is_marker, np.bool_)[cells.codes]
        if not self.is_text:
            return np.isnan(cells) if self._kind in "fM" else np.zeros(self.row_count, np.bool_)
        is_null = np.isin(split_into_words(cells)[:, 0] | _LOWER_CASE_BITS, _NULL_WORDS)
        if is_null.any():
            is_null[is_null] = Column.from_cells("", encode_array(cells[is_null])).is_null
        return is_null

    @cached_property
    def has_only_bits(self) -> bool:
        """Whether its type and range prove that every cell is 0 or 1."""
        cells = self.cells
        if isinstance(cells, EncodedText) or self._kind not in "biu":
            return False
        return self._kind == "b" or int(np.bitwise_or.reduce(cells)) in (0, 1)

    @cached_property
    def sampled_values(self) -> list[str]:
        """The distinct cells among rows spread over the column."""
        step = self.row_count // _MARK_SAMPLE_SIZE | 1
        return self.select_rows(np.arange(0, self.row_count, step, dtype=np.intp)).values

    @cached_property
    def proven_decimal_mark(self) -> str:
        return numbers.find_decimal_mark(self.sampled_values) if self.is_text else ""

    def parse_numbers(self, decimal_mark: str = "") -> Floats:
        """NaN for a cell that is no number. Without a `decimal_mark`, uses the one that the cells prove."""
        mark = decimal_mark or self.proven_decimal_mark
        if ("numbers", mark) not in self._parsed:
            parse = partial(numbers.parse_number, decimal_mark=mark)
            self._parsed["numbers", mark] = self._parse_numbers(parse, mark or ".")
        return self._parsed["numbers", mark]

    @cached_property
    def counts(self) -> Floats:
        """NaN for a cell that is no integer from 0 up."""
        values = self._parse_numbers(numbers.parse_count, None)
        return np.where((values >= 0) & (values == np.floor(values)), values, np.nan)

    def _parse_numbers(self, parse: Callable[[str], float], plain_mark: str | None) -> Floats:
        cells = self.cells
        if isinstance(cells, EncodedText):
            return self.map_values(parse)
        if self.is_text:
            parsed = numbers.parse_plain_numbers(cells, plain_mark)
            if (is_left := np.isnan(parsed)).any():
                parsed[is_left] = Column.from_cells("", cells[is_left]).map_values(parse)
            return parsed
        if self.is_datetime:
            return np.full(self.row_count, np.nan)
        if self._kind == "f" and np.isinf(cells).any():
            return np.where(np.isinf(cells), np.nan, cells)
        return cells.astype(np.float64)

    def parse_times(self, *, day_first: bool = False) -> Floats:
        """Days since 1970, or NaN for a cell that is no time."""
        if ("times", day_first) not in self._parsed:
            self._parsed["times", day_first] = self._parse_times(day_first)
        return self._parsed["times", day_first]

    def _parse_times(self, day_first: bool) -> Floats:
        cells = self.cells
        if isinstance(cells, EncodedText):
            return times.parse_times(cells.values, day_first=day_first)[cells.codes]
        if self.is_datetime:
            return times.convert_datetimes(cells)
        if self.is_text and not all(re.fullmatch(r"(1[\d.]+)?", value) for value in self.sampled_values):
            return times.parse_text_times(cells, day_first=day_first)
        days = times.convert_unix_times(self.parse_numbers("."))
        # A number that starts with 20 may be a compact date, such as 2026030108.
        if (is_left := ~(days < 2e9 / times.SECONDS_PER_DAY)).any():
            remainder = encode_array(cells[is_left])
            days[is_left] = times.parse_times(remainder.values, day_first=day_first)[remainder.codes]
        return days
