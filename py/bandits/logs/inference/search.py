"""Follow every choice of an ambiguous table to a finished log, and ask one question about them."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import log2
from typing import Any, Self

from bandits.core.errors import InputError
from bandits.logs.builder.assembly import assemble_log
from bandits.logs.inference.ambiguity import Ambiguity
from bandits.logs.inference.preview import Preview, format_previews
from bandits.logs.inference.proposal import propose_reading
from bandits.logs.io.source import Source
from bandits.logs.log import Log
from bandits.logs.options import ReadOptions, merge_options
from bandits.logs.questions import Answer, Question
from bandits.logs.schema import LogSchema

# The search tries at most this many readings, and fewer of a table with many rows.
_MIN_ATTEMPTS, _MAX_ATTEMPTS, _MAX_ROWS_IN_ALL = 30, 200, 3_000_000


@dataclass(frozen=True, order=True)
class _Path:
    """A sequence of choices. Those that stray least from the likeliest sort first."""

    cost: float = 0.0
    ranks: tuple[int, ...] = ()
    labels: tuple[str, ...] = field(default=(), compare=False)
    texts: tuple[str, ...] = field(default=(), compare=False)
    options: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def list_branches(self, ambiguity: Ambiguity) -> list[Self]:
        if ambiguity.text in self.texts:  # The choice did not settle it.
            return []
        return [
            type(self)(
                self.cost + log2(1 + rank),
                (*self.ranks, rank),
                (*self.labels, choice.label),
                (*self.texts, ambiguity.text),
                merge_options(self.options, choice.options),
            )
            for rank, choice in enumerate(ambiguity.choices)
        ]


def interpret(source: Source, options: ReadOptions) -> Log:
    """The log in a source, if only one reading fits it and the options. Else raises a `Question`."""
    try:
        return assemble_log(propose_reading(source, options))
    except Ambiguity as ambiguity:
        raise _compose_question(source, options, ambiguity) from None


@dataclass(frozen=True)
class _Result:
    """What a path gives. Its log is not kept, since logs can be large."""

    path: _Path
    schema: LogSchema | None
    preview: Preview


def _compose_question(source: Source, options: ReadOptions, root: Ambiguity) -> InputError:
    open_paths = _Path().list_branches(root)
    results: list[_Result] = []
    errors: list[str] = []
    visited: list[object] = []
    attempt_count = 0
    while open_paths and attempt_count < _limit_attempts(source):
        path = heapq.heappop(open_paths)
        attempt_count += 1
        try:
            log = assemble_log(propose_reading(source, options.add_options(path.options)))
        except Ambiguity as ambiguity:
            for branch in path.list_branches(ambiguity):
                heapq.heappush(open_paths, branch)
        except InputError as error:
            errors.append(str(error))
        else:
            can_be_compared = log.counts.max() > 1 or log.is_binary
            if can_be_compared and (key := _identify_reading(log)) not in visited:
                visited.append(key)
                results.append(_Result(path, log.schema, Preview.from_log(log)))
    if not results:
        is_explained = not errors or any("skip_bad_rows" in choice.options for choice in root.choices)
        return InputError(root.text if is_explained else f"{root.text} No reading works: {errors[0]}")
    texts = list(results[0].path.texts)
    if open_paths:
        texts.append("These are the likeliest of many readings; the reading options can state any other.")
    previews = format_previews([result.preview for result in results])
    answers = [
        Answer("; ".join(result.path.labels), result.path.options, preview, result.schema)
        for result, preview in zip(results, previews, strict=True)
    ]
    return Question(" ".join(texts), answers)


def _identify_reading(log: Log) -> object:
    """Conversion windows that leave the same rows are one reading."""
    return log.schema and replace(log.schema, conversion_window=None), log.row_counts


def _limit_attempts(source: Source) -> int:
    return min(_MAX_ATTEMPTS, max(_MIN_ATTEMPTS, _MAX_ROWS_IN_ALL // max(1, source.loaded_row_count)))
