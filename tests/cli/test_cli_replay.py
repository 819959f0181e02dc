import csv
import io
import json

import pytest

import bandits
from bandits_cli.app import dispatch_command

TOTALS = "headline,impressions,clicks\n[bold]\x1b[2Jnews,400,40\n見出し,400,120\n"
EXPORT = "userid,version,retention_1,retention_7\n" + "1,a,TRUE,FALSE\n2,b,TRUE,TRUE\n3,b,FALSE,FALSE\n" * 50


@pytest.fixture
def run_replay(tmp_path, capsys):
    def run_command(text, options=""):
        (tmp_path / "log.csv").write_text(text, "utf-8")
        return dispatch_command(["replay", str(tmp_path / "log.csv"), *options.split()]), *capsys.readouterr()

    return run_command


def test_csv_is_the_librarys_result_and_the_rest_goes_to_standard_error(run_replay):
    status, out, err = run_replay(
        TOTALS, "-p thompson -p ucb1:c=0.5 --runs 7 --seed 3 --delay fixed:9 --format csv"
    )
    log = bandits.read_log(TOTALS.encode())
    expected = bandits.replay(log, ["thompson", "ucb1:c=0.5"], runs=7, seed=3, delay="fixed:9")
    assert (status, out) == (0, expected.to_csv())
    assert [row["policy"] for row in csv.DictReader(io.StringIO(out))] == ["thompson", "ucb1:c=0.5"]
    assert "\x1b" not in out + err
    assert "800 events on 2 arms" in err and expected.verdict() in err


def test_the_table_shows_what_was_read_and_keeps_names_as_text(run_replay):
    status, out, _ = run_replay(TOTALS)
    assert status == 0 and "\x1b" not in out
    assert out.index("would have") < out.index("arm from 'headline'") < out.index("[bold]\\x1b[2Jnews")
    assert "見出し" in out and "would have earned" in out


def test_json_has_a_version_and_the_results(run_replay):
    data = json.loads(run_replay(TOTALS, "-p ucb1 --format json")[1])
    assert (data["version"], data["results"][0]["matches"], data["arms"][1]["mean_reward"]) == (1, 400, 0.3)


def test_ambiguous_columns_name_the_option_that_settles_them(run_replay):
    status, out, err = run_replay(EXPORT)
    assert (status, out) == (2, "") and err.endswith(
        "--reward-column retention_1 | --reward-column retention_7\n"
    )
    assert "reward from 'retention_7'" in run_replay(EXPORT, "-p ucb1 --reward-column retention_7")[1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", "", "empty"),
        ("arm,reward\nA,1\nB,x\n", "", "Line 3, column 2"),
        (
            "arm,reward\nA,1\nB,0\n",
            "",
            "An event matches when the rule picks the logged arm: one time in 2. Columns: arm from",
        ),
        (TOTALS, "-p tompson", "Did you mean 'thompson'"),
        (TOTALS, "--runs 0", "runs must be at least 1"),
        (TOTALS, "--delay fixed:1,2,3", "there are 2 arms"),
    ],
)
def test_bad_input_exits_2_with_one_line(run_replay, text, options, message):
    status, out, err = run_replay(text, options)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


def test_the_log_is_never_overwritten(run_replay, tmp_path):
    assert run_replay(TOTALS, f"--out {tmp_path / 'log.csv'}")[0] == 2
    assert (tmp_path / "log.csv").read_text("utf-8") == TOTALS


def test_a_log_on_standard_input_is_never_overwritten(tmp_path, monkeypatch):
    (log := tmp_path / "h.csv").write_text(TOTALS, "utf-8")
    with log.open() as file:
        monkeypatch.setattr("sys.stdin", file)
        assert dispatch_command(["replay", "-", "-o", str(log)]) == 2
    assert log.read_text("utf-8") == TOTALS


def test_the_default_rules_give_the_librarys_verdict(run_replay):
    text = "arm,visitors,conversions\nA,3000,90\nB,3000,170\n"
    expected = bandits.replay(bandits.read_log(text.encode())).verdict()
    assert json.loads(run_replay(text, "--format json")[1])["verdict"] == expected
