"""Delimited text in any dialect and encoding, and bad input."""

import csv
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandits.core.errors import InputError
from bandits.logs import MAX_BYTES, MAX_ROWS, Log, Question, read_log
from bandits.logs.io.numbers import parse_count, parse_number
from support.exports import format_csv, get_arm_totals, get_question, list_readings, read_rows

TOTALS = {"Café": (3, 20), "control": (8, 24)}
EVENTS = [(arm, int(i < clicks)) for arm, (clicks, visitors) in TOTALS.items() for i in range(visitors)]
random.Random(0).shuffle(EVENTS)


FORMS = {
    "A/B export": [["user_id", "timestamp", "group", "landing_page", "converted"]]
    + [[i, f"2024-01-21 22:11:{i:02}", arm, f"page of {arm}", r] for i, (arm, r) in enumerate(EVENTS)],
    "booleans": [["userid", "version", "sum_gamerounds", "retention_1"]]
    + [[i, arm, i * 7, ["FALSE", "TRUE"][r]] for i, (arm, r) in enumerate(EVENTS)],
    "Open Bandit": [["", "timestamp", "item_id", "position", "click", "propensity_score"]]
    + [[i, "2019-11-24 00:03:13+00:00", arm, i % 3, r, 0.5] for i, (arm, r) in enumerate(EVENTS)],
    "no header": [[arm, r, *[(i * j) % 2 for j in range(12)]] for i, (arm, r) in enumerate(EVENTS)],
    "unknown names": [["visitor", "Farbe", "gekauft"]] + [[i, arm, r] for i, (arm, r) in enumerate(EVENTS)],
    "totals": [["headline", "impressions", "clicks"]] + [[arm, n, c] for arm, (c, n) in TOTALS.items()],
}
DIALECTS = {
    "clean": lambda rows: format_csv(rows).encode(),
    "semicolons and decimal commas": lambda rows: format_csv(rows, ";").replace("0.5", "0,5").encode(),
    "tabs in UTF-16": lambda rows: format_csv(rows, "\t", "\r\n").encode("utf-16"),
    "spaces": lambda rows: format_csv(rows, " ", quoting=csv.QUOTE_NONNUMERIC).encode(),
    "byte-order mark": lambda rows: format_csv(rows).encode("utf-8-sig"),
    "Windows-1252": lambda rows: format_csv(rows, ending="\r\n").encode("cp1252"),
    "old Mac line ends": lambda rows: format_csv(rows, ending="\r").encode(),
    "all quoted": lambda rows: format_csv(rows, quoting=csv.QUOTE_ALL).encode(),
    "title": lambda rows: ("Clicks by variant\n\n" + format_csv(rows)).encode(),
    "padded title": lambda rows: format_csv([["Spring test"] + [""] * (len(rows[0]) - 1), *rows]).encode(),
    "empty rows": lambda rows: format_csv([*rows[:2], [], [""] * len(rows[0]), *rows[2:], []]).encode(),
    "footer": lambda rows: format_csv([*rows, ["Exported on Monday"]]).encode(),
    "reversed": lambda rows: format_csv([rows[0], *rows[:0:-1]]).encode(),
    "spaces after commas": lambda rows: format_csv(rows).replace(",", ", ").encode(),
    "trailing commas": lambda rows: format_csv([[*row, ""] for row in rows]).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_file(form):
    for dialect, save in DIALECTS.items():
        assert get_arm_totals(read_log(save(FORMS[form]))) == TOTALS, dialect


def test_course_log():
    log = read_rows(
        "".join(f"{i % 10 + 1} {int(i % 7 == 0)} {' '.join(['3', '0'] * 50)} \n" for i in range(700))
    )
    assert get_arm_totals(log) == {str(arm): (10, 70) for arm in range(1, 11)}
    assert read_rows("# arm then click\n1 0\n2 1\n# more\n1 1\n").events == 3


def test_a_file_is_read_from_its_path(tmp_path):
    (tmp_path / "log.csv").write_text("ARM,Reward\nA,1\nB,0\nA,0\n")
    assert read_log(tmp_path / "log.csv").summary() == (
        "3 events on 2 arms. Columns: arm from 'ARM', reward from 'Reward'."
    )
    with pytest.raises(InputError, match=r"Cannot read .*missing"):
        read_log(tmp_path / "missing.csv")


def test_two_outcomes_need_a_choice():
    data = b"userid,version,sum_gamerounds,retention_1,retention_7\n1,a,3,TRUE,FALSE\n2,b,9,TRUE,TRUE\n"
    with pytest.raises(Question, match=r"'retention_1'.*'retention_7'") as raised:
        read_log(data)
    assert raised.value.field == "reward_column"
    for choice in ("retention_7", "Retention 7", 5, "5"):
        assert get_arm_totals(read_log(data, reward_column=choice)) == {"a": (0, 1), "b": (1, 1)}
    with pytest.raises(InputError, match="No single column is called 'clicks'"):
        read_log(data, reward_column="clicks")
    with pytest.raises(InputError, match="two roles"):
        read_log(data, arm_column=2, reward_column=2)


def test_a_visitors_session_count_is_not_a_total():
    assert read_rows("group,sessions,converted\na,5,1\nb,7,0\n").events == 2
    assert read_rows("group,sessions,conversions\na,5,2\nb,7,0\n").events == 12


def test_rows_left_out_are_counted():
    log = read_rows("Title\narm,reward\nA,1\n\n# a comment\narm,reward\nB,0\nTotal,1\nMade by hand\n")
    assert get_arm_totals(log) == {"A": (1, 1), "B": (0, 1)}
    assert log.notes == (
        "Left out: 1 row above the table, 1 row below the table, 1 row repeating the header, "
        "1 row of comments, 1 row empty, 1 row with 'Total' in 'arm'.",
    )
    assert read_rows("arm,reward\nSum,1\nB,0\nSum,0\n").names == ("B", "Sum")


def test_letter_case_does_not_split_an_arm():
    log = read_rows("arm,reward\nnew,1\nNew,0\nnew ,0\nold,1\n")
    assert get_arm_totals(log) == {"new": (1, 3), "old": (1, 1)}
    assert log.notes == ("Read as one arm: 'new', 'New'.",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b" \r\n\r\n", "empty"),
        (b"arm,reward\n", "header but no events"),
        (b"arm,reward\nA,1\nA,0\n", "only one arm, 'A'"),
        (b"arm\nA\nB\n", "needs two columns"),
        (b"PK\x03\x04\x14\x00", "workbook"),
        (b"\x89PNG\r\n\x1a\n", "picture"),
        (bytes(range(256)), "not text"),
        (b'[{"arm": "A", "reward": 1}]', "JSON"),
        (b"arm,reward\nA,1\nB,maybe\n", r"Line 3, column 2 \('reward'\): .* found 'maybe'"),
        (b'Title\n\narm,reward\n"A\nA",1\nB,\nB,1\n', "Line 6, column 2 .* found nothing"),
        (b"arm,reward\nA,1\nB,nan\n", "Line 3, column 2"),
        (b"arm,reward\nA,1\n,0\n", "Line 3, column 1"),
        (b"arm,reward\nA,1\nB,0\nB", "Line 4, column 2"),
        (b"arm,reward\nA,1\nbroken row\nB,0\n", "Line 3, column 2"),
        (b"arm,reward\nA,1\nB,0\nB,0,5\n", "Line 4: 3 cells"),
        (b'arm,reward,note\nA,1,x\nB,0,"open\nA,1,x\n', "Line 3: a quoted cell"),
        (b'arm,reward\nA,1\nB,"1,234"\n', "decimals, or thousands"),
        (b"arm,reward,propensity\nA,1,0.5\nB,0,0\n", "Line 3, column 3 .* probability"),
        (b"arm,impressions,clicks\nA,10,2\nB,10,11\n", "Line 3, column 3 .* at most the impressions"),
        (b"arm,impressions,clicks\nA,1e16,2\nB,9,0\n", "from 1 to 10¹⁵"),
        (b"arm,reward\n" + b"".join(b"%d,1\n" % i for i in range(1001)), "over 1,000 arms"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line_that_names_the_cause(data, message):
    with pytest.raises(InputError, match=message) as error:
        read_log(data)
    assert "\n" not in str(error.value)


def test_a_bad_cell_far_down_has_the_right_line():
    with pytest.raises(InputError, match="Line 100002, column 2"):
        read_rows("arm,reward\r\n" + "A,1\r\nB,0\r\n" * 50_000 + "A,?\r\n")


def test_logs_past_the_limits_are_refused_before_any_row_is_read(tmp_path):
    with pytest.raises(InputError, match="over 5,000,000 rows"):
        read_rows("arm,reward\nA,?\n" + "A,1\n" * (MAX_ROWS + 2_000))
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="500 MB"):
        read_log(tmp_path / "huge.csv")


def test_numbers_as_spreadsheets_spell_them():
    expected = {
        "0,5": 0.5,
        "50 %": 0.5,
        "−2": -2,
        "$1,234.50": 1234.5,
        "1.234,5": 1234.5,
        " Yes ": 1,
        "1e-3": 0.001,
    }
    assert {cell: parse_number(cell) for cell in expected} == expected
    assert [parse_count(cell) for cell in ("6,417", "6.417", "6 417", "6417.0", "6,417.00")] == [6417] * 5


def test_an_amount_is_not_passed_over_for_a_column_that_describes_the_visitor():
    with pytest.raises(Question, match=r"'is_mobile'.*'spend'"):
        read_rows("group,is_mobile,spend\n" + "A,1,2.50\nB,0,0\n" * 5)


def test_a_letter_names_a_column_above_numbers_and_is_a_word_elsewhere():
    assert get_arm_totals(read_rows("arm,y\nA,1\nB,0\nA,0\n")) == {"A": (1, 2), "B": (0, 1)}
    assert get_arm_totals(read_rows("A,y\nB,n\nA,n\n")) == {"A": (1, 2), "B": (0, 1)}


def test_a_gap_in_a_data_frame_is_no_arm():
    for gap in (None, np.nan):
        with pytest.raises(InputError, match="marks a missing"):
            Log.from_events(["A", "B", gap], [0, 1, 0])


def test_logs_from_columns_and_from_totals():
    assert (
        get_arm_totals(Log.from_events(*zip(*EVENTS, strict=True)))
        == get_arm_totals(Log.from_totals(TOTALS))
        == TOTALS
    )
    for arguments in ([[1, 2], [1]], [[1, 2], [1, np.nan]], [[1, 2], ["x", 1]], [[1, 2], [0, 1], [0.5, 0]]):
        with pytest.raises(InputError):
            Log.from_events(*arguments)
    with pytest.raises(InputError, match="cannot have 3 clicks"):
        Log.from_totals({"A": (3, 2), "B": (0, 2)})


NAMES = st.sampled_from(
    ["<b>", "=1+1", "a,b", "x;y", 'say "hi"', "見出し", "Ünï", "two\nlines", "7", "a b", "#1"]
)


@given(
    st.lists(st.tuples(NAMES, st.integers(0, 8).map(lambda n: n / 4)), min_size=2, max_size=30).filter(
        lambda events: len({arm for arm, _ in events}) > 1
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.randoms(use_true_random=False),
)
def test_what_is_written_is_read_back_in_any_order(events, delimiter, encoding, order):
    expected = Log.from_events(*zip(*events, strict=True))
    order.shuffle(events)
    log = read_log(format_csv([["variant", "reward"], *events], delimiter, "\r\n").encode(encoding))
    assert log.names == expected.names
    assert [own.tolist() for own in log.rewards] == [own.tolist() for own in expected.rewards]


PIECES = [
    "arm",
    "reward",
    "impressions",
    "date",
    "prob",
    "A",
    "B",
    "0",
    "1",
    "9",
    "Total",
    *',,,;\t "\n\n\n\r\0é',
]


@settings(max_examples=80)
@given(
    st.sampled_from([b"", b"arm,reward\nA,1\n", b"date,arm,impressions,clicks\n1,A,2,1\n"]),
    st.binary(max_size=40)
    | st.lists(st.sampled_from(PIECES), max_size=40).map(lambda p: "".join(p).encode()),
)
def test_any_bytes_give_a_log_or_one_line(start, rest):
    try:
        log = read_log(start + rest)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert len(log.names) >= 2 and np.isfinite(log.rates).all()


def test_amounts_in_any_currency_format():
    expected = {
        "₹1,23,456.50": 123456.5,
        "USD 12.50": 12.5,
        "12,50 €": 12.5,
        "$ -": 0,
        "$ (3.20)": -3.2,
        "R$ 7": 7,
    }
    assert {cell: parse_number(cell) for cell in expected} == expected
    assert np.isnan(
        [parse_number(cell) for cell in ("SKU 12", "12.4K", "1,234", "1.2.3", "-", "1_000")]
    ).all()
    rows = [["arm", "revenue"], *[["A", "$5.50"], ["B", "$7.25"], ["B", "$1.00"]] * 2, ["A", "€9.10"]]
    assert "expected an amount in $, like the others, found '€9.10'" in get_question(rows).text


def test_three_digits_after_a_mark_are_asked_about_where_the_dialect_leaves_it_open():
    assert list_readings("arm,revenue\nA,4.848\nA,1.000\nB,5.196\n") == [{"A": (5.848, 2), "B": (5.196, 1)}]
    assert list_readings("arm;revenue\nA;4.848\nA;1.000\nB;5.196\n") == [
        {"A": (5.848, 2), "B": (5.196, 1)},
        {"A": (5848, 2), "B": (5196, 1)},
    ]


@pytest.mark.parametrize("name", ["Save €5", "½ off", "→", "№ 1", "Ã©"])
@pytest.mark.parametrize("ascii_row_count", [0, 300])
def test_valid_utf8_is_always_utf8(name, ascii_row_count):
    log = read_rows(
        [["arm", "reward"], *[["A", 0]] * ascii_row_count, *[["A", 0], [name, 1]] * 300], time_column="none"
    )
    assert set(log.names) == {"A", name}


@given(st.lists(st.from_regex(r"[0-9]{0,12}\.?[0-9]{1,9}", fullmatch=True), min_size=2, max_size=20))
def test_the_array_parser_gives_exactly_what_float_gives(cells):
    rows = [["arm", "revenue"], *(["AB"[index % 2], cell] for index, cell in enumerate(cells))]
    assert read_rows(rows, amounts=True).reward.tolist() == list(map(float, cells))


def test_blank_amounts_are_zero_only_if_the_column_has_no_other_way_to_say_so():
    rows = [["arm", "revenue"], *[["A", "₹5.50"], ["B", ""], ["B", "₹1.25"], ["A", ""]] * 3]
    assert get_arm_totals(read_rows(rows)) == {"A": (16.5, 6), "B": (3.75, 6)}
    assert "found nothing" in get_question([*rows, ["A", "₹0.00"]]).text
