"""Many A/B tests with one flaw, each read by a textbook calculator and by `analyse`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from time import perf_counter
from typing import override

from bandits import rng
from bandits.abtest import Analysis, analyse
from bandits.abtest.metric_analysis import VsControl
from bandits.core.formatting import format_percent
from bandits.core.validation import validate_number
from bandits.figures import (
    Axis,
    Choice,
    ChoiceField,
    Controls,
    Figure,
    FigureSettings,
    FloatField,
    Node,
    Note,
    Option,
    Row,
    RowChart,
    Sentence,
    setting,
)
from bandits.figures.experiment_settings import seed_setting
from bandits.figures.figure import SLICE_SECONDS
from bandits.figures.kinds.false_winner.scenarios import SCENARIOS, Scenario, SimulatedTest
from bandits.stats.adaptive_lift import RewardSums, estimate_naive_lift
from bandits.stats.estimates import NORMAL_975, Share

TEST_COUNT = 50


class FalseWinnerSettings(FigureSettings):
    cause: str = setting("cause", ChoiceField("ramp", list(SCENARIOS), help="The flaw in the tests"))
    strength: float = setting("strength", FloatField(0.5, help="The size of that flaw"))
    lift: float = setting("lift", FloatField(0.0, 0, 1, help="How much better B truly is, as a fraction"))
    seed: int = seed_setting()

    def create_scenario(self) -> Scenario:
        return SCENARIOS[self.cause](self.strength, self.lift)


@dataclass(frozen=True, eq=False)
class WinnerCounts:
    """With a true lift only B counts as a winner, and otherwise either arm."""

    first_test: SimulatedTest
    calculator: Share
    analysis: Share


class FalseWinner(Figure[FalseWinnerSettings, WinnerCounts]):
    settings_type = FalseWinnerSettings

    @override
    def validate_settings(self, settings: FalseWinnerSettings) -> FalseWinnerSettings:
        stops = SCENARIOS[settings.cause].stops
        return replace(settings, strength=validate_number(settings.strength, "strength", stops[0], stops[-1]))

    @override
    def compute_results(self, settings: FalseWinnerSettings) -> Iterator[tuple[float, WinnerCounts]]:
        scenario, first_test = settings.create_scenario(), None
        winners = {VsControl.BETTER} if settings.lift else {VsControl.BETTER, VsControl.WORSE}
        calculator_count = analysis_count = 0
        deadline = perf_counter() + SLICE_SECONDS
        keys = rng.derive_keys(settings.seed, rng.Stream.LOG, range(TEST_COUNT), 2)
        for test_count, test_keys in enumerate(keys, 1):
            test = scenario.simulate_test(test_keys)
            first_test = first_test or test
            calculator_count += _apply_calculator(test) in winners
            analysis_count += _apply_analysis(test) in winners
            if test_count == TEST_COUNT or perf_counter() > deadline:
                shares = Share(calculator_count, test_count), Share(analysis_count, test_count)
                yield test_count / TEST_COUNT, WinnerCounts(first_test, *shares)
                deadline = perf_counter() + SLICE_SECONDS

    @override
    def build_nodes(self, settings: FalseWinnerSettings, result: WinnerCounts) -> list[Node]:
        scenario = settings.create_scenario()
        lifts = sorted({0, scenario.true_lift, settings.lift})
        options = [Option(lift, f"+{format_percent(lift)}" if lift else "Equal") for lift in lifts]
        rows = [
            Row(label, share.count, text=str(share), colour=colour)
            for label, share, colour in (
                ("Calculator", result.calculator, 3),
                ("Read your test", result.analysis, 2),
            )
        ]
        title = "Tests that find the real winner" if settings.lift else "Tests with a false winner"
        event = (
            "B is truly better. The calculator finds that"
            if settings.lift
            else ("A and B are truly equal. The calculator names a winner")
        )
        return [
            Controls([scenario.build_slider(), Choice("lift", "B against A", settings.lift, options)]),
            scenario.build_chart(result.first_test),
            RowChart(title, Axis(minimum=0, maximum=TEST_COUNT), rows, style="bars"),
            Sentence(f"{event} in {result.calculator} tests, and Read your test in {result.analysis.count}."),
            Note(f"{TEST_COUNT} simulated tests, read at their end. {scenario.describe_traffic()}"),
        ]


def _apply_calculator(test: SimulatedTest) -> VsControl:
    """The textbook z-test on each arm's grand totals."""
    lift = estimate_naive_lift(
        RewardSums(test.visitors.sum(0), test.rewards.sum(0), test.squared_rewards.sum(0))
    )
    if abs(lift.values) <= NORMAL_975 * lift.standard_errors:
        return VsControl.OPEN
    return VsControl.BETTER if lift.values > 0 else VsControl.WORSE


def _apply_analysis(test: SimulatedTest) -> VsControl:
    analysis = analyse(test.log, control="A", horizon=test.log.events)
    assert isinstance(analysis, Analysis)
    return analysis.primary.get_vs_control(1)


FIGURE = FalseWinner
