"""Rows of text cells, kept as one buffer and its offsets, with no Python object for each cell."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from bandits.core.arrays import Indices
from bandits.core.errors import InputError
from bandits.logs.io.column import Cells
from bandits.logs.io.encoding import EncodedText

type Row = list[str]
type Bytes = NDArray[np.uint8]
type Offsets = NDArray[np.int32]

BLOCK_BYTES = 1 << 19
_BATCH_ROWS = 2_000
_MAX_FIXED_WIDTH = 64  # A column with a longer cell is dictionary-encoded at once.
_NEWLINE, _QUOTE, _SPACE = b'\n" '
_BYTE_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)


@dataclass(frozen=True, eq=False)
class Block:
    """Whole rows. One separator byte follows each cell."""

    data: Bytes
    cell_ends: Indices
    row_ends: Indices
    """The index of each row's last cell."""
    line_counts: Indices | None = None
    """How many lines each row spans, if any spans several."""


def split_simple_block(data: Bytes, delimiter: str) -> Block | None:
    """Split lines as arrays. None if a quoted cell spans lines, or a quote stands inside a cell."""
    is_separator = (data == ord(delimiter)) | (data == _NEWLINE)
    if (is_quote := data == _QUOTE).any():
        is_quoted, quotes = np.logical_xor.accumulate(is_quote), np.flatnonzero(is_quote)
        if (is_quoted & (data == _NEWLINE)).any():
            return None
        openings, closings = quotes[::2], quotes[1::2]
        is_boundary = is_separator | is_quote
        if not (is_boundary[openings - 1].all() and is_boundary[closings + 1].all()):
            return None
        is_quote[closings[is_quote[closings + 1]]] = False  # A doubled quote stands for one.
        data, is_separator = data[~is_quote], (is_separator & ~is_quoted)[~is_quote]
    cell_ends = np.flatnonzero(is_separator)
    return Block(data, cell_ends, np.flatnonzero(data[cell_ends] == _NEWLINE))


def pack_rows(rows: Iterator[Row], *, has_lines: bool) -> Iterator[Block]:
    """Blocks of parsed rows. With `has_lines`, a line break inside a cell counts as a line of the file."""
    line_number = 1
    while True:
        batch: list[Row] = []
        try:
            batch.extend(row or [""] for row in islice(rows, _BATCH_ROWS))
        except csv.Error:
            line_number += sum(map(_count_lines, batch))
            raise InputError(
                f"Line {line_number}: a quoted cell is not closed, or is far too long."
            ) from None
        if not batch:
            return
        packed = ("\0".join(chain.from_iterable(batch)) + "\0").encode()
        data = np.frombuffer(packed, np.uint8)
        line_counts = (
            np.fromiter(map(_count_lines, batch), np.intp) if has_lines and b"\n" in packed else None
        )
        line_number += len(batch) if line_counts is None else int(line_counts.sum())
        row_ends = np.fromiter(map(len, batch), np.intp).cumsum() - 1
        yield Block(data, np.flatnonzero(data == 0), row_ends, line_counts)


def _count_lines(row: Row) -> int:
    return 1 + "".join(row).count("\n")


class GridBuilder:
    def __init__(self) -> None:
        self._data: list[Bytes] = []
        self._separators: list[Offsets] = [np.array([-1], np.int32)]
        self._first_cells: list[Offsets] = [np.zeros(1, np.int32)]
        self._extra_lines: list[tuple[int, Indices]] = []
        self._byte_count = self._cell_count = self.row_count = 0

    def add_block(self, block: Block) -> None:
        self._data.append(block.data)
        self._separators.append(block.cell_ends.astype(np.int32) + self._byte_count)
        self._first_cells.append(block.row_ends.astype(np.int32) + (self._cell_count + 1))
        if block.line_counts is not None:
            self._extra_lines.append((self.row_count, block.line_counts - 1))
        self._byte_count += len(block.data)
        self._cell_count += len(block.cell_ends)
        self.row_count += len(block.row_ends)

    def build_grid(self) -> Grid:
        line_numbers = np.arange(1, self.row_count + 2, dtype=np.intp)
        if self._extra_lines:
            extra_lines = np.zeros_like(line_numbers)
            for first_row, counts in self._extra_lines:
                extra_lines[first_row + 1 : first_row + 1 + len(counts)] = counts
            line_numbers += extra_lines.cumsum()
        data = np.concatenate([*self._data, np.zeros(_MAX_FIXED_WIDTH + 8, np.uint8)])
        return Grid(
            data, np.concatenate(self._separators), np.concatenate(self._first_cells), line_numbers[:-1]
        )


@dataclass(frozen=True, eq=False)
class Grid:
    data: Bytes
    """UTF-8, padded so that a fixed-width read at any cell stays inside."""
    separators: Offsets
    """Cell i lies between the bytes `separators[i]` and `separators[i + 1]`."""
    first_cells: Offsets
    """The index of each row's first cell, and then the number of cells."""
    line_numbers: Indices

    def __len__(self) -> int:
        return len(self.line_numbers)

    @property
    def has_several_columns(self) -> bool:
        return int(self.first_cells[-1]) > len(self)

    def get_row(self, row: int) -> Row:
        separators = self.separators[self.first_cells[row] : self.first_cells[row + 1] + 1].tolist()
        return [self._get_text(previous + 1, end) for previous, end in pairwise(separators)]

    def _get_text(self, start: int, end: int) -> str:
        return self.data[start:end].tobytes().decode().strip()

    def load_column(self, index: int, rows: Indices | slice) -> Cells:
        """The cell at this index in each row. It is empty in a row that is too short."""
        first_cells, next_cells = self.first_cells[:-1][rows], self.first_cells[1:][rows]
        cell_counts = next_cells - first_cells
        if isinstance(rows, slice) and len(cell_counts) and index < cell_counts.min() == cell_counts.max():
            first, stop, step = first_cells[0] + index, next_cells[-1], cell_counts[0]
            starts, ends = self.separators[first:stop:step] + 1, self.separators[first + 1 : stop + 1 : step]
        else:
            cells = np.minimum(first_cells + index, next_cells - 1)
            starts = self.separators[cells] + 1
            ends = np.where(index < cell_counts, self.separators[cells + 1], starts)
        lengths = ends - starts
        width = int(lengths.max(initial=1))
        if width > _MAX_FIXED_WIDTH:
            return EncodedText.from_texts(map(self._get_text, starts.tolist(), ends.tolist(), strict=True))
        return self._gather_cells(starts, lengths, width)

    def _gather_cells(self, starts: Offsets, lengths: Offsets, width: int) -> Cells:
        if width == 1:
            characters = self.data[starts]
            characters[(lengths == 0) | (characters == _SPACE)] = 0
            return characters.view("S1")
        if (starts[1:] < starts[:-1]).any():
            order = np.argsort(starts)
            return self._gather_cells(starts[order], lengths[order], width)[np.argsort(order)]
        words = np.empty((len(starts), -(-width // 8)), np.uint64)
        has_spaces = False
        # A window at a time, because the browser refuses a view whose nominal size passes 2 GB.
        bounds = [
            *starts.searchsorted(np.arange(0, len(self.data), BLOCK_BYTES, dtype=np.int32)).tolist(),
            len(starts),
        ]
        for first, stop in pairwise(dict.fromkeys(bounds)):
            offsets = (starts[first:stop] - starts[first]).astype(np.intp)
            size = offsets[-1] + 8 * words.shape[1]
            window = np.ndarray(size - 7, np.uint64, self.data, starts[first], (1,))
            for word in range(words.shape[1]):
                masks = _BYTE_MASKS.take(lengths[first:stop] - 8 * word, mode="clip")
                words[first:stop, word] = window[8 * word :][offsets] & masks
            has_spaces = has_spaces or bool((words[first:stop].view(np.uint8) == _SPACE).any())
        cells = words.view(f"S{8 * words.shape[1]}").ravel()
        return np.strings.strip(cells) if has_spaces else cells
