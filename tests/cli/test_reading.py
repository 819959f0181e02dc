"""The reading options on the command line."""

import inspect
import shlex

import pytest

import bandits
from bandits.logs import ReadOptions
from bandits_cli.app import dispatch_command
from bandits_cli.reading import reads_logs
from support.exports import EXPORTS, format_csv


@pytest.mark.parametrize("kind", [kind for kind, export in EXPORTS.items() if export.answer])
def test_a_question_ends_with_options_to_paste(kind, tmp_path, capsys):
    (tmp_path / "log.csv").write_text(format_csv(EXPORTS[kind].rows))
    line = ["replay", str(tmp_path / "log.csv"), "-p", "greedy", "--runs", "2"]
    assert dispatch_command(line) == 2
    assert (
        dispatch_command([*line, *shlex.split(capsys.readouterr().err.rpartition(": ")[2].split(" | ")[0])])
        == 0
    )
    assert (
        f"{sum(visitors for _, visitors in EXPORTS[kind].expected.values()):,} events"
        in capsys.readouterr().out
    )


def test_a_question_shows_what_each_answer_gives(tmp_path, capsys):
    (tmp_path / "log.csv").write_text(format_csv(EXPORTS["running totals"].rows))
    assert dispatch_command(["analyse", str(tmp_path / "log.csv")]) == 2
    conversions, visitors = EXPORTS["running totals"].expected["New"]
    assert (
        f"(1) each row includes the earlier ones: New {conversions:,} of {visitors:,}"
        in capsys.readouterr().err
    )


def test_a_saved_schema_reads_the_next_export_with_no_question(tmp_path, capsys):
    rows, log, schema = EXPORTS["running totals"].rows, tmp_path / "log.csv", tmp_path / "schema.toml"
    log.write_text(format_csv(rows[:-2]))
    assert (
        dispatch_command(["analyse", str(log), "--running-totals", "yes", "--save-schema", str(schema)]) == 0
    )
    log.write_text(format_csv(rows))
    assert dispatch_command(["analyse", str(log), "--schema", str(schema)]) == 0
    assert f"{sum(row[2] for row in rows[-2:]):,} events" in capsys.readouterr().out
    assert dispatch_command(["analyse", str(log), "--schema", str(schema), "--save-schema", str(log)]) == 2
    assert "also reads it" in capsys.readouterr().err and log.read_text() == format_csv(rows)


def test_the_command_line_has_every_argument_of_read_log():
    arguments = inspect.signature(bandits.read_log).parameters.keys() - {"source"}
    assert arguments == inspect.signature(reads_logs(lambda **reading: None)).parameters.keys() - {
        "save_schema"
    }
    assert arguments - {"join"} == vars(ReadOptions()).keys() - {"by"}
