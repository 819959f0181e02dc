import csv
import io
import json

import pytest

from bandits.planner import Design, find_detectable_lift, find_sample_size
from bandits_cli.app import dispatch_command


@pytest.fixture
def run_plan(capsys):
    def run_command(options):
        return dispatch_command(["plan", *options.split()]), *capsys.readouterr()

    return run_command


def test_json_holds_the_librarys_numbers(run_plan):
    status, out, _ = run_plan(
        "--rates 3%,3.6% --visitors 4,000 --alpha 10% --power 0.9 --days 9 --format json"
    )
    design = Design("3%, 3.6%", 4000, alpha=0.1, power=0.9)
    data, size = json.loads(out), find_sample_size(design)
    assert (status, data["version"], data["days"], data["horizon"]) == (0, 1, size.days, size.horizon)
    assert [length["detectable_lift"] for length in data["lengths"]] == [find_detectable_lift(design, 9)]


def test_the_table_starts_with_the_length_and_gives_the_next_command(run_plan):
    status, out, err = run_plan("--rates 3%,3.6% --visitors 4000 --days 9")
    horizon = find_sample_size(Design("3%, 3.6%", 4000)).horizon
    assert (status, err) == (0, "") and out.startswith("A plain test needs")
    assert f"bandits analyse LOG --horizon {horizon} --alpha 0.05" in out


def test_equal_rates_give_only_the_detectable_lifts(run_plan):
    status, out, err = run_plan("--rates 3%,3% --visitors 4000 --days 7 --days 28 --format csv")
    week, month = csv.DictReader(io.StringIO(out))
    assert status == 0 and "no lift over A" in err and week["power"] == ""
    assert float(week["detectable_lift"]) > 2 * float(month["detectable_lift"]) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rates 3% --visitors 4000", "rates must hold from 2 to 10 values"),
        ("--rates 3%,4% --visitors 0", "visitors must be at least 1, not 0"),
        ("--rates 3%,4% --visitors 4000 --power 80", "power must be from 0.5 to 0.99"),
        ("--rates 3%,4% --visitors 4000 --days 0", "days must be at least 1, not 0"),
        ("--rates 3%,4%", "--visitors"),
    ],
)
def test_bad_input_exits_2_with_one_line(run_plan, options, message):
    status, out, err = run_plan(options)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
