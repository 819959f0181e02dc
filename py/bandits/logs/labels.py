"""Names of arms, segments and tests: how they are compared, sorted and quoted."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from bandits.core.arrays import Indices

_MAX_QUOTED_LENGTH = 40


@dataclass(frozen=True, eq=False)
class Labels:
    """A categorical column: row i has the label `values[codes[i]]`."""

    name: str
    codes: Indices
    values: Sequence[str]


def normalise_label(label: str) -> str:
    """A key that is equal for labels that differ only in letter case, spacing or Unicode form."""
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return re.sub(r"^(\d+)\.0$", r"\1", folded)  # A data frame writes the arm 7 as 7.0.


def get_natural_sort_key(label: str) -> tuple[list[tuple[int, str]], str]:
    """Sorts "arm 2" before "arm 10", ignoring letter case."""
    parts = re.split(r"(\d+)", label.casefold())
    return [(len(part) if part.isdigit() else 0, part) for part in parts], label


def quote_text(text: str) -> str:
    """A user's text in quotes, truncated and on one line."""
    return repr(text if len(text) <= _MAX_QUOTED_LENGTH else f"{text[: _MAX_QUOTED_LENGTH - 1]}…")


def quote_list(texts: Sequence[str], max_count: int = 3) -> str:
    quoted = ", ".join(map(quote_text, texts[:max_count]))
    return f"{quoted}, …" if len(texts) > max_count else quoted
