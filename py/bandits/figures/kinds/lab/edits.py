"""Edits to the lab's experiment. Each records what the user chose, so that a scenario preserves it."""

from dataclasses import replace
from typing import Any

from bandits.core.errors import InputError
from bandits.core.validation import validate_choice
from bandits.environments.arms import Arms
from bandits.environments.delays import Delay
from bandits.figures.editors.arms import ARMS_KEY_PREFIX, apply_arms_control
from bandits.figures.editors.delay import DELAY_KEY_PREFIX, apply_delay_control, resize_delay
from bandits.figures.editors.rules import apply_policy_action
from bandits.figures.experiments import POLICY_KEY_PREFIX, apply_policy_control
from bandits.figures.kinds.lab.settings import SCENARIO_EXPERIMENTS, LabSettings
from bandits.figures.labelled_validation import has_unit_rewards
from bandits.policies import parse_policy

GO_GAUSSIAN_ACTION = "go-gaussian"
RESET_SCENARIO_ACTION = "reset-scenario"


def find_scenario(arms: Arms, delay: Delay) -> str | None:
    """The name of the scenario with these arms and this delay."""
    for name, experiment in SCENARIO_EXPERIMENTS.items():
        if experiment.arms == arms and experiment.delay == delay:
            return name
    return None


def apply_experiment_control(settings: LabSettings, key: str, value: Any) -> LabSettings:
    if key == "scenario":
        return _apply_scenario(settings, validate_choice(value, "scenario", SCENARIO_EXPERIMENTS))
    if key.startswith(ARMS_KEY_PREFIX):
        arms = apply_arms_control(settings.arms, key, value)
        settings = replace(settings, arms=arms, delay=resize_delay(settings.delay, arms.count))
        if settings.original_policies and has_unit_rewards(arms):
            return replace(settings, policies=settings.original_policies, original_policies=None)
        return _fit_to_gaussian_rewards(settings) if value == "linear" else settings
    if key.startswith(DELAY_KEY_PREFIX):
        return replace(settings, delay=apply_delay_control(settings.delay, key, value, settings.arms.count))
    if key == "policies" or key.startswith(POLICY_KEY_PREFIX):
        return _mark_policies_chosen(apply_policy_control(settings, key, value))
    if key == "rounds":
        settings = replace(settings, has_chosen_rounds=True)
    return settings.with_value(key, value)


def apply_experiment_action(settings: LabSettings, action: str) -> LabSettings:
    if action == GO_GAUSSIAN_ACTION:
        arms = apply_arms_control(settings.arms, f"{ARMS_KEY_PREFIX}rewards", "gaussian")
        return _fit_to_gaussian_rewards(replace(settings, arms=arms))
    if action == RESET_SCENARIO_ACTION:
        if (name := find_scenario(settings.arms, settings.delay)) is None:
            raise InputError("These arms and this feedback belong to no scenario.")
        return _apply_scenario(replace(settings, has_chosen_policies=False, has_chosen_rounds=False), name)
    return _mark_policies_chosen(apply_policy_action(settings, action))


def _mark_policies_chosen(settings: LabSettings) -> LabSettings:
    return replace(settings, has_chosen_policies=True, original_policies=None)


def _apply_scenario(settings: LabSettings, name: str) -> LabSettings:
    """Sets the scenario's arms and delay, and its policies and rounds unless the user chose those."""
    scenario = SCENARIO_EXPERIMENTS[name]
    user_policies = settings.original_policies or settings.policies
    settings = replace(
        settings,
        arms=scenario.arms,
        delay=scenario.delay,
        policies=user_policies if settings.has_chosen_policies else scenario.policies,
        rounds=settings.rounds if settings.has_chosen_rounds else scenario.rounds,
        original_policies=None,
    )
    return _fit_to_gaussian_rewards(settings) if scenario.arms.linear else settings


def _fit_to_gaussian_rewards(settings: LabSettings) -> LabSettings:
    """Replaces each policy, and a delay, that needs bounded rewards. It records the original policies."""
    if settings.delay.kind == "reward-dependent":
        settings = replace(settings, delay=Delay("fixed", settings.delay.values))
    if not any(policy.unbounded_alternative for policy in settings.policies):
        return settings
    present_names = {policy.name for policy in settings.policies}
    policies = []
    for policy in settings.policies:
        alternative = policy.unbounded_alternative
        if not alternative:
            policies.append(policy)
        elif alternative not in present_names:
            policies.append(parse_policy(alternative))
            present_names.add(alternative)
    return replace(settings, policies=tuple(policies), original_policies=settings.policies)
