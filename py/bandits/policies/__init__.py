"""The built-in policies, and the parser of their text form."""

from bandits.core import validation
from bandits.core.errors import InputError
from bandits.core.parameters import get_parameters, parse_settings
from bandits.policies.base import Beliefs, IndexPolicy, Policy
from bandits.policies.catalogue import POLICIES, is_built_in
from bandits.policies.specs import extract_label
from bandits.policies.state import Arrivals, State

__all__ = ["POLICIES", "Arrivals", "Beliefs", "IndexPolicy", "Policy", "State", "is_built_in", "parse_policy"]

_FIELD = "policies"


def parse_policy(value: object) -> Policy:
    """A policy from its spec, its class or itself.

    Examples:
        >>> parse_policy("epsilon-greedy:epsilon=0.05").label
        'ε-greedy (ε = 0.05)'
        >>> parse_policy("thompson:alpha=[3,1],label=Informed").alpha
        (3.0, 1.0)
    """
    if isinstance(value, Policy):
        return value
    if isinstance(value, type) and issubclass(value, Policy):
        return value()
    if callable(value):
        raise InputError("To use a function as a policy, pass bandits.own_rule(function).", _FIELD)
    if not isinstance(value, str):
        raise InputError(f"A policy must be a name such as 'ucb1:c=0.5'; got {value!r:.40}.", _FIELD)
    name, _, settings = value.partition(":")
    if name.strip().lower().endswith(".py"):
        raise InputError(
            f"{name!r:.60} is code, which an experiment never runs by itself. "
            "Name it with -p on the command line, or use bandits.load_rule.",
            _FIELD,
        )
    policy_class = POLICIES[validation.validate_choice(name, "policy", POLICIES, _FIELD)]
    settings, label = extract_label(settings)
    values = parse_settings(settings, get_parameters(policy_class), policy_class.name, _FIELD)
    return policy_class(**values, custom_label=label)
