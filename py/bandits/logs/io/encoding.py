"""Dictionary encoding of arrays, so that Python parses each distinct cell once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bandits.core.arrays import Bools, Indices, Words

type Array = NDArray[Any]

_PROBE_SIZE = 2_000
_MAX_COMPARED_KEYS = 8
_MAX_SEARCHED_KEYS = 500
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class EncodedText:
    """Row i holds `values[codes[i]]`. The values are distinct, and each is in some row."""

    codes: Indices
    values: list[str]

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> Self:
        index: dict[str, int] = {}
        codes = np.fromiter((index.setdefault(text, len(index)) for text in texts), np.intp)
        return cls(codes, list(index))

    @classmethod
    def from_codes(cls, codes: Indices, texts: Sequence[str]) -> Self:
        """Merges equal `texts`."""
        merged = cls.from_texts(texts)
        return cls(codes if len(merged.values) == len(texts) else merged.codes[codes], merged.values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Indices) -> Self:
        used, codes = factorise_keys(self.codes[rows])
        return type(self)(codes, [self.values[code] for code in used.tolist()])


def split_into_words(cells: Array) -> Words:
    """Fixed-width bytes as 64-bit words, shape (rows, words)."""
    word_count = max(1, -(-cells.itemsize // 8))
    return np.ascontiguousarray(cells, f"S{8 * word_count}").view(np.uint64).reshape(-1, word_count)


def hash_cells(cells: Array) -> Words:
    """A hash of each fixed-width cell. Up to 8 bytes, it has no collisions."""
    words = split_into_words(cells)
    hashes = words[:, 0]
    for index in range(1, words.shape[1]):
        hashes = hashes * _HASH_MULTIPLIER
        hashes ^= hashes >> np.uint64(29)
        hashes += words[:, index]
    return hashes


def match_few_keys(matches_by_key: Iterable[Bools], row_count: int) -> Indices | None:
    """The index of the key that each row matches. None if some row matches none."""
    codes, match_count = np.zeros(row_count, np.uint8), 0
    for code, matches in enumerate(matches_by_key):
        match_count += int(np.count_nonzero(matches))
        codes += matches.view(np.uint8) * np.uint8(code)
    return codes.astype(np.intp) if match_count == row_count else None


def factorise_keys(keys: Array) -> tuple[Array, Indices]:
    """Like `np.unique` with `return_inverse`, but without sorting the rows if the keys are few."""
    distinct = np.unique(keys[:: len(keys) // _PROBE_SIZE | 1])
    if len(keys) > _PROBE_SIZE and len(distinct) <= _MAX_COMPARED_KEYS:
        matched_codes = match_few_keys((keys == key for key in distinct), len(keys))
        if matched_codes is not None:
            return distinct, matched_codes
    if len(keys) > _PROBE_SIZE and len(distinct) <= _MAX_SEARCHED_KEYS:
        codes = distinct.searchsorted(keys)
        if len(missed := keys[distinct.take(codes, mode="clip") != keys]):
            distinct = np.union1d(distinct, missed)
            codes = distinct.searchsorted(keys)
        return distinct, codes
    return np.unique(keys, return_inverse=True)


def factorise(array: Array) -> tuple[Array, Indices]:
    """The distinct cells of an array of any type, and each row's index among them."""
    if array.dtype.kind in "fM":  # By their bits, since NaN equals nothing.
        keys, codes = factorise_keys(array.view(np.int64))
        return keys.view(array.dtype), codes
    if array.dtype.kind != "S":
        return factorise_keys(array)
    keys, codes = factorise_keys(hash_cells(array))
    if array.itemsize <= 8:
        return keys.view("S8"), codes
    representatives = np.empty(len(keys), np.intp)
    representatives[codes] = np.arange(len(codes))
    distinct = array[representatives]
    has_collision = not np.array_equal(split_into_words(distinct)[codes], split_into_words(array))
    return np.unique(array, return_inverse=True) if has_collision else (distinct, codes)


def format_cells(array: Array) -> list[str]:
    """Each cell as text, which is empty for a missing value."""
    match array.dtype.kind:
        case "S":
            return [cell.decode().strip() for cell in array.tolist()]
        case "M":
            texts = np.datetime_as_string(array, "s").tolist()
            return ["" if text == "NaT" else text.removesuffix("T00:00:00") for text in texts]
        case "f":
            return ["" if text == "nan" else text.removesuffix(".0") for text in map(str, array.tolist())]
    return list(map(str, array.tolist()))


def encode_array(array: Array) -> EncodedText:
    distinct, codes = factorise(array)
    return EncodedText.from_codes(codes, format_cells(distinct))


def combine_codes(first: Indices, second: Indices) -> Indices:
    """A code from 0 for each distinct pair of codes."""
    pairs = first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second
    return factorise_keys(pairs)[1]


def count_distinct(codes: Indices) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def find_first_rows(codes: Indices, code_count: int) -> Indices:
    """The first row with each code, or `len(codes)` for a code that is absent."""
    first_rows = np.full(code_count, len(codes), np.intp)
    np.minimum.at(first_rows, codes, np.arange(len(codes), dtype=np.intp))
    return first_rows
