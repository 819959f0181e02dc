"""The policy interface."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, override

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.core.errors import InputError
from bandits.core.parameters import Parameterised, format_parameter_value, format_settings
from bandits.core.validation import format_short
from bandits.policies.specs import format_spec, validate_label
from bandits.policies.state import Arrivals, State
from bandits.rng.exploration import Schedule

_ZERO = np.array(0, np.intp)  # NumPy compares with an array faster than with a Python scalar

type Beliefs = dict[str, Floats | Bools]
"""A policy's internal values, as arrays of shape (runs, arms). Each policy returns the keys that it has:

`estimate`, `count` (the rewards in the estimate), `score` (what it maximises), `lower` and `upper` (bounds),
`alpha` and `beta` (a Beta posterior), `spread` (a normal posterior's standard deviation), `draw`,
`probability`, `preference`, `active` (not eliminated), `unheard` (pulled first, having no reward yet),
`explored` (selected at random), `resting` (has met this phase's quota), `leader` and `challenger` (top-two).
"""


@dataclass(frozen=True)
class Policy(Parameterised):
    """A rule for choosing arms. It holds only its parameters, and plays many runs at once through a `State`.

    Implement `choose`. Add `start` and `learn` if the counts and sums in the state are not enough.
    """

    _error_field: ClassVar[str] = "policies"

    name: ClassVar[str] = "own-rule"
    # A rule that requires rewards in [0, 1] names a policy that accepts any reward.
    unbounded_alternative: ClassVar[str] = ""
    needs_context: ClassVar[bool] = False
    # True for a wrapper that validates a user's rule, and so must not be wrapped again.
    is_guarded: ClassVar[bool] = False

    # Presentation. catalogue.py sets these for the built-in rules.
    title: ClassVar[str] = "Your rule"
    formula: ClassVar[str] = ""  # TeX
    source: ClassVar[str] = ""
    # Completes "It pulled this arm because …". Its placeholders are keys of `Beliefs`.
    explanation_template: ClassVar[str] = "the rule chose it"
    colour_index: ClassVar[int] = 7
    dash_index: ClassVar[int] = 3

    custom_label: str = field(default="", kw_only=True, repr=False)

    @override
    def __post_init__(self) -> None:
        super().__post_init__()
        if label := validate_label(self.custom_label):
            vars(self)["title"] = label
        vars(self)["custom_label"] = label

    def fit(self, arms: int, horizon: int) -> Self:
        """A copy in which parameters that were None are derived from the problem's size."""
        return self

    def get_scaled_parameters(self, centre: float, spread: float) -> dict[str, float]:
        """Values for the scale-dependent parameters, given the rewards' mean and standard deviation."""
        return {}

    def start(self, state: State) -> None:
        """Initialise `state.memory` before round 1."""

    def choose(self, state: State) -> Indices:
        """The arm to pull in each run, shape (runs,)."""
        raise NotImplementedError

    def note(self, state: State, choice: Indices) -> Floats | None:
        """Values from the time of the pull, shape (runs, any), which `learn` receives with its reward."""
        return None

    def learn(self, state: State, arrivals: Arrivals) -> None:
        """Update `state.memory` at the end of each round. The state already counts these rewards."""

    def needs_updates(self, state: State) -> bool:
        """Whether the learner must call `note` and `learn`."""
        return type(self).learn is not Policy.learn

    def can_choose_ahead(self, state: State) -> bool:
        """Whether every further choice depends only on the rewards that have arrived, not on earlier choices.

        `choose` and `note` must then accept a state whose arrays have a leading axis for several rounds.
        """
        return False

    def compute_probabilities(self, state: State) -> Floats | None:
        """Each arm's probability of being chosen in this round, if known. It may update `state.memory`."""
        return None

    def get_note_size(self, arms: int, *, binary: bool) -> int:
        """An approximate upper bound on the number of values that `note` returns per run."""
        return 0 if type(self).note is Policy.note else 2 * arms

    def get_beliefs(self, state: State) -> Beliefs:
        """The values that determined the latest choice."""
        return {"estimate": state.mean, "count": state.counts}

    def get_active_arms(self, state: State) -> Bools | None:
        """For a rule that eliminates arms, those that remain. A single remaining arm gets every pull."""
        return None

    def validate_rewards(self, *rewards: float) -> None:
        """Raise InputError for a reward outside the range that this rule's formulas assume."""
        for reward in rewards:
            if self.unbounded_alternative and not 0 <= reward <= 1:
                actual = "rewards with no bound" if np.isinf(reward) else f"{reward:g}"
                raise InputError(
                    f"{self.name} needs rewards between 0 and 1, but got {actual}. "
                    f"{self.unbounded_alternative} takes rewards of any size.",
                    "policies",
                )
            if np.isnan(reward):
                raise InputError(f"{self.name} got the reward nan, which no rule can use.", "policies")

    def replace(self, **changes: Any) -> Self:
        """A copy with other parameters, or another `label`."""
        label = changes.pop("label", self.custom_label)
        return replace(self, custom_label=label, **changes)

    @property
    def spec(self) -> str:
        """The text that gives this policy, such as "ucb1:c=0.5"."""
        return format_spec(self.name, format_settings(self.get_changed_parameters()), self.custom_label)

    @property
    def full_spec(self) -> str:
        """The spec with every parameter, so that stored data does not depend on a default."""
        values = {entry.name: self.get_parameter_value(entry.name) for entry in self.parameters}
        return format_spec(self.name, format_settings(values), self.custom_label)

    @property
    def label(self) -> str:
        """The label that it was given, or else its title with each parameter that is not at its default."""
        symbols = {entry.name: entry.label for entry in self.parameters}
        details = []
        for name, value in self.get_changed_parameters().items():
            if isinstance(value, bool):
                details.append(symbols[name] if value else f"no {symbols[name]}")
            else:
                details.append(f"{symbols[name]} = {format_parameter_value(value, format_short)}")
        return f"{self.title} ({', '.join(details)})" if details and not self.custom_label else self.title


def prioritise_unheard_arms(state: State, scores: Floats, unheard: Bools | None) -> Floats:
    """Replace the scores of each run that has unheard arms, so that it pulls those arms round-robin."""
    if unheard is None:
        return scores
    pending_scores = np.where(unheard, state.counts - state.pulls, -np.inf)
    return np.where(unheard.any(1, keepdims=True), pending_scores, scores)


@dataclass(frozen=True)
class IndexPolicy(Policy):
    """Pull each arm once, and from then on the arm with the highest score.

    Implement `score`; or `scores`, if it needs random draws or memory from the state.
    """

    explanation_template: ClassVar[str] = "its score, {score:.3f}, was the highest"

    def score(self, mean: Floats, pulls: Floats, t: Floats) -> Floats:
        """Each arm's score, from its mean reward, the number of rewards in that mean, and the round."""
        raise NotImplementedError

    def scores(self, state: State) -> Floats:
        """Each arm's score, shape (runs, arms)."""
        return self.score(state.mean, state.divisor, np.array(state.t, dtype=np.float64))

    def unheard(self, state: State) -> Bools | None:
        """The arms to pull before any score counts."""
        return state.unheard

    def exploration(self, arms: int) -> Schedule | None:
        """The probability of pulling a random arm instead, for a rule that does so."""
        return None

    def supports_fast_forward(self) -> bool:
        """Whether the engine may skip rounds, given stationary arms, binary rewards and instant feedback.

        The choice must depend on `score` alone. The score must be non-decreasing in the mean and the round,
        and non-increasing in the number of pulls.
        """
        return False

    @override
    def choose(self, state: State) -> Indices:
        unheard = self.unheard(state)
        choice = state.best(prioritise_unheard_arms(state, self.scores(state), unheard))
        if schedule := self.exploration(state.arms):
            random_arm = self._draw_exploration_arms(state, schedule, unheard)
            np.putmask(choice, random_arm >= _ZERO, random_arm)
        return choice

    @staticmethod
    def _draw_exploration_arms(state: State, schedule: Schedule, unheard: Bools | None) -> Indices:
        """Each run's random arm, or −1 if it does not explore. No run explores during its first pass."""
        random_arm = state.draw_exploration_arms(schedule)
        return random_arm if unheard is None else np.where(unheard.any(1), -1, random_arm)

    @override
    def can_choose_ahead(self, state: State) -> bool:
        return self.supports_fast_forward() and state.unheard is None

    @override
    def compute_probabilities(self, state: State) -> Floats:
        unheard, t = self.unheard(state), np.asarray(state.t, dtype=np.float64)
        schedule = self.exploration(state.arms) or 0.0
        epsilon = schedule(t) if callable(schedule) else np.full(t.shape, schedule)
        if unheard is not None:
            epsilon = np.where(unheard.any(1, keepdims=True), 0.0, epsilon)
        greedy = state.compute_tie_probabilities(prioritise_unheard_arms(state, self.scores(state), unheard))
        return np.asarray((1 - epsilon) * greedy + epsilon / state.arms)

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        unheard = self.unheard(state)
        beliefs = super().get_beliefs(state)
        beliefs["score"] = self.scores(state)
        beliefs["unheard"] = state.create_mask(False) if unheard is None else unheard
        if schedule := self.exploration(state.arms):
            random_arm = self._draw_exploration_arms(state, schedule, unheard)
            beliefs["explored"] = random_arm[:, None] == np.arange(state.arms)
        return beliefs


def compute_softmax(values: Floats) -> Floats:
    """Probabilities in proportion to exp(values) in each row, without overflow."""
    weights: Floats = np.exp(values - np.maximum.reduce(values, 1, keepdims=True))
    weights /= np.add.reduce(weights, 1, keepdims=True)
    return weights


_SCORE_RESOLUTION = np.array(2.0**32)


def round_scores(scores: Floats) -> Floats:
    """Round to multiples of 2⁻³², so that platform differences in the last bits never break a tie."""
    return np.asarray(np.rint(scores * _SCORE_RESOLUTION) / _SCORE_RESOLUTION)
