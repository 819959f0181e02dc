"""Outcomes that are coded as numbers."""

import pytest

from bandits import Question, read_log


def test_outcome_of_1_and_2_is_asked_about():
    rows = [f"{'AB'[index % 2]},{1 if index % 10 == 0 else 2}" for index in range(400)]
    content = "\n".join(["variant,converted", *rows]).encode()
    with pytest.raises(Question) as question:
        read_log(content)
    totals = [read_log(content, **answer.options).totals.tolist() for answer in question.value.answers]
    assert totals == [[40, 0], [160, 200], [360, 400]]
