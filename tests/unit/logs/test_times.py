"""Times in the formats that tools write, and the periods that they reveal."""

import random
from datetime import datetime, timedelta

import numpy as np
import pytest

import bandits
from bandits import InputError, Question
from bandits.abtest.summaries import compute_adjusted_means
from bandits.logs.periods import find_periods
from support.exports import HEADER, VISITORS, generate_ramp_rows, get_date, get_question, read_rows


@pytest.mark.parametrize(
    "format_time",
    [
        datetime.isoformat,
        lambda t: f"{t.month}/{t.day}/{t:%y} {t.hour % 12 or 12}:{t:%M %p}",
        lambda t: f"{t:%H:%M:%S %d.%m.%Y}",
        lambda t: f"{t:%a, %d %b %Y %H:%M:%S} +0100",
        lambda t: f"{t:%Y%m%d%H%M%S}",
        lambda t: int((t - datetime(1970, 1, 1)) / timedelta(milliseconds=1)),
    ],
)
def test_a_ramp_within_a_day_is_seen_whatever_the_times_name_form_and_order(format_time):
    rng = random.Random(0)
    rows = generate_ramp_rows(rng, format_time=format_time)
    rng.shuffle(rows)
    log = read_rows([["erstellt", "variant", "converted"], *rows])
    assert "on 2026-03-02" in log.summary() and log.periods.max() == 1
    assert np.ptp(log.rates) > 0.08 > 0.04 > np.ptp(compute_adjusted_means(log))
    assert not read_rows([["erstellt", "variant", "converted"], *rows], time_column="none").periods.any()


def test_a_ramp_on_equal_arms_gives_no_false_winner():
    logs = [
        read_rows([["created", "variant", "converted"], *generate_ramp_rows(random.Random(seed))])
        for seed in range(30)
    ]
    verdicts = [bandits.replay(log, ["greedy", "thompson"]).verdict() for log in logs]
    assert sum("would have earned" in verdict for verdict in verdicts) <= 1
    assert "within periods" in str(bandits.replay(logs[0], ["greedy"]))


def test_a_steady_split_is_one_period():
    rng = np.random.default_rng(0)
    for arms in (2, 5, 30):
        for _ in range(40):
            periods = find_periods(rng.random(4000) * 9, rng.integers(arms, size=4000), np.ones(4000))
            assert not periods.any()


def test_without_times_a_split_that_moves_down_the_file_is_a_question_unless_it_is_sorted():
    rows = [row[1:] for row in generate_ramp_rows(random.Random(0))]
    question = get_question([HEADER[1:], *rows])
    assert "changes down the file" in question.text
    assert read_rows([HEADER[1:], *rows], **question.answers[0].options).periods.max() == 1
    for key in (lambda row: row[0], lambda row: row[1], lambda row: row[::-1]):
        assert not read_rows([HEADER[1:], *sorted(rows, key=key)]).periods.any()


def test_periods_that_lack_an_arm_are_left_out_of_a_replay():
    def build_log(*visitors):
        rows = [
            [get_date(d), arm, n, n // 10]
            for d, pair in enumerate(visitors)
            for arm, n in zip("AB", pair, strict=True)
        ]
        return read_rows(
            [["date", "arm", "visitors", "clicks"], *rows], running_totals=False, dated_by="exposure"
        )

    assert (
        "Left out 900 events from periods"
        in bandits.replay(build_log((900, 0), (500, 500)), ["greedy"]).notes()[0]
    )
    with pytest.raises(Question, match=r"No period shows every arm.*time from 'date'"):
        bandits.replay(build_log((900, 0), (0, 500)))


def test_a_word_among_many_times_is_harmless():
    assert (
        read_rows([["time", *HEADER[1:]], *generate_ramp_rows(random.Random(0)), ["Total", "", 600]]).events
        == 3000
    )


@pytest.mark.parametrize("stray", ["0", "3000", "457240"])
def test_a_number_among_dates_is_no_year(stray):
    rows = [[stray if index == 50 else get_date(index % 3), *row] for index, row in enumerate(VISITORS)]
    assert f"expected a date or a timestamp, found '{stray}'" in get_question([["date", *HEADER], *rows]).text
    assert read_rows([["date", *HEADER], *rows], skip_bad_rows=True).days == 3


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-02 16:19:07",
        "2026-03-02T16:19:07.123456Z",
        "2026-03-02T17:19:07+01:00",
        "2026-03-02 08:19:07 PST",
        "2026-03-02 16:19:07 UTC",
        "2026-03-02 17:19:07 Europe/Berlin",
        "2026-03-02T17:19:07+01:00[Europe/Berlin]",
        "Mon Mar 02 2026 08:19:07 GMT-0800 (Pacific Standard Time)",
        "2026-03-02 21:49:07.123456789 +0530 IST m=+0.000012",
        "Mon, 02 Mar 2026 16:19:07 GMT",
        "Mon Mar  2 16:19:07 UTC 2026",
        "3/2/2026, 4:19:07\u202fPM",
        "2. März 2026 16:19:07",
        "2026年3月2日 16:19:07",
        "1772468347",
    ],
)
def test_each_format_gives_the_same_moment(cell):
    log = read_rows(
        [["timestamp", "arm", "reward"], [cell, "A", 1], ["2026-03-03", "B", 0]], date_order="month-first"
    )
    assert log.time[0] * 86_400 == pytest.approx(1772468347, abs=1e-3, rel=0)


def test_a_range_of_days_is_dated_by_its_start_and_january_follows_december():
    weeks = ["Dec 22 - Dec 28", "Dec 29 - Jan 4", "Jan 5 - Jan 11"]
    rows = [[week, arm, 1000 - index, 30] for index, week in enumerate(weeks) for arm in "AB"]
    log = read_rows([["week", "arm", "visitors", "clicks"], *rows], running_totals=False)
    assert np.diff(np.unique(log.time)).tolist() == [7, 7] and "from Dec 22 to Jan 5" in log.summary()


@pytest.mark.parametrize("name", ["timestamp", "erstellt"])
def test_a_time_that_cannot_be_parsed_is_an_error_and_never_the_row_order(name):
    rows = generate_ramp_rows(random.Random(0), format_time=lambda time: f"{time:%Y-%m-%d %H:%M:%S} XQT")
    with pytest.raises(InputError, match=rf"times in '{name}' .*XQT.* cannot be parsed"):
        read_rows([[name, *HEADER[1:]], *rows])


def test_dates_that_could_be_days_or_months_are_asked_about():
    def build_rows(dates):
        return [
            ["date", "arm", "visitors", "clicks"],
            *([date, arm, 900, 30] for date in dates for arm in "AB"),
        ]

    rows = build_rows(["01/01/2026", "01/02/2026", "01/03/2026"])
    assert [read_rows(rows, **answer.options).days for answer in get_question(rows).answers] == [3, 60]
    assert get_question(rows).answers[1].preview.endswith("; 2026-01-01 to 2026-03-01")
    assert read_rows(build_rows(["12/03/2026", "13/03/2026"])).days == 2
    assert read_rows(build_rows(["01.02.2026", "02.02.2026"])).days == 2


def test_a_long_log_has_the_periods_of_its_exact_times():
    rng = np.random.default_rng(0)
    days = 20_000 + 4 * rng.random(120_000)
    arms = (rng.random(120_000) < np.where(days < 20_002, 0.1, 0.5)).astype(np.intp)
    periods = find_periods(days, arms, np.ones(120_000))
    assert not set(periods[days < 20_001.99]) & set(periods[days > 20_002.01]) and periods.max() in (3, 4)
