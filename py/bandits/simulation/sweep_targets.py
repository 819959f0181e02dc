"""The settings of an experiment that a sweep can vary."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from bandits.core import limits, validation
from bandits.core.errors import InputError, build_unknown_name_error
from bandits.core.parameters import Parameter, get_main_parameters, get_parameters
from bandits.environments.arms import format_arm_name
from bandits.environments.delays import DELAY_KINDS, Delay
from bandits.experiment import Experiment
from bandits.policies.custom import OwnRule

_ROUND_VALUES = [float(f"{digit}e{power}") for power in range(-4, 7) for digit in (1, 2, 5)]
_SUGGESTED_DELAY_VALUES = {"pareto": [0.1, 0.2, 0.5, 1, 2], "loss": [0, 0.25, 0.5, 0.75, 0.9]}
_SUGGESTED_LAG_SHARES = (0, 0.02, 0.05, 0.1, 0.2)  # of the horizon
_MEAN_DECIMALS = 12  # removes the rounding error of subtracting two means


@dataclass(frozen=True, kw_only=True)
class SweepTarget:
    """A setting that can be varied.

    Attributes:
        label: Its name on an axis or in a menu.
        symbol: Its name in a sentence.
        policy_index: The policy whose parameter it is, if any.
        current: Its value in the experiment, if that is one number.
        suggested: The values to try by default.
        vary: Returns the experiment with another value.
    """

    label: str
    symbol: str
    policy_index: int | None = None
    current: float | None
    suggested: Sequence[float]
    vary: Callable[[float], Experiment]
    is_integer: bool

    def select_values(self, requested: Sequence[float]) -> list[float]:
        """Return the sorted distinct `requested` values, or else the suggested ones and the current one."""
        values = list(requested or self.suggested)
        if not requested and self.current is not None:
            values.append(self.current)
        return sorted(set(map(float, values)))


def list_targets(experiment: Experiment) -> dict[str, SweepTarget]:
    """Return the targets by key, such as "ucb1.c", "delay" or "delay.B". The first is the default."""
    main_targets: dict[str, SweepTarget] = {}
    minor_targets: dict[str, SweepTarget] = {}
    prefix_counts: Counter[str] = Counter()
    for index, policy in enumerate(experiment.policies):
        prefix = policy.custom_label or policy.name
        prefix_counts[prefix] += 1
        suffix = f" {prefix_counts[prefix]}" if prefix_counts[prefix] > 1 else ""
        owner = policy.rule if isinstance(policy, OwnRule) else policy
        for parameter in get_parameters(owner):
            if not parameter.is_boolean:
                targets = main_targets if parameter in get_main_parameters(owner) else minor_targets
                vary = partial(_replace_parameter, experiment, index, parameter.name)
                targets[f"{prefix}{suffix}.{parameter.name}"] = _create_parameter_target(
                    policy.title + suffix, parameter, getattr(owner, parameter.name), vary, index
                )
    main_targets |= _list_environment_targets(experiment)
    return main_targets | _list_delay_targets(experiment) | _list_problem_targets(experiment) | minor_targets


def find_target(experiment: Experiment, setting: str | None) -> str:
    """Return the key that `setting` names. A parameter that only one policy has needs no prefix."""
    keys = list(list_targets(experiment))
    if setting is None:
        return keys[0]
    name = str(setting).strip().lower()
    if name == "horizon":
        return "rounds"
    matches = [key for key in keys if key.lower() == name]
    matches = matches or [key for key in keys if key.lower().endswith(f".{name}")]
    if len(matches) > 1:
        raise InputError(f"Several rules have {name}. Choose from: {', '.join(matches)}.", "sweep")
    if matches:
        return matches[0]
    if name == "gap":
        raise InputError("A sweep of the gap needs arms with given means that do not switch.", "sweep")
    raise build_unknown_name_error("setting to vary", setting, keys, "sweep")


def _create_parameter_target(
    owner_title: str,
    parameter: Parameter,
    current: object,
    vary: Callable[[float], Experiment],
    policy_index: int | None = None,
) -> SweepTarget:
    return SweepTarget(
        label=f"{owner_title}: {parameter.label}",
        symbol=parameter.label,
        policy_index=policy_index,
        current=current if isinstance(current, int | float) else None,
        suggested=_suggest_parameter_values(parameter),
        vary=vary,
        is_integer=parameter.is_integer,
    )


def _list_environment_targets(experiment: Experiment) -> dict[str, SweepTarget]:
    """Return a target for each numeric parameter of a user's environment."""
    environment = experiment.arms.environment
    if environment is None:
        return {}

    def replace_parameter(name: str, value: float) -> Experiment:
        return experiment.replace(arms=environment.replace(**{name: value}))

    return {
        f"environment.{parameter.name}": _create_parameter_target(
            environment.title,
            parameter,
            environment.get_parameter_value(parameter.name),
            partial(replace_parameter, parameter.name),
        )
        for parameter in environment.parameters
        if not parameter.is_boolean
    }


def _suggest_parameter_values(parameter: Parameter) -> list[float]:
    low, high, step = parameter.slider
    if 0 <= low <= high / 2:
        values = [value for value in _ROUND_VALUES if max(low, step, high / 100) <= value <= high]
    else:
        values = [round(low + (high - low) * index / 5, 6) for index in range(6)]
    return [round(value) for value in values] if parameter.is_integer else values


def _replace_parameter(experiment: Experiment, index: int, name: str, value: float) -> Experiment:
    policies = list(experiment.policies)
    policies[index] = policies[index].replace(**{name: value})
    return experiment.replace(policies=policies)


def _list_delay_targets(experiment: Experiment) -> dict[str, SweepTarget]:
    delay = experiment.delay if experiment.delay.values else Delay("fixed", (0,))
    kind = DELAY_KINDS[delay.kind]
    lags = [max(kind.minimum, round(share * experiment.rounds)) for share in _SUGGESTED_LAG_SHARES]

    def replace_delay(arm: int | None, value: float) -> Experiment:
        values = (value,) if arm is None else (*delay.values[:arm], value, *delay.values[arm + 1 :])
        return experiment.replace(delay=Delay(delay.kind, values))

    def create_target(title: str, current: float | None, arm: int | None) -> SweepTarget:
        return SweepTarget(
            label=f"{title}: {kind.value_label}",
            symbol=kind.value_label,
            current=current,
            suggested=_SUGGESTED_DELAY_VALUES.get(delay.kind, lags),
            vary=partial(replace_delay, arm),
            is_integer=kind.is_integer,
        )

    if len(delay.values) == 1:
        return {"delay": create_target(kind.label, delay.values[0], None)}
    targets = {"delay": create_target(kind.label, None, None)}
    for arm, value in enumerate(delay.values):
        targets[f"delay.{format_arm_name(arm)}"] = create_target(f"Arm {format_arm_name(arm)}", value, arm)
    return targets


def _list_problem_targets(experiment: Experiment) -> dict[str, SweepTarget]:
    arms, rounds = experiment.arms, experiment.rounds
    suggested_rounds = [max(1, rounds // divisor) for divisor in (20, 10, 5, 2)]
    targets = {
        "rounds": _create_count_target(
            "rounds", rounds, suggested_rounds, lambda value: experiment.replace(rounds=value, at=())
        )
    }
    if arms.environment_summary or any(switch.means for switch in arms.switches):
        return targets
    if len(experiment.delay.values) <= 1:
        targets["arms"] = _create_count_target(
            "arms", arms.count, [2, 5, 10, 20], partial(_replace_arm_count, experiment)
        )
    if arms.linear:
        targets["features"] = _create_count_target(
            "features", arms.features, [1, 2, 5, 10], partial(_replace_feature_count, experiment)
        )
    if arms.means:
        targets["gap"] = _create_gap_target(experiment)
    return targets


def _create_count_target(
    noun: str, current: int, suggested: Sequence[int], vary: Callable[[float], Experiment]
) -> SweepTarget:
    return SweepTarget(
        label=f"The number of {noun}",
        symbol=noun,
        current=current,
        suggested=suggested,
        vary=vary,
        is_integer=True,
    )


def _replace_arms(experiment: Experiment, **changes: object) -> Experiment:
    return experiment.replace(arms=experiment.arms.to_table() | changes)


def _get_worse_means(means: Sequence[float]) -> list[float]:
    """Return `means` without the first of the highest."""
    worse_means = list(means)
    worse_means.remove(max(means))
    return worse_means


def _replace_worse_means(experiment: Experiment, worse_means: list[float]) -> Experiment:
    best_mean = max(experiment.arms.means)
    best_index = experiment.arms.means.index(best_mean)
    return _replace_arms(experiment, means=[*worse_means[:best_index], best_mean, *worse_means[best_index:]])


def _replace_arm_count(experiment: Experiment, value: float) -> Experiment:
    """Keep the best arm, and cycle through the others."""
    arms = experiment.arms
    arm_count = validation.validate_integer(value, "arms", 2, limits.MAX_ARMS, "values")
    if arms.linear:
        return _replace_arms(experiment, linear=arm_count)
    if arms.random:
        return _replace_arms(experiment, random=arm_count)
    worse_means = _get_worse_means(arms.means)
    return _replace_worse_means(experiment, [worse_means[i % len(worse_means)] for i in range(arm_count - 1)])


def _replace_feature_count(experiment: Experiment, value: float) -> Experiment:
    feature_count = validation.validate_integer(value, "features", 1, limits.MAX_FEATURES, "values")
    return _replace_arms(experiment, features=feature_count)


def _create_gap_target(experiment: Experiment) -> SweepTarget:
    """The best arm keeps its mean, and the others shift together."""
    means = experiment.arms.means
    worse_means = _get_worse_means(means)
    current_gap = max(means) - max(worse_means)
    lowest_allowed_mean = experiment.arms.distribution.level_range[0]
    max_gap = min(limits.MAX_MAGNITUDE, round(current_gap + min(means) - lowest_allowed_mean, _MEAN_DECIMALS))
    max_suggested_gap = min(max_gap, max(1, 2 * (max(means) - min(means))))

    def replace_gap(gap: float) -> Experiment:
        validation.validate_number(gap, "gap", 0, max_gap, "values")
        shifted = [round(mean - max(worse_means) + max(means) - gap, _MEAN_DECIMALS) for mean in worse_means]
        return _replace_worse_means(experiment, shifted)

    return SweepTarget(
        label="The gap behind the best arm",
        symbol="gap",
        current=round(current_gap, _MEAN_DECIMALS),
        suggested=[gap for gap in _ROUND_VALUES if gap <= max_suggested_gap][-5:],
        vary=replace_gap,
        is_integer=False,
    )
