"""`bandits learn`: which arm to show to which visitor, and whether that pays."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from bandits import InputError
from bandits.core.files import validate_writable
from bandits.core.scheduler import map_progress, run_to_completion
from bandits.core.validation import validate_number
from bandits_cli.output import (
    FormatOption,
    OutOption,
    OutputFormat,
    choose_format,
    format_examples,
    print_warning,
    show_progress,
    validate_distinct_paths,
    write_output,
)
from bandits_cli.reading import LogsArgument, read_log_files, reads_logs, translate_questions

EXAMPLES = format_examples(
    "bandits learn export.csv --features age,country,device",
    "bandits learn orders.csv --features age,country --cost coupon=2.5",
    "bandits learn export.csv --features age,country --save-agent agent.json",
)


@reads_logs
def learn(
    logs: LogsArgument,
    cost: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ARM=VALUE", help="The cost of showing an arm once, in the reward's units. Repeat it."
        ),
    ] = None,
    save_agent: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the policy to this new file, for Agent.load.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides the split of the visitors into folds.")] = 0,
    format: FormatOption = None,
    out: OutOption = None,
    **reading: Any,
) -> None:
    """Learn who should get which arm, and whether personalising pays."""
    from bandits.off_policy.learning import stream_learning

    format, costs = choose_format(format, out), _parse_costs(cost or ())
    validate_distinct_paths(logs, [out, save_agent])
    if save_agent is not None:
        validate_writable(save_agent)
        if save_agent.is_file() and save_agent.stat().st_size:
            raise InputError(f"--save-agent {save_agent} exists, and may hold a live agent. Name a new file.")
    with translate_questions(), show_progress("Learning") as report_progress:
        log = read_log_files(logs, reading, out=out)
        learned = run_to_completion(map_progress(stream_learning(log, costs, seed=seed), report_progress))
    if save_agent is not None:
        learned.to_agent().save(save_agent)
    if format is OutputFormat.TABLE:
        write_output(learned.report(), out)
    elif format is OutputFormat.JSON:
        write_output(json.dumps(learned.to_dict(), indent=2) + "\n", out)
    else:
        for line in (learned.verdict(), *learned.notes):
            print_warning(line)
        write_output(learned.to_csv(), out)


def _parse_costs(assignments: Sequence[str]) -> dict[str, float]:
    costs: dict[str, float] = {}
    for assignment in assignments:
        arm, separator, value = assignment.rpartition("=")
        if not separator or arm.strip() in costs:
            raise InputError(f"--cost takes ARM=VALUE, once for each arm; got {assignment!r:.40}.", "costs")
        costs[arm.strip()] = validate_number(value, f"The cost of {arm!r:.40}", field="costs")
    return costs
