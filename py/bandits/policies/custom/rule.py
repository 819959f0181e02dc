"""Wraps a user's rule as a policy whose inputs and outputs are validated."""

import os
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, override

from bandits.core.arrays import Floats, Indices
from bandits.core.files import FilePath, read_text
from bandits.core.parameters import Parameter, ParameterValue, format_settings
from bandits.core.user_code import loading
from bandits.core.user_code.errors import ErrorBoundary
from bandits.core.user_code.output_capture import OutputCapture
from bandits.core.validation import format_short
from bandits.policies.base import IndexPolicy, Policy
from bandits.policies.custom import source, validation
from bandits.policies.custom.validation import GuardedState
from bandits.policies.specs import MAX_LABEL_LENGTH, extract_label, format_spec, validate_label
from bandits.policies.state import Arrivals, State

type RuleDefinition = str | Callable[..., Any] | Policy

_FIELD = "policies"


@dataclass(frozen=True)
class OwnRule(Policy):
    """A user's rule. It is not an `IndexPolicy` and reports no active arms, so every round is stepped."""

    is_guarded = True
    colour_index, dash_index = 5, 5  # a pair that no built-in policy has

    definition: RuleDefinition
    given_name: str = ""
    settings: str = ""
    output_capture: OutputCapture = field(default_factory=OutputCapture, repr=False)
    default_title: str = ""
    """For a rule without a `title` of its own. By default, its name."""
    rule: Policy = field(init=False, compare=False, repr=False)
    _boundary: ErrorBoundary = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        settings, label = extract_label(self.settings)
        name = self.given_name or loading.get_default_name(self.definition, "my_rule.py")
        boundary = ErrorBoundary(loading.find_source_filename(self.definition, name), name, _FIELD)
        vars(self).update(name=name, settings=settings, _boundary=boundary)
        # This load only validates. `fit` loads the code again, and captures its output.
        rule = boundary.call(self._load_rule, OutputCapture(echo=False))
        label = validate_label(label or self.custom_label or rule.custom_label)
        class_title = str(vars(type(rule)).get("title") or "")[:MAX_LABEL_LENGTH]
        title = label or class_title or self.default_title or name
        vars(self).update(rule=rule, custom_label=label, title=title)

    def __reduce__(self) -> tuple[Any, ...]:
        # A class created by `exec` cannot be pickled, so each process executes the source itself.
        constructor = partial(OwnRule, default_title=self.default_title, custom_label=self.custom_label)
        return constructor, (self.definition, self.given_name, self.settings)

    @property
    def code(self) -> str | None:
        """The rule's source, if it was given as text."""
        return self.definition if isinstance(self.definition, str) else None

    @property
    @override
    def parameters(self) -> tuple[Parameter, ...]:
        return self.rule.parameters

    @property
    @override
    def main_parameters(self) -> list[Parameter]:
        return self.rule.main_parameters

    @override
    def get_parameter_value(self, name: str) -> ParameterValue:
        return self.rule.get_parameter_value(name)

    @property
    @override
    def spec(self) -> str:
        settings = self.settings or format_settings(self.get_changed_parameters())
        return format_spec(self.name, settings, self.custom_label)

    @property
    @override
    def label(self) -> str:
        settings = format_settings(self.get_changed_parameters(), format_short)
        return f"{self.title} ({settings})" if settings and not self.custom_label else self.title

    @override
    def replace(self, **changes: Any) -> Self:
        label = changes.pop("label", self.custom_label)
        settings = loading.merge_settings(self.rule, self.settings, changes, _FIELD) if changes else None
        return replace(self, settings=settings or self.settings, custom_label=label)

    def _load_rule(self, output_capture: OutputCapture) -> Policy:
        definition: object = self.definition
        if isinstance(definition, str):
            definition = source.find_rule(loading.execute_source(definition, self.name, output_capture))
        return loading.apply_settings(source.create_policy(definition), self.settings, _FIELD)

    @override
    def get_note_size(self, arms: int, *, binary: bool) -> int:
        return self.rule.get_note_size(arms, binary=binary)

    @override
    def validate_rewards(self, *rewards: float) -> None:
        self.rule.validate_rewards(*rewards)

    @override
    def validate_arm_count(self, arm_count: int) -> None:
        self.rule.validate_arm_count(arm_count)

    @override
    def fit(self, arms: int, horizon: int) -> Self:
        # Reloading keeps globals and instance attributes from leaking between groups of runs.
        rule = self._boundary.call(lambda: copy(self._load_rule(self.output_capture).fit(arms, horizon)))
        fitted = object.__new__(type(self))
        vars(fitted).update(vars(self), rule=rule)
        return fitted

    @override
    def start(self, state: State) -> None:
        guarded_state = state.memory.guarded = GuardedState(state)
        if isinstance(self.rule, IndexPolicy):
            _add_score_validation(self.rule, guarded_state)
        self._boundary.call(self.rule.start, guarded_state)

    @override
    def choose(self, state: State) -> Indices:
        guarded_state, choose = _update_guarded_state(state), self.rule.choose
        return self._boundary.call(
            lambda: validation.validate_choices(choose(guarded_state), state, choose), round=state.t
        )

    @override
    def compute_probabilities(self, state: State) -> Floats | None:
        """Known only where the choice is a function of the means, the counts and the round."""
        rule_class = type(self.rule)
        uses_only_score = isinstance(self.rule, source.ScoreFunction) or all(
            getattr(rule_class, name, None) is getattr(IndexPolicy, name) for name in ("scores", "choose")
        )
        if not uses_only_score:
            return None
        compute = IndexPolicy.compute_probabilities
        return self._boundary.call(compute, self.rule, _update_guarded_state(state), round=state.t)

    @override
    def note(self, state: State, choice: Indices) -> Floats | None:
        if type(self.rule).note is Policy.note:
            return None
        guarded_state, note = state.memory.guarded, self.rule.note
        return self._boundary.call(
            lambda: validation.validate_notes(note(guarded_state, choice.copy()), state, note), round=state.t
        )

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        if type(self.rule).learn is Policy.learn:
            return
        copies = Arrivals(arrivals.cell.copy(), arrivals.reward.copy(), arrivals.note.copy(), arrivals.arms)
        self._boundary.call(self.rule.learn, _update_guarded_state(state), copies, round=state.t)


def _update_guarded_state(state: State) -> GuardedState:
    guarded_state: GuardedState = state.memory.guarded
    guarded_state.copy_from(state)
    return guarded_state


def _add_score_validation(rule: IndexPolicy, guarded_state: GuardedState) -> None:
    """Validate the scores as they are returned, before broadcasting can hide a wrong shape."""
    compute_scores = rule.scores
    if isinstance(rule, source.ScoreFunction):
        guarded_state.score_function = type(rule).function
    elif type(rule).scores is IndexPolicy.scores:
        guarded_state.score_function = rule.score
    else:
        guarded_state.score_function = compute_scores
    vars(rule)["scores"] = lambda state: validation.validate_per_arm(
        compute_scores(state), state, "The score", guarded_state.score_function
    )


def own_rule(definition: RuleDefinition, name: str = "", settings: str = "") -> OwnRule:
    """Your own rule, as a policy for an `Experiment`. Errors in it are reported with their line number.

    Args:
        definition: A function `score(mean, pulls, t)`, a subclass of `Policy` or an instance of one, or
            Python source that defines such a function or class. Source is executed at once.
        name: What results and errors call it.
        settings: Values for its parameters, and optionally a label, such as "c=0.5,label=Cautious".

    Raises:
        InputError: If the rule cannot be loaded. Its `line` is the line at fault.

    Examples:
        >>> def score(mean, pulls, t, c=1.0):
        ...     return mean + c / pulls
        >>> own_rule(score, settings="c=0.5").spec
        'score:c=0.5'
    """
    return OwnRule(definition, name, settings)


def load_rule(path: FilePath, settings: str = "") -> OwnRule:
    """The `own_rule` in a Python file. This executes the file, so load only code that you trust."""
    return OwnRule(read_text(path, loading.MAX_SOURCE_BYTES), os.fspath(path), settings)
