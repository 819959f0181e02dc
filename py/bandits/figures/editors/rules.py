"""The policy editor: it adds and removes policies. `experiments.apply_policy_control` sets parameters."""

from collections.abc import Sequence
from dataclasses import replace

from bandits.core.errors import InputError
from bandits.core.validation import validate_integer
from bandits.figures.controls import Button, Controls
from bandits.figures.experiment_settings import PolicySettings
from bandits.figures.experiments import build_parameter_control, get_policy_key
from bandits.policies import POLICIES, Policy, parse_policy
from bandits.policies.series_styles import SeriesStyle, assign_styles
from bandits.views.blocks import Columns, Group, Note
from bandits.views.nodes import Node

MAX_EDITOR_POLICIES = 8


def build_policy_editor(policies: Sequence[Policy], max_policies: int = MAX_EDITOR_POLICIES) -> list[Node]:
    """A card of parameter controls for each policy, and a button for each policy that can be added."""
    cards = [
        _build_policy_card(index, policy, style, removable=len(policies) > 1)
        for index, (policy, style) in enumerate(zip(policies, assign_styles(policies), strict=True))
    ]
    is_full = len(policies) >= max_policies
    buttons = [
        Button(policy.title, f"add-rule:{name}", disabled=is_full) for name, policy in POLICIES.items()
    ]
    advice = "Remove one to add another." if is_full else "Add one twice to compare its settings."
    hint = Note(f"There is room for {max_policies} rules. {advice}")
    return [Columns(cards, 230), Group("Add a rule", [hint, Controls(buttons)], folded=True)]


def _build_policy_card(index: int, policy: Policy, style: SeriesStyle, *, removable: bool) -> Group:
    """Parameters that the policy's class inherits are folded away."""
    children: list[Node] = [Note((policy.__doc__ or "").partition("\n")[0])]
    inherited_controls: list[Node] = []
    for parameter in policy.parameters:
        control = build_parameter_control(policy, parameter.name, get_policy_key(index, parameter.name))
        if parameter.name in vars(type(policy)):
            children.append(control)
        else:
            inherited_controls.append(control)
    if inherited_controls:
        children.append(Group("More settings", inherited_controls, folded=True))
    return Group(policy.title, children, remove=f"remove-rule:{index}" if removable else None, **style)


def apply_policy_action[S: PolicySettings](settings: S, action: str) -> S:
    """For `Figure.apply_action`: the editor's buttons."""
    verb, _, argument = action.partition(":")
    policies = list(settings.policies)
    if verb == "add-rule":
        policies.append(parse_policy(argument))
    elif verb == "remove-rule":
        del policies[validate_integer(argument, "The rule to remove", 0, len(policies) - 1, "policies")]
    else:
        raise InputError(f"This figure has no action {action!r:.40}.")
    return replace(settings, policies=tuple(policies))


def validate_policy_count(policies: Sequence[Policy], max_policies: int = MAX_EDITOR_POLICIES) -> None:
    if len(policies) > max_policies:
        raise InputError(f"There is room for {max_policies} rules, not {len(policies)}.", "policies")
