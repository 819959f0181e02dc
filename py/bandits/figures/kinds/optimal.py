"""How far some rules are from the exact Bayes-optimal one, on two arms with unknown chances."""

from typing import override

from bandits.core.formatting import format_count, format_estimate, format_list, format_number
from bandits.experiment import Experiment
from bandits.figures import (
    Axis,
    Controls,
    Exports,
    IntegerField,
    Node,
    Note,
    Reference,
    Row,
    RowChart,
    Sentence,
    Slider,
    experiments,
    setting,
)
from bandits.figures.experiment_settings import PolicySettings, policies_setting, runs_setting, seed_setting
from bandits.policies import Policy
from bandits.policies.series_styles import build_short_labels, zip_with_styles
from bandits.simulation.bayes_optimal import compute_optimal_regret
from bandits.simulation.result import Result

ROUNDS_STOPS = (2, 5, 10, 20, 40, 60, 80, 100, 300, 1000)
# The exact solution has about rounds⁴ / 24 states.
MAX_EXACT_ROUNDS = 150


class OptimalSettings(PolicySettings):
    rounds: int = setting("rounds", IntegerField(60, min(ROUNDS_STOPS), max(ROUNDS_STOPS)))
    policies: tuple[Policy, ...] = policies_setting(
        ["gittins:gamma=0.95", "greedy", "epsilon-greedy", "ucb1", "thompson"]
    )
    runs: int = runs_setting(4000)
    seed: int = seed_setting()


class OptimalFigure(experiments.ExperimentFigure[OptimalSettings]):
    settings_type = OptimalSettings

    @override
    def build_experiment(self, settings: OptimalSettings) -> Experiment:
        experiment = Experiment(
            {"random": 2}, settings.policies, settings.rounds, settings.runs, settings.seed
        )
        return experiment.with_checkpoints()

    @override
    def get_exports(self, settings: OptimalSettings, result: Result) -> Exports:
        return {"regret.csv": result.to_csv}

    @override
    def build_nodes(self, settings: OptimalSettings, result: Result) -> list[Node]:
        rounds = settings.rounds
        optimal_regret = compute_optimal_regret(rounds) if rounds <= MAX_EXACT_ROUNDS else None
        if optimal_regret is None:
            caption = f"Past {MAX_EXACT_ROUNDS} rounds, the exact rule takes too long to work out. The bars"
        else:
            caption = "The first bar is exact. The others"
        return [
            Controls([Slider("rounds", "Rounds", rounds, stops=sorted({*ROUNDS_STOPS, rounds}))]),
            _build_chart(result, optimal_regret),
            Sentence(_format_verdict(result, optimal_regret)),
            Note(f"{caption} are means of {format_count(settings.runs, 'problem')}, with 95% intervals."),
        ]


def _build_chart(result: Result, optimal_regret: float | None) -> RowChart:
    rows, references = [], []
    if optimal_regret is not None:
        text = format_number(optimal_regret, 2)
        rows.append(Row("Bayes-optimal", optimal_regret, text=text, emphasis="strong"))
        references.append(Reference(optimal_regret))
    for outcome, label, style in zip_with_styles(result, result.experiment.policies):
        regret = result.regret(outcome)
        text = format_estimate(regret)
        rows.append(
            Row(label, regret.mean, text=text, low=regret.low, high=regret.high, colour=style["colour"])
        )
    title = f"Regret after {result.experiment.rounds:,} rounds"
    return RowChart(title, Axis(minimum=0), rows, style="bars", references=references)


def _format_verdict(result: Result, optimal_regret: float | None) -> str:
    if result.progress < 1:
        return "The rules are still playing."
    labels = dict(zip(result, build_short_labels(result.experiment.policies), strict=True))
    leaders = result.leaders()
    if len(leaders) > 1:
        verdict = f"Of these, {format_list([labels[leader] for leader in leaders])} are too close to call."
    else:
        verdict = (
            f"Of these, {labels[leaders[0]]} loses the least: {format_estimate(result.regret(leaders[0]))}."
        )
    if optimal_regret is None:
        return verdict
    if result.regret(leaders[0]).mean < optimal_regret:
        verdict += " A bar below the exact one is there by chance."
    return f"No rule can expect to lose less than {format_number(optimal_regret, 2)}. {verdict}"


FIGURE = OptimalFigure
