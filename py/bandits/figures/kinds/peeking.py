"""Many A/B tests, each stopped at its first winner, by the textbook interval and by the one for any look."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import override

import numpy as np

from bandits import rng
from bandits.core.arrays import Bools, Floats
from bandits.core.formatting import format_count, format_percent
from bandits.figures import (
    Axis,
    Choice,
    Controls,
    Figure,
    FigureSettings,
    FloatField,
    IntegerField,
    Line,
    LineChart,
    Node,
    Note,
    Option,
    Sentence,
    Slider,
    setting,
)
from bandits.figures.experiment_settings import seed_setting
from bandits.rng.binomial import compute_binomial_quantile
from bandits.stats.comparison import ArmComparison
from bandits.stats.intervals import compute_intervals
from bandits.stats.lifts import Lifts
from bandits.stats.stopping import StoppingRule
from bandits.stats.sufficient import SufficientStatistics
from bandits.stats.timeline import Timeline

LOOK_COUNTS, LIFTS = (1, 2, 5, 10, 28, 100), (0, 0.05, 0.1, 0.2)
BASE_RATE, VISITORS_PER_ARM, TEST_COUNT = 0.03, 56_000, 1000
_PLOTTED_TEST_COUNT = 25
_TEXTBOOK_COLOUR, _ANY_LOOK_COLOUR = 1, 2


@dataclass(frozen=True, eq=False)
class RuleHistory:
    """One stopping rule over the looks so far."""

    rule: StoppingRule
    thresholds: tuple[float, ...]
    """At each look, the median z-score that a winner needs."""
    has_winner: Bools
    """For each test."""

    @property
    def winner_share(self) -> float:
        return float(self.has_winner.mean())

    def add_look(self, lifts: Lifts, *, has_true_lift: bool) -> RuleHistory:
        """With a true lift only the right winner counts, and otherwise either."""
        interval = compute_intervals(lifts, self.rule).sampling
        is_won = interval.low > 0 if has_true_lift else interval.excludes_zero
        thresholds = self.rule.compute_z(lifts.outcome_count, lifts.test_size)[:, 1]
        median_threshold = float(np.partition(thresholds, TEST_COUNT // 2)[TEST_COUNT // 2])
        return RuleHistory(self.rule, (*self.thresholds, median_threshold), self.has_winner | is_won[:, 1])


@dataclass(frozen=True, eq=False)
class PeekingResult:
    scores: Floats
    """The z-scores of the plotted tests at the start and after each look, shape (looks + 1, tests)."""
    textbook: RuleHistory
    any_look: RuleHistory


class PeekingSettings(FigureSettings):
    look_count: int = setting("looks", IntegerField(28, 1, 200, help="How often each test is looked at"))
    lift: float = setting(
        "lift", FloatField(0.0, 0, 1, help="How much better B truly is, as a fraction of A's rate")
    )
    seed: int = seed_setting()


class Peeking(Figure[PeekingSettings, PeekingResult]):
    settings_type = PeekingSettings

    @override
    def compute_results(self, settings: PeekingSettings) -> Iterator[tuple[float, PeekingResult]]:
        keys = rng.derive_keys(settings.seed, rng.Stream.LOG, range(TEST_COUNT), 2)
        rates, has_true_lift = BASE_RATE * np.array([1, 1 + settings.lift]), settings.lift > 0
        conversions, visitor_count = np.zeros(keys.shape), 0
        scores = np.zeros((settings.look_count + 1, _PLOTTED_TEST_COUNT))
        no_winners = np.zeros(TEST_COUNT, np.bool_)
        textbook = RuleHistory(StoppingRule(planned=True), (), no_winners)
        any_look = RuleHistory(StoppingRule(), (), no_winners)
        for look in range(1, settings.look_count + 1):
            batch_size = VISITORS_PER_ARM * look // settings.look_count - visitor_count
            visitor_count += batch_size
            conversions += compute_binomial_quantile(rng.draw_uniform(keys, look - 1), batch_size, rates)
            visitors = np.full((TEST_COUNT, 1, 2), float(visitor_count))
            statistics = SufficientStatistics.from_rates(visitors, conversions[:, None])
            lifts = ArmComparison(statistics, Timeline.undated(), any_look.rule).compute_lifts(0)
            plotted = slice(_PLOTTED_TEST_COUNT)
            scores[look] = lifts.value[plotted, 1] / np.maximum(lifts.standard_error[plotted, 1], 1e-9)
            textbook = textbook.add_look(lifts, has_true_lift=has_true_lift)
            any_look = any_look.add_look(lifts, has_true_lift=has_true_lift)
            yield look / settings.look_count, PeekingResult(scores[: look + 1], textbook, any_look)

    @override
    def is_cheap(self, settings: PeekingSettings) -> bool:
        return settings.look_count <= 28

    @override
    def build_nodes(self, settings: PeekingSettings, result: PeekingResult) -> list[Node]:
        event = "finds the real winner" if settings.lift else "crowns a false winner"
        return [
            _build_controls(settings),
            _build_chart(settings, result),
            Sentence(
                f"With {format_count(len(result.textbook.thresholds), 'look')}, the textbook test {event} "
                f"in {format_percent(result.textbook.winner_share, 1)} of tests. The interval for any look "
                f"does so in {format_percent(result.any_look.winner_share, 1)}."
            ),
            Note(
                f"{TEST_COUNT:,} simulated tests, so a share is good to 3 points. A converts "
                f"{format_percent(BASE_RATE)}. An orange test has crossed the textbook's line. "
                f"The line for any look ends at {result.any_look.thresholds[-1]:.2f} standard errors."
            ),
        ]


def _build_controls(settings: PeekingSettings) -> Controls:
    stops = sorted({*LOOK_COUNTS, settings.look_count})
    options = [
        Option(lift, f"+{format_percent(lift)}" if lift else "Equal")
        for lift in sorted({*LIFTS, settings.lift})
    ]
    looks_slider = Slider("looks", "Looks", settings.look_count, stops=stops)
    return Controls([looks_slider, Choice("lift", "B against A", settings.lift, options)])


def _build_chart(settings: PeekingSettings, result: PeekingResult) -> LineChart:
    visitor_counts = VISITORS_PER_ARM * np.arange(len(result.scores)) / settings.look_count
    has_winner = result.textbook.has_winner[:_PLOTTED_TEST_COUNT]
    lines = [
        Line("", visitor_counts, path, colour=_TEXTBOOK_COLOUR if is_won else None, style="faint")
        for path, is_won in zip(result.scores.round(2).T, has_winner, strict=True)
    ]
    for history, label, colour, dash in (
        (result.textbook, "Textbook", _TEXTBOOK_COLOUR, 0),
        (result.any_look, "Any look", _ANY_LOOK_COLOUR, 1),
    ):
        thresholds = np.array([history.thresholds[0], *history.thresholds])
        lines.append(Line(label, visitor_counts, thresholds, colour=colour, dash=dash))
        lines.append(Line("", visitor_counts, -thresholds, colour=colour, dash=dash))
    return LineChart(
        f"B's lead in standard errors, in {_PLOTTED_TEST_COUNT} tests",
        Axis("Visitors an arm", minimum=0, maximum=VISITORS_PER_ARM),
        Axis(minimum=-5, maximum=5 + 25 * settings.lift),
        lines,
    )


FIGURE = Peeking
