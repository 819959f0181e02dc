"""An export of a test's first day gets the same guards as later exports."""

import pytest

from bandits import Question, analyse, read_log

FIRST_DAY = b"date,variant,visitors,conversions\n2026-03-01,A,5000,150\n2026-03-01,B,5000,230\n"


def test_one_dated_day_names_no_winner():
    result = analyse(read_log(FIRST_DAY))
    assert result.winner is None
    assert result.rows()[1]["ship"] == "wait"


def test_date_of_a_report_can_be_turned_off():
    assert analyse(read_log(FIRST_DAY, time_column="none")).rows()[1]["ship"] == "yes"


def test_ramp_within_one_date_is_still_asked_about():
    is_variant = [index % (10 if index < 2000 else 2) == 0 for index in range(4000)]
    rows = [f"2026-03-01,{'AB'[arm]},{int(index % 7 == 0)}" for index, arm in enumerate(is_variant)]
    with pytest.raises(Question, match="split changes down the file"):
        read_log("\n".join(["date,variant,converted", *rows]).encode())
