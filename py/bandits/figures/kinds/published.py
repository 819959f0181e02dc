"""A published 30-run experiment beside ours, each figure with the range that 30 runs usually give."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import override

import numpy as np

from bandits import rng
from bandits.core.arrays import Floats
from bandits.core.formatting import choose_decimals, format_number
from bandits.experiment import Experiment
from bandits.figures import (
    Cell,
    Controls,
    Figure,
    FigureSettings,
    Group,
    IntegerField,
    Node,
    Note,
    Sentence,
    Table,
    experiments,
    results,
    setting,
)
from bandits.figures.experiment_settings import seed_setting, ties_setting
from bandits.figures.lesson_nodes import build_estimate_cell, build_ties_choice, format_power_of_ten
from bandits.simulation import growth
from bandits.simulation.result import Result
from bandits.stats.estimates import Estimate, estimate_mean

# Y. Yamagishi (2026), "Which Way of Exploring Is Better Is Decided Not by the Loss at One Moment but by How
# the Loss Grows", YOI paper 873.
PUBLISHED = Experiment([0.6, 0.5, 0.4], ["greedy", "epsilon-greedy", "ucb1"], rounds=100_000, runs=30)
DECADES = (100, 1_000, 10_000, 100_000)
REGRET = {
    "greedy": (6.480000, 54.736667, 504.796667, 5004.796667),
    "epsilon-greedy": (5.533333, 24.043333, 122.396667, 1023.296667),
    "ucb1": (7.743333, 46.323333, 145.970000, 266.916667),
}
STUCK_GREEDY_RUNS = 10

RUNS_OPTIONS = (300, 1_000, 3_000)
RESAMPLE_COUNT = 2_000
_POLICIES = dict(zip(PUBLISHED.names, PUBLISHED.policies, strict=True))


@dataclass(frozen=True)
class Comparison:
    """One published value, our estimate of it, and its value in each resampled 30-run experiment."""

    policy_name: str
    quantity: str
    published: float
    estimate: Estimate[float]
    resampled: Floats

    @property
    def resampled_interval(self) -> tuple[float, float]:
        """The central 95% of the resampled values. They are skewed, so mean ± error would not fit."""
        low, high = np.quantile(self.resampled, [0.025, 0.975]).round(9).tolist()
        return low, high

    @property
    def is_consistent(self) -> bool:
        low, high = self.resampled_interval
        return low <= self.published <= high


def compare_with_published(result: Result) -> dict[str, list[Comparison]]:
    """Every published value, by the caption of its table."""
    run_count = min(outcome.runs for outcome in result)
    keys = rng.derive_keys(result.experiment.seed, rng.Stream.RESAMPLE, range(RESAMPLE_COUNT))
    sampled_runs = (rng.draw_uniform(keys[:, None], np.arange(PUBLISHED.runs)) * run_count).astype(np.intp)
    regrets, growth_factors, final_regrets = [], [], {}
    for name, published_regrets in REGRET.items():
        by_decade = []
        for t, published in zip(DECADES, published_regrets, strict=True):
            resampled = result[name].run_regret[result.index(t)][sampled_runs].mean(axis=1)
            quantity = f"{format_power_of_ten(t)} rounds"
            by_decade.append(Comparison(name, quantity, published, result.regret(name, t), resampled))
        factors = growth.per_tenfold(result, name, DECADES[0])
        for (earlier, later), (t, factor) in zip(pairwise(by_decade), factors.items(), strict=True):
            quantity = f"growth {format_power_of_ten(t // 10)} → {format_power_of_ten(t)}"
            growth_factors.append(_compare_ratio(quantity, later, earlier, factor))
        regrets += by_decade
        final_regrets[name] = by_decade[-1]
    ratios = [
        _compare_ratio(
            "regret ÷ UCB1's", final_regrets[name], final_regrets["ucb1"], growth.ratio(result, name, "ucb1")
        )
        for name in ("greedy", "epsilon-greedy")
    ]
    is_stuck = result["greedy"].stuck
    stuck_count = Comparison(
        "greedy",
        f"stuck runs in {PUBLISHED.runs}",
        STUCK_GREEDY_RUNS,
        estimate_mean(np.where(is_stuck, float(PUBLISHED.runs), 0.0)),
        is_stuck[sampled_runs].sum(axis=1, dtype=np.float64),
    )
    return {"Regret": regrets, "Growth per tenfold": growth_factors, "The last round": [*ratios, stuck_count]}


def _compare_ratio(
    quantity: str, numerator: Comparison, denominator: Comparison, estimate: Estimate[float]
) -> Comparison:
    published = numerator.published / denominator.published
    resampled = numerator.resampled / denominator.resampled
    return Comparison(numerator.policy_name, quantity, published, estimate, resampled)


class PublishedSettings(FigureSettings):
    runs: int = setting("runs", IntegerField(min(RUNS_OPTIONS), min(RUNS_OPTIONS), max(RUNS_OPTIONS)))
    seed: int = seed_setting()
    ties: str = ties_setting()


class PublishedFigure(Figure[PublishedSettings, Result]):
    settings_type = PublishedSettings

    @override
    def compute_results(self, settings: PublishedSettings) -> Iterator[tuple[float, Result]]:
        return experiments.simulate(
            PUBLISHED.replace(runs=settings.runs, seed=settings.seed, ties=settings.ties)
        )

    @override
    def build_nodes(self, settings: PublishedSettings, result: Result) -> list[Node]:
        controls = Controls(
            [
                experiments.build_count_choice("runs", "Our runs", settings.runs, RUNS_OPTIONS),
                build_ties_choice(settings.ties),
                experiments.build_seed_entry(settings.seed),
            ]
        )
        if result.progress < 1:
            chart = results.build_regret_chart(result, log=True)
            return [controls, chart, Sentence("The comparison follows the last run.")]
        groups = compare_with_published(result)
        regret_table, *other_tables = (_build_table(caption, group) for caption, group in groups.items())
        return [
            controls,
            Sentence(_format_verdict([comparison for group in groups.values() for comparison in group])),
            regret_table,
            Group("Growth, ratios and stuck runs", other_tables, folded=True),
            Note(
                f"Ours is the mean of {settings.runs:,} runs from seed {settings.seed}, with its 95% "
                f"interval. The range holds 95% of {RESAMPLE_COUNT:,} experiments of {PUBLISHED.runs} runs, "
                "resampled from ours. By chance alone, about one figure in twenty falls outside it."
            ),
        ]


def _build_table(caption: str, comparisons: list[Comparison]) -> Table:
    rows = []
    for comparison in comparisons:
        policy, is_consistent = _POLICIES[comparison.policy_name], comparison.is_consistent
        decimals = 0 if isinstance(comparison.published, int) else choose_decimals(comparison.published)
        interval = " to ".join(format_number(end, decimals) for end in comparison.resampled_interval)
        rows.append(
            [
                Cell(
                    policy.title,
                    detail=comparison.quantity,
                    colour=policy.colour_index,
                    dash=policy.dash_index,
                ),
                Cell(format_number(comparison.published, decimals)),
                build_estimate_cell(comparison.estimate),
                Cell("Yes" if is_consistent else "No", detail=interval, strong=not is_consistent),
            ]
        )
    agreement_heading = Cell("Agrees?", detail=f"{PUBLISHED.runs} runs give")
    return Table(caption, ["Rule", "Published", "Ours", agreement_heading], rows)


def _format_verdict(comparisons: list[Comparison]) -> str:
    outliers = [
        f"{_POLICIES[comparison.policy_name].title}, {comparison.quantity}"
        for comparison in comparisons
        if not comparison.is_consistent
    ]
    agreement = (
        f"{len(comparisons)} published figures agree with ours, within the noise of {PUBLISHED.runs} runs."
    )
    if not outliers:
        return f"All {agreement}"
    return f"{len(comparisons) - len(outliers)} of the {agreement} Outside it: {'; '.join(outliers)}."


FIGURE = PublishedFigure
