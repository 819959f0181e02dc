"""`bandits plan`: how long a test must run, and the smallest lift that its traffic can detect."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from bandits.views.tables import render_csv
from bandits_cli.output import (
    FormatOption,
    OutOption,
    OutputFormat,
    choose_format,
    format_examples,
    print_warning,
    write_output,
)

EXAMPLES = format_examples(
    "bandits plan --rates 3%,3.3% --visitors 4000",
    "bandits plan --rates 3%,3.3%,3.1% --visitors 4000 --days 28 --power 90% --format json",
    "bandits plan --rates 3%,3.3% --visitors 4000 --order-values 60 --correlation 0.5",
)
FORMAT_VERSION = 1
_DEFAULT_DAY_COUNTS = (7, 14, 28)


def plan(
    rates: Annotated[
        str, typer.Option(metavar="A,B,…", help="The conversion rates that you expect, the control first.")
    ],
    visitors: Annotated[str, typer.Option(metavar="N", help="Visitors a day, over all variants.")],
    days: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Show what a test of this length detects. By default 7, 14 and 28."),
    ] = None,
    alpha: Annotated[str, typer.Option(metavar="P", help="The chance of a false result.")] = "0.05",
    power: Annotated[str, typer.Option(metavar="P", help="The chance of finding the lift.")] = "0.8",
    correlation: Annotated[
        str, typer.Option(metavar="R", help="The metric's correlation with a covariate from before the test.")
    ] = "0",
    order_values: Annotated[
        str, typer.Option(metavar="A,B,…", help="To count revenue: the mean order value, for all or each.")
    ] = "",
    order_spread: Annotated[
        str, typer.Option(metavar="SD", help="The standard deviation of the logarithm of an order's value.")
    ] = "1",
    format: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Find how long an A/B test must run, and the smallest lift that it can detect."""
    from bandits.planner import Design, find_sample_size
    from bandits.planner.report import Sensitivity, build_sensitivity_table, describe_sample_size

    format = choose_format(format, out)
    design = Design(
        rates,
        visitors,
        order_values=order_values,
        order_spread=order_spread,
        alpha=alpha,
        power=power,
        correlation=correlation,
    )
    sensitivities = [Sensitivity.from_design(design, day_count) for day_count in days or _DEFAULT_DAY_COUNTS]
    size = find_sample_size(design)
    sentences = [describe_sample_size(design, size)]
    if size is not None:
        sentences.append(
            f"Read it with: bandits analyse LOG --horizon {size.horizon} --alpha {design.alpha:g}"
        )
    rows = [asdict(sensitivity) for sensitivity in sensitivities]
    match format:
        case OutputFormat.TABLE:
            write_output([*sentences, build_sensitivity_table(design, sensitivities)], out)
        case OutputFormat.JSON:
            data = {
                "version": FORMAT_VERSION,
                "days": size and size.days,
                "horizon": size and size.horizon,
                "simulated_power": size and size.power,
                **asdict(design),
                "lengths": rows,
                "verdict": sentences[0],
            }
            write_output(json.dumps(data, indent=2) + "\n", out)
        case OutputFormat.CSV:
            for sentence in sentences:
                print_warning(sentence)
            write_output(render_csv(rows[0], [row.values() for row in rows]), out)
