"""Any experiment over long horizons: regret on log–log axes, its growth, the lead and the single runs."""

from dataclasses import replace
from typing import Any, override

from bandits.environments.arms import Arms
from bandits.experiment import Experiment
from bandits.figures import (
    Choice,
    ChoiceField,
    Controls,
    Group,
    IntegerField,
    Node,
    Option,
    experiments,
    setting,
)
from bandits.figures.editors.arms import (
    ARMS_KEY_PREFIX,
    apply_arms_control,
    build_arms_editor,
    validate_arm_count,
)
from bandits.figures.editors.rules import apply_policy_action, build_policy_editor, validate_policy_count
from bandits.figures.experiment_settings import (
    PolicySettings,
    arms_setting,
    policies_setting,
    runs_setting,
    seed_setting,
    ties_setting,
)
from bandits.figures.kinds.growth.decades import build_growth_view, build_lead_view
from bandits.figures.kinds.growth.single_runs import build_single_runs_view
from bandits.figures.kinds.published import PUBLISHED
from bandits.figures.labelled_validation import validate_reward_range
from bandits.figures.lesson_nodes import build_ties_choice, format_power_of_ten
from bandits.policies import Policy
from bandits.simulation.growth import select_growth_checkpoints
from bandits.simulation.result import Result

ROUNDS_OPTIONS = tuple(10**exponent for exponent in range(3, 8))
RUNS_OPTIONS = (30, 100, 1_000)
VIEW_LABELS = {"growth": "Growth", "lead": "Who leads", "runs": "Single runs"}


class GrowthSettings(PolicySettings):
    arms: Arms = arms_setting(PUBLISHED.arms.to_data())
    policies: tuple[Policy, ...] = policies_setting(list(PUBLISHED.names))
    rounds: int = setting("rounds", IntegerField(PUBLISHED.rounds, min(ROUNDS_OPTIONS), max(ROUNDS_OPTIONS)))
    runs: int = runs_setting(PUBLISHED.runs)
    seed: int = seed_setting()
    ties: str = ties_setting()
    view: str = setting("view", ChoiceField("growth", list(VIEW_LABELS), view_only=True))
    policy_index: int = setting(
        "single", IntegerField(0, 0, view_only=True, help="The rule whose single runs are shown, from 0")
    )


class GrowthFigure(experiments.ExperimentFigure[GrowthSettings]):
    settings_type = GrowthSettings

    @override
    def validate_settings(self, settings: GrowthSettings) -> GrowthSettings:
        validate_policy_count(settings.policies)
        validate_arm_count(settings.arms)
        validate_reward_range(settings.policies, settings.arms)
        policy_index = min(settings.policy_index, len(settings.policies) - 1)
        return replace(super().validate_settings(settings), policy_index=policy_index)

    @override
    def build_experiment(self, settings: GrowthSettings) -> Experiment:
        experiment = Experiment(
            settings.arms, settings.policies, settings.rounds, settings.runs, settings.seed, settings.ties
        )
        # Each checkpoint slows fast-forwarding, and a log axis does not need the evenly spaced ones.
        return experiment.with_checkpoints(select_growth_checkpoints(experiment).tolist())

    @override
    def apply_control(self, settings: GrowthSettings, key: str, value: Any) -> GrowthSettings:
        if key.startswith(ARMS_KEY_PREFIX):
            return replace(settings, arms=apply_arms_control(settings.arms, key, value))
        return experiments.apply_policy_control(settings, key, value)

    @override
    def apply_action(self, settings: GrowthSettings, action: str) -> GrowthSettings:
        return apply_policy_action(settings, action)

    @override
    def build_nodes(self, settings: GrowthSettings, result: Result) -> list[Node]:
        horizons = sorted({*ROUNDS_OPTIONS, settings.rounds})
        size_controls = [
            Choice(
                "rounds", "Rounds", settings.rounds, [Option(t, format_power_of_ten(t)) for t in horizons]
            ),
            experiments.build_count_choice("runs", "Runs", settings.runs, RUNS_OPTIONS),
            experiments.build_seed_entry(settings.seed),
        ]
        editors = [
            *build_arms_editor(settings.arms, nonstationary=False),
            Controls([build_ties_choice(settings.ties)]),
            *build_policy_editor(settings.policies),
        ]
        view_options = [Option(view, label) for view, label in VIEW_LABELS.items()]
        match settings.view:
            case "runs":
                body = build_single_runs_view(result, settings.policy_index)
            case "lead":
                body = build_lead_view(result)
            case _:
                body = build_growth_view(result)
        return [
            Controls(size_controls),
            Group("Change the arms and the rules", editors, folded=True),
            Choice("view", "View", settings.view, view_options, style="tabs"),
            *body,
            Group("Repeat this in Python", [experiments.build_python_code(result.experiment)], folded=True),
        ]


FIGURE = GrowthFigure
