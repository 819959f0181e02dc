"""The standard charts and tables of an experiment's result. A `round` of None means the last."""

import numpy as np

from bandits.core.arrays import Indices
from bandits.core.formatting import (
    choose_decimals,
    format_count,
    format_estimate,
    format_number,
    format_percent,
)
from bandits.experiment import Experiment
from bandits.figures.controls import Scrubber
from bandits.figures.experiments import get_recorded_round
from bandits.policies.series_styles import zip_with_styles
from bandits.simulation.outcome import Outcome
from bandits.simulation.result import Result
from bandits.stats.estimates import estimate_means
from bandits.views.blocks import Cell, Sentence, Table
from bandits.views.charts import (
    MAX_POINTS,
    Axis,
    Cursor,
    Line,
    LineChart,
    Reference,
    Row,
    RowChart,
    build_histograms,
    downsample_indices,
)
from bandits.views.nodes import Node

# With more arms than this, a table gives only the best arm's share.
MAX_ARM_COLUMNS = 10
_HISTOGRAM_BINS = 40


def truncate_rows(rows: Indices, row_count: int) -> Indices:
    """The `rows` among the first `row_count`, and the last of those, so that a growing line stays stable."""
    last_row = row_count - 1
    return np.append(rows[rows < last_row], last_row)


def select_plotted_rows(experiment: Experiment, outcome: Outcome, *, log: bool = False) -> Indices:
    """Indices of the checkpoints to plot."""
    return truncate_rows(downsample_indices(experiment.checkpoints, log=log), len(outcome.rounds))


def build_regret_lines(result: Result, *, log: bool = False) -> list[Line]:
    """Each policy's mean regret with its 95% band."""
    lines = []
    for outcome, label, style in zip_with_styles(result, result.experiment.policies):
        rows = select_plotted_rows(result.experiment, outcome, log=log)
        regret = estimate_means(outcome.run_regret[rows])
        low, high = (regret.low, regret.high) if outcome.runs > 1 else (None, None)
        lines.append(Line(label, outcome.rounds[rows], regret.mean, low=low, high=high, **style))
    return lines


def build_round_axis(experiment: Experiment, *, log: bool = False) -> Axis:
    return Axis("Round", minimum=1 if log else 0, maximum=experiment.rounds, log=log)


def build_round_cursor(experiment: Experiment, round: int | None) -> Cursor:
    return Cursor("round", get_recorded_round(experiment, round), 1, experiment.rounds)


def build_round_scrubber(experiment: Experiment, round: int | None, *, log: bool = False) -> Scrubber:
    last_round = experiment.rounds
    # With sparse checkpoints, one key press must still reach the next checkpoint.
    is_sparse = len(experiment.checkpoints) < last_round and last_round % MAX_POINTS == 0 and not log
    step = last_round // MAX_POINTS if is_sparse else 1
    text = f"{get_recorded_round(experiment, round):,}"
    return Scrubber(
        "round", "Read at round", round or last_round, step, last_round, step=step, text=text, log=log
    )


def build_regret_chart(result: Result, cursor: Cursor | None = None, *, log: bool = False) -> LineChart:
    experiment = result.experiment
    references = [
        Reference(switch.round, "the arms change" if index == 0 else "")
        for index, switch in enumerate(experiment.arms.switches)
        if switch.round <= experiment.rounds
    ]
    return LineChart(
        "Regret: the reward lost so far",
        build_round_axis(experiment, log=log),
        Axis(minimum=None if log else get_regret_minimum(experiment), log=log),
        build_regret_lines(result, log=log),
        references=references,
        cursor=cursor,
    )


def build_spread_chart(result: Result, round: int) -> RowChart:
    """A histogram of each policy's regret over its runs."""
    samples = [outcome.run_regret[result.index(round)] for outcome in result]
    series = zip_with_styles(samples, result.experiment.policies)
    rows = []
    for (sample, label, style), shape in zip(series, build_histograms(samples, _HISTOGRAM_BINS), strict=True):
        low, high = (format_number(end, choose_decimals(end)) for end in (sample.min(), sample.max()))
        text = low if low == high else f"{low} to {high}"
        rows.append(Row(label, sample.mean(), text=text, shape=shape, colour=style["colour"]))
    title = f"The runs' regret after {format_count(round, 'round')}; the dot is the mean"
    return RowChart(title, Axis("Regret", minimum=get_regret_minimum(result.experiment)), rows)


def get_regret_minimum(experiment: Experiment) -> float | None:
    """None against an adversary, where regret can be negative."""
    return None if experiment.arms.adversary else 0


def build_share_table(result: Result, round: int | None = None, *, show_means: bool = True) -> Table:
    """A row for each policy: its share of the pulls on each arm, and its regret.

    Where the arms' means vary by run or round, it gives only the share on the best arm.
    """
    arms = result.experiment.arms
    recorded_round = result.recorded(round)
    row_index = result.index(recorded_round)
    has_arm_columns = bool(arms.means) and arms.stationary and arms.count <= MAX_ARM_COLUMNS
    columns: list[str | Cell] = ["Rule", "Best arm"]
    if has_arm_columns:
        columns = [Cell("Rule", detail="true chance:" if arms.rewards == "revenue" else "true mean:")]
        for name, mean in zip(arms.names, arms.means, strict=True):
            detail = f"{mean:g}" if show_means else "?"
            columns.append(Cell(name, detail=detail, strong=show_means and mean == max(arms.means)))
    rows = []
    for outcome, label, style in zip_with_styles(result, result.experiment.policies):
        if has_arm_columns:
            shares = outcome.shares[row_index].tolist()
        else:
            shares = [outcome.best_share.at(row_index).mean]
        share_cells = [Cell(format_percent(share), bar=share, colour=style["colour"]) for share in shares]
        regret_cell = Cell(format_estimate(result.regret(outcome, recorded_round)))
        rows.append([Cell(label, **style), *share_cells, regret_cell])
    caption = f"Share of the pulls, and regret, after {format_count(recorded_round, 'round')}"
    return Table(caption, [*columns, "Regret"], rows)


def build_race_report(result: Result, round: int | None, *, show_means: bool = True) -> list[Node]:
    """The regret chart, a round slider, and the table and verdict for that round."""
    experiment = result.experiment
    return [
        build_regret_chart(result, build_round_cursor(experiment, round)),
        build_round_scrubber(experiment, round),
        build_share_table(result, round, show_means=show_means),
        Sentence(result.verdict(result.recorded(round))),
    ]
