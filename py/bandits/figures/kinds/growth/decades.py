"""The growth figure's views by decade of rounds: how regret grows, and which policy leads."""

from dataclasses import replace
from math import log

import numpy as np

from bandits.core.formatting import choose_decimals, format_estimate, format_list, format_number
from bandits.experiment import Experiment
from bandits.figures import Axis, Cell, Line, LineChart, Node, Note, Reference, Sentence, Table, results
from bandits.figures.experiments import format_method_caption
from bandits.figures.lesson_nodes import build_estimate_cell, format_power_of_ten
from bandits.policies.series_styles import build_short_labels, zip_with_styles
from bandits.simulation import growth
from bandits.simulation.result import Result

FIRST_DECADE = 100
# Earlier rounds are all first pass, and would take a fifth of a log axis.
FIRST_PLOTTED_ROUND = 10
_PENDING_CELL = Cell("…")


def build_growth_view(result: Result) -> list[Node]:
    caption = format_method_caption(result.experiment)
    if not any(outcome.run_regret[-1].any() for outcome in result):
        text = "Every arm is as good as the best, so no rule has any regret, and there is no growth to draw."
        return [Sentence(text), _build_regret_table(result), Note(caption)]
    caption += _format_limit_caption(result.experiment)
    return [_build_chart(result), _build_verdict(result), _build_growth_table(result), Note(caption)]


def build_lead_view(result: Result) -> list[Node]:
    caption = format_method_caption(result.experiment)
    return [_build_lead_table(result), _build_verdict(result), _build_regret_table(result), Note(caption)]


def _build_verdict(result: Result) -> Sentence:
    return Sentence(f"{growth.lead_story(result)} {result.verdict()}".strip())


def _drop_first_rounds(line: Line) -> Line:
    is_plotted = np.asarray(line.x) >= FIRST_PLOTTED_ROUND
    arrays = {name: getattr(line, name) for name in ("x", "y", "low", "high")}
    return replace(
        line, **{name: values[is_plotted] for name, values in arrays.items() if values is not None}
    )


def _build_chart(result: Result) -> LineChart:
    experiment = result.experiment
    lines = [_drop_first_rounds(line) for line in results.build_regret_lines(result, log=True)]
    if constant := growth.lai_robbins(experiment.arms):
        rounds = np.geomspace(FIRST_PLOTTED_ROUND, experiment.rounds, 25)
        lines.append(Line("Limit slope", rounds, constant * np.log(rounds), style="guide"))
    references = [
        Reference(change.round, "the lead changes" if index == 0 else "", low=change.low, high=change.high)
        for index, change in enumerate(growth.lead_changes(result))
    ]
    title = "Regret so far, on log–log axes"
    x_axis = Axis("Round", minimum=FIRST_PLOTTED_ROUND, maximum=experiment.rounds, log=True)
    return LineChart(title, x_axis, Axis(log=True), lines, references=references, height=340)


def _format_limit_caption(experiment: Experiment) -> str:
    if not (constant := growth.lai_robbins(experiment.arms)):
        return ""
    decimals = choose_decimals(constant)
    return (
        f" The thin line is Lai and Robbins's {format_number(constant, decimals)} ln t, which adds "
        f"{format_number(constant * log(10), decimals)} in each tenfold. "
        "It is a slope in the limit, not a floor."
    )


def _list_horizons(experiment: Experiment) -> list[int]:
    """Includes those not yet reached, so that the tables keep their shape while the result grows."""
    return sorted({*growth.list_powers_of_ten(FIRST_DECADE, experiment.rounds), experiment.rounds})


def _build_regret_table(result: Result) -> Table:
    horizons, rows = _list_horizons(result.experiment), []
    for outcome, label, style in zip_with_styles(result, result.experiment.policies):
        cells = [
            build_estimate_cell(result.regret(outcome, t)) if t <= result.reached else _PENDING_CELL
            for t in horizons
        ]
        rows.append([Cell(label, **style), *cells])
    return Table("Regret after this many rounds", ["Rule", *map(format_power_of_ten, horizons)], rows)


def _build_growth_table(result: Result) -> Table:
    decade_ends, rows = growth.list_powers_of_ten(10 * FIRST_DECADE, result.experiment.rounds), []
    for outcome, label, style in zip_with_styles(result, result.experiment.policies):
        factors = growth.per_tenfold(result, outcome, FIRST_DECADE)
        cells = [build_estimate_cell(factors[t], 2) if t in factors else _PENDING_CELL for t in decade_ends]
        rows.append([Cell(label, **style), *cells])
    headings = [f"{format_power_of_ten(t // 10)} → {format_power_of_ten(t)}" for t in decade_ends]
    return Table("Growth per tenfold: 10 is linear, and logarithmic heads for 1", ["Rule", *headings], rows)


def _build_lead_table(result: Result) -> Table:
    rows = [
        [f"{t:,}", _describe_lead(result, t) if t <= result.reached else _PENDING_CELL.text]
        for t in _list_horizons(result.experiment)
    ]
    return Table("Who leads", ["Round", "Least regret"], rows, prose=[1])


def _describe_lead(result: Result, round: int) -> str:
    labels = dict(zip(result, build_short_labels(result.experiment.policies), strict=True))
    if len(leaders := result.leaders(round)) > 1:
        return f"Too close to call: {format_list([labels[leader] for leader in leaders])}"
    best, *rivals = result.ranking(round)
    if not rivals:
        return f"{labels[best]}, with no rival"
    lead = format_estimate(result.difference(rivals[0], best, round))
    return f"{labels[best]}, by {lead} over {labels[rivals[0]]}"
