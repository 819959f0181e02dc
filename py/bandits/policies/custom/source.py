"""Convert what a user wrote (source text, a function, a class or an instance) into a policy."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar, override

from bandits.core import limits
from bandits.core.arrays import Floats
from bandits.core.parameters import parameter
from bandits.core.user_code.errors import InvalidValueError
from bandits.core.user_code.loading import find_subclass
from bandits.policies.base import IndexPolicy, Policy
from bandits.policies.state import State

_INDEX_METHODS = ("score", "scores", "choose")


@dataclass(frozen=True)
class ScoreFunction(IndexPolicy):
    """Adapts a function `score(mean, pulls, t)` to the policy interface."""

    function: ClassVar[Callable[..., Floats]]

    @override
    def scores(self, state: State) -> Floats:
        unheard = state.unheard
        if unheard is not None and unheard.any(1).all():  # every run is in its first pass
            return state.zeros()
        mean, counts = state.mean, state.divisor.copy()
        return type(self).function(mean, counts, state.t, **self.get_changed_parameters())


def find_rule(namespace: Mapping[str, Any]) -> object | None:
    """The policy class that executed source defines, or else its `score` function."""
    return find_subclass(namespace, Policy, "rule") or namespace.get("score")


def create_policy(definition: Any) -> Policy:
    """A new policy from a class, an instance of one, or a score function."""
    if definition is None:
        raise InvalidValueError(
            "There is no rule here. Define score(mean, pulls, t), or a subclass of bandits.Policy."
        )
    if isinstance(definition, Policy):
        policy = deepcopy(definition)
    elif isinstance(definition, type) and issubclass(definition, Policy):
        policy = definition()
    else:
        return _wrap_score_function(definition)
    _validate_methods(type(policy))
    return policy


def _validate_methods(policy_class: type[Policy]) -> None:
    if all(getattr(policy_class, name, None) is getattr(IndexPolicy, name) for name in _INDEX_METHODS):
        raise InvalidValueError(
            f"{policy_class.__name__} needs a method score(self, mean, pulls, t) or scores(self, state)."
        )
    if policy_class.choose is Policy.choose:
        raise InvalidValueError(f"{policy_class.__name__} needs a method choose(self, state).")


def _wrap_score_function(function: Any) -> Policy:
    """Each further argument with a numeric default, as in `score(mean, pulls, t, c=1)`, is a parameter."""
    try:
        signature = inspect.signature(function)
        required_names = signature.bind("mean", "pulls", "t").arguments
    except TypeError, ValueError:
        raise InvalidValueError("score must be a function of three arguments: mean, pulls and t.") from None
    parameters = {
        name: parameter(argument.default)
        for name, argument in signature.parameters.items()
        if name not in required_names
        and isinstance(argument.default, int | float)
        and abs(argument.default) <= limits.MAX_MAGNITUDE
        and not hasattr(ScoreFunction, name)
        and name != "function"
    }
    members = {
        "function": staticmethod(function),
        "__annotations__": dict.fromkeys(parameters, float),
        **parameters,
    }
    policy: Policy = type(getattr(function, "__name__", "score"), (ScoreFunction,), members)()
    return policy
