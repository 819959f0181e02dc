"""`bandits replay`: what each policy would have earned on a click log."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from bandits_cli.output import (
    FormatOption,
    OutOption,
    OutputFormat,
    choose_format,
    format_examples,
    print_list_notice,
    print_warning,
    show_progress,
    validate_distinct_paths,
    write_output,
)
from bandits_cli.policies import load_policies
from bandits_cli.reading import LogsArgument, read_log_files, reads_logs, translate_questions

EXAMPLES = format_examples(
    "bandits replay clicks.csv",
    "bandits replay clicks.csv -p thompson -p ucb1:c=0.5 --delay fixed:100",
    "bandits replay export.csv --arm-column version --reward-column retention_7 --format csv",
)


@reads_logs
def replay(
    logs: LogsArgument,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            "--policy",
            "-p",
            metavar="RULE",
            help="Such as ucb1:c=0.5, or your own rule's .py file. By default, four common rules.",
        ),
    ] = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="Shuffles of the log. By default, 20.")
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", help="Decides the shuffles and the rules' random draws.")
    ] = 0,
    ties: Annotated[
        str, typer.Option(metavar="random|first", help="Which of equal arms to take.")
    ] = "random",
    delay: Annotated[
        str, typer.Option(metavar="KIND:VALUE", help="Such as fixed:100, counted in matched events.")
    ] = "instant",
    matches: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most events to play. Totals stop at 100,000 by default."),
    ] = None,
    format: FormatOption = None,
    out: OutOption = None,
    **reading: Any,
) -> None:
    """Find out from a click log what a bandit would have earned."""
    from bandits.off_policy.replay import DEFAULT_RUNS, stream_replay

    format = choose_format(format, out)
    validate_distinct_paths([*logs, *map(Path, policy or ())], [out])
    # An own rule may print.
    with translate_questions(), redirect_stdout(sys.stderr), show_progress("Replaying") as report_progress:
        log = read_log_files(logs, reading, out=out)
        policies = load_policies(policy) if policy else None
        for result in stream_replay(
            log,
            policies,
            runs=DEFAULT_RUNS if runs is None else runs,
            seed=seed,
            ties=ties,
            matches=matches,
            delay=delay,
            every=0.2,
        ):
            report_progress(result.progress)
    print_list_notice("delay", delay, result.settings.delay.values)
    if format is OutputFormat.TABLE:
        write_output(result.report(), out)
    elif format is OutputFormat.JSON:
        write_output(json.dumps(result.to_dict(), indent=2) + "\n", out)
    else:
        # CSV has no column for the verdict and the notes.
        for line in (line for line in result.report().parts if isinstance(line, str)):
            print_warning(line)
        write_output(result.to_csv(), out)
