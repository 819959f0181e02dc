"""The lab's settings."""

from collections.abc import Mapping
from typing import Any, Self, override

from bandits.core import limits
from bandits.environments.arms import Arms
from bandits.environments.scenarios import SCENARIOS
from bandits.experiment import Experiment
from bandits.figures import BooleanField, ChoiceField, IntegerField, setting
from bandits.figures.experiment_settings import (
    PoliciesField,
    arms_setting,
    policies_setting,
    rounds_setting,
    runs_setting,
)
from bandits.figures.sweeps import SweepSettings
from bandits.policies import Policy

VIEW_LABELS = {"race": "Race", "inside": "Inside", "sweep": "Sweep"}
SCENARIO_EXPERIMENTS = {name: Experiment(**scenario.settings) for name, scenario in SCENARIOS.items()}
_INITIAL = next(iter(SCENARIO_EXPERIMENTS.values()))


class LabSettings(SweepSettings):
    arms: Arms = arms_setting(_INITIAL.arms.to_data())
    policies: tuple[Policy, ...] = policies_setting(list(_INITIAL.names))
    rounds: int = rounds_setting(_INITIAL.rounds)
    runs: int = runs_setting(_INITIAL.runs)
    view: str = setting("view", ChoiceField("race", list(VIEW_LABELS)))
    run_number: int = setting(
        "run", IntegerField(1, 1, limits.MAX_RUNS, label="The run", help="The run that Inside follows")
    )
    has_chosen_policies: bool = setting(
        "keep_policies",
        BooleanField(
            False, view_only=True, help="Whether a scenario leaves the rules. True if you give them"
        ),
    )
    has_chosen_rounds: bool = setting(
        "keep_rounds",
        BooleanField(
            False, view_only=True, help="Whether a scenario leaves the rounds. True if you give them"
        ),
    )
    original_policies: tuple[Policy, ...] | None = setting(
        "original_policies",
        PoliciesField(
            None, view_only=True, help="The rules before some were replaced to fit Gaussian rewards"
        ),
    )

    @classmethod
    @override
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """Policies or rounds that a block or link gives count as chosen, unless it says otherwise."""
        defaults = {"keep_policies": "policies" in data, "keep_rounds": "rounds" in data}
        return super().from_data({**defaults, **data})
