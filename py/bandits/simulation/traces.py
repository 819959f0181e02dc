"""Records one run of an experiment: the policy's beliefs and its choice in each round."""

from dataclasses import dataclass

import numpy as np

from bandits.core import validation
from bandits.core.arrays import Counts, Floats, Indices
from bandits.core.scheduler import run_slices
from bandits.engine.stepping import Stepper
from bandits.experiment import Experiment
from bandits.policies import Policy, State
from bandits.simulation.explanations import Decision, explain_decision

MAX_TRACED_ROUNDS = 20_000
_MAX_TRACED_CELLS = 100_000  # rounds × arms
_ROUNDS_PER_SLICE = 32
_STATE_NAMES = ("means", "pulls", "arrived")


def select_traced_rounds(horizon: int, arm_count: int) -> Counts:
    """Return every round if all fit. Otherwise, the first fill half the capacity and the rest are spaced."""
    capacity = min(MAX_TRACED_ROUNDS, _MAX_TRACED_CELLS // arm_count)
    if horizon <= capacity:
        return np.arange(1, horizon + 1, dtype=np.int64)
    half = capacity // 2
    steps = np.arange(1, half + 1, dtype=np.int64)
    return np.concatenate([steps, half + steps * (horizon - half) // half])


@dataclass(frozen=True, eq=False)
class Moment(Decision):
    """One round of one run. Arrays have a value for each arm, as it stood when the policy chose.

    Attributes:
        round: From 1.
        arm: The arm that it pulled, from 0.
        beliefs: The policy's own values by name, such as "estimate", "upper", "draw" or "probability".
        pulls: Each arm's earlier pulls.
        arrived: How many of their rewards had arrived.
        means: The true means, which the policy never sees.
        reward: What this pull paid, however late it is reported.
        regret: The run's regret, this round included.
        why: A sentence on why it chose that arm.
        context: The round's features, one value for each, or None if the arms have no context.
    """

    means: Floats
    reward: float
    regret: float
    why: str
    context: Floats | None = None

    @property
    def missing(self) -> Floats:
        """Each arm's rewards that are lost or still on their way."""
        return self.pulls - self.arrived


class Trace:
    """One policy in one run, with exactly the pulls that `run` counts, in bounded memory.

    Attributes:
        rounds: The rounds that it keeps.
        filled: How many of them it has reached.
        arms: The arm pulled in each of them.
        rewards: What each of those pulls paid.
        regret: The regret after each of them.
    """

    def __init__(self, experiment: Experiment, policy: Policy, run: int = 0) -> None:
        run = validation.validate_integer(run, "run", 0, experiment.runs - 1)
        self._stepper = Stepper.from_experiment(experiment, policy, range(run, run + 1))
        self._ties = experiment.ties
        self.policy = policy
        self.rounds = select_traced_rounds(experiment.rounds, experiment.arms.count)
        self.filled = 0
        self.arms: Indices = np.zeros(len(self.rounds), dtype=np.intp)
        self.rewards, self.regret = np.zeros((2, len(self.rounds)))
        self._value_names: list[str] = []
        self._values = np.empty((0, 0, 0))  # (traced rounds, names, arms)
        self._contexts = np.empty((len(self.rounds), self._stepper.environment.features))
        self._next_traced_round = 1

    @property
    def progress(self) -> float:
        return self._stepper.progress

    @property
    def history(self) -> dict[str, Floats]:
        """The true means, the counts and each belief in the rounds reached, shape (rounds, arms)."""
        return {name: self._values[: self.filled, index] for index, name in enumerate(self._value_names)}

    def advance(self) -> None:
        """Play one slice of rounds."""
        first_row, first_round = self.filled, self._stepper.state.t + 1
        history = self._stepper.advance(_ROUNDS_PER_SLICE, self._record_round, self.rounds)
        rows = slice(first_row, self.filled)
        offsets = (history.checkpoints - first_round).astype(np.intp)
        self.arms[rows] = history.cells[offsets, 0]
        self.rewards[rows] = history.rewards[offsets, 0]
        self.regret[rows] = self._stepper.environment.compute_totals(history).regret[:, 0]

    def _record_round(self, state: State, choice: Indices) -> None:
        if state.t != self._next_traced_round:
            return
        beliefs = self._stepper.learner.policy.get_beliefs(state)
        if not self.filled:
            self._value_names = [*_STATE_NAMES, *beliefs]
            self._values = np.empty((len(self.rounds), len(self._value_names), state.arms))
        means = self._stepper.environment.get_means(state.t)
        np.concatenate([means, state.pulls, state.counts, *beliefs.values()], out=self._values[self.filled])
        if state.context is not None:
            self._contexts[self.filled] = state.context[0]
        self.filled += 1
        if self.filled < len(self.rounds):
            self._next_traced_round = self.rounds.item(self.filled)

    def at(self, round: int) -> Moment:
        """The last kept round at or before this one, among those reached."""
        row = max(0, int(self.rounds[: self.filled].searchsorted(round, side="right")) - 1)
        beliefs = dict(zip(self._value_names, self._values[row].copy(), strict=True))
        means, pulls, arrived = beliefs.pop("means"), beliefs.pop("pulls"), beliefs.pop("arrived")
        decision = Decision(int(self.rounds[row]), int(self.arms[row]), beliefs, pulls, arrived)
        return Moment(
            **vars(decision),
            means=means,
            reward=float(self.rewards[row]),
            regret=float(self.regret[row]),
            why=explain_decision(self._stepper.learner.policy, decision, self._ties),
            context=self._contexts[row].copy() if self._contexts.size else None,
        )


def trace(experiment: Experiment, policy: Policy | str | None = None, run: int = 0) -> Trace:
    """Follow a policy, by default the experiment's first, through one of its runs (from 0).

    Examples:
        >>> moment = trace(Experiment([1, 0], ["greedy"], rounds=10)).at(5)
        >>> moment.pulls.tolist(), moment.why
        ([3.0, 1.0], 'It pulled A because its estimate, 1.000, was the highest.')
    """
    if policy is not None:
        experiment = experiment.replace(policies=[policy])
    result = Trace(experiment, experiment.policies[0], run)
    next(run_slices([result]))
    return result
