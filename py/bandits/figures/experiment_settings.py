"""The parts of an experiment as settings, for the figures that run one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, override

from bandits.core import limits
from bandits.environments.arms import Arms
from bandits.environments.delays import Delay
from bandits.experiment import TIE_RULES, Experiment, parse_policies
from bandits.figures.fields import ChoiceField, Field, IntegerField
from bandits.figures.labelled_validation import validate_reward_range
from bandits.figures.settings import FigureSettings, setting
from bandits.figures.workspace import get_workspace
from bandits.policies import Policy


@dataclass
class ArmsField(Field[Arms]):
    @override
    def parse_value(self, value: Any, name: str) -> Arms:
        return Arms.parse(get_workspace().author_code.resolve_arms(value))

    @override
    def serialize_value(self, value: Arms) -> Any:
        return value.environment.summary.spec if value.environment else value.to_data()


@dataclass
class PoliciesField(Field[tuple[Policy, ...]]):
    @override
    def parse_value(self, value: Any, name: str) -> tuple[Policy, ...]:
        resolve_policy = get_workspace().author_code.resolve_policy
        if isinstance(value, Mapping):
            value = {label: resolve_policy(spec) for label, spec in value.items()}
        elif isinstance(value, list):
            value = [resolve_policy(spec) for spec in value]
        policies, _ = parse_policies(resolve_policy(value) if isinstance(value, str) else value)
        return policies

    @override
    def serialize_value(self, value: tuple[Policy, ...]) -> list[str]:
        """Spells out every parameter, so that a link never depends on a default."""
        return [policy.full_spec for policy in value]


@dataclass
class DelayField(Field[Delay]):
    @override
    def parse_value(self, value: Any, name: str) -> Delay:
        return Delay.parse(value)

    @override
    def serialize_value(self, value: Delay) -> str:
        return str(value)


def arms_setting(default: Sequence[float] | Mapping[str, Any] | None = None) -> Arms:
    return setting("arms", ArmsField(default, required=True))


def policies_setting(default: Sequence[str] | None = None) -> tuple[Policy, ...]:
    return setting("policies", PoliciesField(default, required=True))


def rounds_setting(default: int = 1000) -> int:
    return setting("rounds", IntegerField(default, 1, limits.MAX_ROUNDS))


def runs_setting(default: int = 100) -> int:
    return setting("runs", IntegerField(default, 1, limits.MAX_RUNS))


def seed_setting(default: int = 0) -> int:
    return setting("seed", IntegerField(default, 0, limits.MAX_SEED, label="The seed"))


def ties_setting() -> str:
    return setting("ties", ChoiceField("random", TIE_RULES, label="Tie rule"))


def delay_setting() -> Delay:
    return setting("delay", DelayField("instant"))


def round_setting() -> int | None:
    """The round to show. None is the last."""
    field = IntegerField(None, 1, view_only=True, help="The round to show. By default the last")
    return setting("round", field)


def normalize_round(round: int | None, round_count: int) -> int | None:
    """None for a round at or past the end, so that the cursor stays at the end when the horizon changes."""
    return None if round is None or round >= round_count else round


class PolicySettings(FigureSettings):
    """Settings that the policy editor and the parameter controls can change."""

    policies: tuple[Policy, ...] = policies_setting()


class ExperimentSettings(PolicySettings):
    """Every part of an experiment, and the round to show."""

    arms: Arms = arms_setting()
    rounds: int = rounds_setting()
    runs: int = runs_setting()
    seed: int = seed_setting()
    ties: str = ties_setting()
    delay: Delay = delay_setting()
    round: int | None = round_setting()

    def build_experiment(self) -> Experiment:
        validate_reward_range(self.policies, self.arms)
        return Experiment(self.arms, self.policies, self.rounds, self.runs, self.seed, self.ties, self.delay)
