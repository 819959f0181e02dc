"""`bandits run`."""

import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

import bandits
from bandits import Experiment, InputError, Report, Result
from bandits.core.files import validate_writable
from bandits.environments.delays import DELAY_KINDS
from bandits.experiment import TIE_RULES
from bandits.simulation.report import build_full_report, build_regret_plot
from bandits_cli.experiments import read_experiment
from bandits_cli.output import (
    FormatOption,
    OutOption,
    OutputFormat,
    choose_format,
    format_examples,
    print_list_notice,
    show_progress,
    validate_distinct_paths,
    write_output,
)
from bandits_cli.policies import load_arms, load_policies
lazy from bandits.simulation.sweep_report import build_plot
lazy from bandits.simulation.sweeps import Sweep, create_cached_runner, plan_sweep
lazy from bandits_cli.jobs import run_on_processes

MAX_JOBS = 256
_PROGRESS_INTERVAL_SECONDS = 0.1
EXAMPLES = format_examples(
    "bandits run --arms 0.6,0.5,0.4 -p greedy -p epsilon-greedy:epsilon=0.1 -p ucb1:c=0.5",
    "bandits run --arms 0.6,0.5,0.4 -p ucb1 --rounds 1e5 --runs 30 --at 1000,1e5 --format csv",
    "bandits run --arms \"random = 10, rewards = 'gaussian'\" -p optimistic -p gradient",
    'bandits run --arms "linear = 5, features = 5, noise = 0.5" -p linucb -p linear-thompson',
    "bandits run --arms 0.6,0.5 -p ucb1 -p thompson --sweep gap=0.01,0.03,0.1",
    "bandits run --arms 0.6,0.5 -p ucb1 --sweep c=0.2,1 --sweep gap --measure best_share --plot sweep.png",
    "bandits run experiment.toml --seed 1 --jobs 2 --plot regret.png",
    "bandits run experiment.toml -p my_rule.py -p thompson",
)
_DELAY_EXAMPLES = ", ".join(f"{name}:{kind.example:g}" for name, kind in DELAY_KINDS.items() if kind.example)


def _create_option(key: str, metavar: str, help: str) -> Any:
    """Return a text option without a default, so that it overrides a file's `key` only if given."""
    default = inspect.signature(Experiment).parameters[key].default
    default_note = f" By default {default}." if isinstance(default, int | str) else ""
    return typer.Option(f"--{key}", metavar=metavar, help=help + default_note)


def run(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="EXPERIMENT", help="A TOML file, or a JSON result. Options override it."),
    ] = None,
    arms: Annotated[
        str | None,
        _create_option(
            "arms", "MEANS", "Each arm's chance of a reward, TOML pairs, or an environment's .py file."
        ),
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            "--policy", "-p", metavar="NAME", help="Such as ucb1:c=0.5, or your own rule's .py file."
        ),
    ] = None,
    rounds: Annotated[str | None, _create_option("rounds", "N", "Pulls in each run.")] = None,
    runs: Annotated[str | None, _create_option("runs", "N", "Independent repeats.")] = None,
    seed: Annotated[str | None, _create_option("seed", "N", "Determines every random draw.")] = None,
    at: Annotated[
        str | None, _create_option("at", "N,N", "The rounds to report. By default the last.")
    ] = None,
    ties: Annotated[
        str | None, _create_option("ties", "|".join(TIE_RULES), "Which of equal arms to pull.")
    ] = None,
    delay: Annotated[
        str | None, _create_option("delay", "KIND:N", f"Late feedback: {_DELAY_EXAMPLES}.")
    ] = None,
    jobs: Annotated[
        int,
        typer.Option(
            "--jobs", "-j", metavar="N", min=1, max=MAX_JOBS, help="Processes. Same result with any."
        ),
    ] = 1,
    format: FormatOption = None,
    out: OutOption = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also save every run, as JSON for Result.load or Sweep.load."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw a chart, as .png, .svg or .pdf.")
    ] = None,
    log: Annotated[bool, typer.Option("--log", help="Give the plot logarithmic axes.")] = False,
    sweep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=N,N",
            help="Repeat at each value of gap, arms, rounds, delay or a parameter. Give two for every pair.",
        ),
    ] = None,
    measure: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A sweep's measure: regret (default), reward, best_share, stuck, lost_best or share_A.",
        ),
    ] = None,
    histogram: Annotated[
        bool, typer.Option("--histogram", help="Add the spread of the runs' final regret.")
    ] = False,
) -> None:
    """Race policies on simulated arms, all on the same random draws."""
    output_format = choose_format(format, out)
    if save:
        validate_writable(save)
    if log and not plot:
        raise InputError("--log is for plots. Add --plot FILE.")
    if measure is not None and not sweep:
        raise InputError(f"--measure {measure:.40} is for sweeps. Add --sweep NAME.")
    if sweep and (at or histogram):
        raise InputError("--sweep takes no --at or --histogram: it reports the last round's means.")
    if histogram and output_format is not OutputFormat.TABLE:
        raise InputError("--histogram is for tables. For each run's regret, use --save.")
    # A source file's name may be followed by a colon and its parameters.
    source_paths = [Path(re.sub(r"(?i)(?<=\.py):.*", "", spec)) for spec in (arms, *(policy or ())) if spec]
    validate_distinct_paths([file, *source_paths], [out, save, plot])
    if plot:
        _validate_plot_path(plot)
    with redirect_stdout(sys.stderr):  # a user's code must not write into the results
        overrides = {
            "arms": None if arms is None else load_arms(arms),
            "policies": load_policies(policy) if policy else None,
            "rounds": rounds,
            "runs": runs,
            "seed": seed,
            "at": at,
            "ties": ties,
            "delay": delay,
        }
        experiment = read_experiment(file, overrides)
        if sweep:
            result: Result | Sweep = _run_sweep(experiment, sweep, measure or "regret", jobs)
        else:
            result = _run_experiment(experiment, jobs)
    try:
        if save:
            result.save(save)
        if plot:
            _save_plot(result, plot, log=log)
    finally:  # the numbers are written even if a file fails
        write_output(_format_result(result, output_format, histogram=histogram), out)


def _validate_plot_path(path: Path) -> None:
    try:
        from bandits.views.plots import get_image_format
    except ModuleNotFoundError as error:  # Matplotlib is optional
        raise InputError(str(error)) from None
    get_image_format(path)


def _save_plot(result: Result | Sweep, path: Path, *, log: bool) -> None:
    from bandits.views.plots import save_plot

    if isinstance(result, Result):
        save_plot(build_regret_plot(result, log=log), path)
    else:
        save_plot(build_plot(result, log=log), path)


def _run_experiment(experiment: Experiment, job_count: int) -> Result:
    with show_progress("Running") as on_progress:
        if job_count == 1:
            return bandits.run(experiment, progress=on_progress)
        return run_on_processes(experiment, job_count, on_progress)


def _run_sweep(experiment: Experiment, specs: list[str], measure: str, job_count: int) -> Sweep:
    settings = [(name, values or None) for name, _, values in (spec.partition("=") for spec in specs)]
    sweep = plan_sweep(experiment, settings, measure)
    for axis, (_, raw_values) in zip(sweep.axes, settings, strict=True):
        print_list_notice(
            "sweep", raw_values, list(map(int, axis.values)) if axis.is_integer else axis.values
        )
    with show_progress("Sweeping") as on_progress:

        def report_point_progress(fraction: float) -> None:
            on_progress((len(sweep.completed_points) + fraction) / len(sweep.points))

        def run_point_on_processes(varied: Experiment) -> Iterator[tuple[float, Result]]:
            yield 1.0, run_on_processes(varied, job_count, report_point_progress)

        runner = (
            create_cached_runner(_PROGRESS_INTERVAL_SECONDS) if job_count == 1 else run_point_on_processes
        )
        for fraction in sweep.run_points(runner):
            on_progress(fraction)
    return sweep


def _format_result(result: Result | Sweep, output_format: OutputFormat, *, histogram: bool) -> str:
    if output_format is OutputFormat.CSV:
        return result.to_csv()
    if output_format is OutputFormat.JSON:
        return result.to_json(history=False)
    if histogram and isinstance(result, Result):
        return Report(build_full_report(result, histogram=True))
    return result.report()
