"""What a log must be before its arms are compared."""

import numpy as np

from bandits.core import limits
from bandits.core.errors import InputError
from bandits.logs import NONE, Answer, Log, Question


def validate_log(log: object, tool: str) -> None:
    if not isinstance(log, Log):
        raise InputError(f"{tool.capitalize()} takes a log. Get one from bandits.read_log(path).")
    if max(map(abs, log.extremes)) > limits.MAX_MAGNITUDE**2:
        raise InputError(f"Some rewards are too large to be amounts. Is that the right column? {log.taken}")


def validate_single_test(log: Log) -> None:
    if (column := log.test_column) is not None and len(tests := log.split(column)) > 1:
        answers = [Answer(f"Only {name!r}", {"only": [f"{column}={name}"]}) for name in tests]
        raise Question(f"{column!r} names {len(tests):,} tests, and this takes one. Which?", answers)


def build_no_overlap_question(log: Log, arms: str) -> Question:
    return Question(
        f"No period shows {arms}, so a better arm cannot be told from a better day. {log.taken} "
        "Keep the arms that ran together, or pool the periods anyway.",
        [Answer("Pool the periods", {"time_column": NONE})],
    )


def validate_comparable(log: Log) -> None:
    if log.counts.max() == 1 and not log.is_binary:
        raise InputError(
            f"Each arm has a single value, which cannot show its noise. {log.taken} "
            "Give each arm's visitors and conversions, or a row for each visitor."
        )
    if log.periods.any() and np.count_nonzero(log.tabulate(log.periods), 1).max() < 2:
        raise build_no_overlap_question(log, "two arms")
