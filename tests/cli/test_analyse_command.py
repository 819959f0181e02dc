import csv
import io
import json
from xml.etree import ElementTree

import pytest

import bandits
from bandits_cli.app import dispatch_command
from support.abtests import encode_csv, format_day

MARKUP_NAME = "<img src=x>"


@pytest.fixture
def path(tmp_path):
    rows = [
        (test, format_day(day), arm, 2000 + day % 2, base - day % 3)
        for test in ("t1", "t2")
        for day in range(9)
        for arm, base in (("old", 60), (MARKUP_NAME, 85))
    ]
    path = tmp_path / "log.csv"
    path.write_bytes(encode_csv(("test_id", "date", "arm", "visitors", "clicks"), rows))
    return path


@pytest.fixture
def run_analyse(path, capsys):
    def run_command(*options):
        return dispatch_command(["analyze", str(path), *map(str, options)]), *capsys.readouterr()

    return run_command


def test_several_tests_raise_a_question_that_by_answers(run_analyse):
    status, output, errors = run_analyse()
    assert (status, output) == (2, "")
    assert "--only test_id=t1" in errors
    status, output, errors = run_analyse("--by", "test_id", "--format", "csv")
    assert [row["decision"] for row in csv.DictReader(io.StringIO(output))] == ["beaten", "winner"] * 2
    assert "wins" in errors


def test_options_give_the_result_of_the_library(run_analyse, path):
    options = ["--horizon", "50,000", "--alpha", "10%", "--min-lift", "2%"]
    status, output, _ = run_analyse("--only", "test_id=t1", "--format", "json", *options)
    expected = bandits.analyse(
        bandits.read_log(path, only="test_id=t1"), horizon=50_000, alpha=0.1, min_lift=0.02
    )
    assert status == 0
    assert json.loads(output) == expected.to_dict()


def test_an_invalid_option_exits_with_one_message(run_analyse):
    status, output, errors = run_analyse("--only", "test_id=t1", "--alpha", "95")
    assert (status, output) == (2, "")
    assert "alpha must be from" in errors


def test_the_html_report_escapes_names_and_loads_nothing(run_analyse, path):
    report = path.with_name("report.html")
    assert run_analyse("--only", "test_id=t1", "-o", report)[0] == 0
    page = report.read_text("utf-8")
    assert page == bandits.analyse(bandits.read_log(path, only="test_id=t1")).to_html()
    assert MARKUP_NAME not in page
    assert "http" not in page
    assert page.count("<h1>") == 1
    assert "Method:" in page
    charts = [
        ElementTree.fromstring(f"<svg{part.partition('</svg>')[0]}</svg>") for part in page.split("<svg")[1:]
    ]
    assert [MARKUP_NAME in "".join(chart.itertext()) for chart in charts] == [True, True]
