"""The numbers of an experiment's result. `Result` adds the reports and files that are built from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, SupportsIndex

from bandits.core import validation
from bandits.core.arrays import Counts, Floats
from bandits.core.errors import InputError, build_unknown_name_error
from bandits.experiment import Experiment
from bandits.simulation.outcome import Outcome
from bandits.stats.estimates import (
    Estimate,
    compute_shared_histograms,
    estimate_mean,
    estimate_paired_difference,
    find_lowest_means,
    rank_by_mean,
)

type PolicySelector = int | str | Outcome
"""A policy in a result: its index, its name as typed, or its outcome."""

_MAX_HISTOGRAM_BINS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class ResultData:
    experiment: Experiment
    outcomes: Sequence[Outcome]
    progress: float = 1.0
    """Below 1 for the partial results of `stream`, which may have fewer rounds or runs."""

    def __getitem__(self, which: PolicySelector) -> Outcome:
        if isinstance(which, Outcome):
            return which
        if isinstance(which, SupportsIndex):
            return self.outcomes[which]
        for outcome in self.outcomes:
            if outcome.name == which:
                return outcome
        matches = [outcome for outcome in self.outcomes if outcome.label == which]
        matches = matches or [outcome for outcome in self.outcomes if outcome.policy.name == which]
        if len(matches) != 1:
            raise build_unknown_name_error("policy", which, self.experiment.names)
        return matches[0]

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.outcomes)

    @property
    def reached(self) -> int:
        """The last checkpoint that every policy has reached."""
        return min(int(outcome.rounds[-1]) for outcome in self.outcomes)

    @property
    def reported(self) -> Sequence[int]:
        """The rounds that tables show: those in the experiment's `at`, or else the last one reached."""
        return [t for t in self.experiment.at if t <= self.reached] or [self.reached]

    def recorded(self, round: int | None = None) -> int:
        """The last recorded round at or before this one, among those reached."""
        rounds = self.outcomes[0].rounds
        requested = self.reached if round is None else max(1, min(round, self.reached))
        return int(rounds[rounds.searchsorted(requested, side="right") - 1])

    def index(self, round: int | None = None) -> int:
        """The row of this round in the outcomes' arrays."""
        rounds, reached = self.outcomes[0].rounds, self.reached
        requested = reached if round is None else validation.validate_integer(round, "round", 1, reached)
        row = int(rounds.searchsorted(requested))
        if rounds[row] != requested:
            raise InputError(
                f"Round {requested:,} was not recorded. Run the experiment with at=[{requested}], "
                f"or ask for round {rounds[row - 1]:,} or {rounds[row]:,}.",
                "round",
            )
        return row

    def regret(self, which: PolicySelector, round: int | None = None) -> Estimate[float]:
        """A policy's mean regret, with its error."""
        return estimate_mean(self[which].run_regret[self.index(round)])

    def difference(
        self, first: PolicySelector, second: PolicySelector, round: int | None = None
    ) -> Estimate[float]:
        """The first policy's regret minus the second's, paired run by run."""
        row = self.index(round)
        return estimate_paired_difference(self[first].run_regret[row], self[second].run_regret[row])

    def _get_run_regrets(self, round: int | None) -> list[Floats]:
        row = self.index(round)
        return [outcome.run_regret[row] for outcome in self.outcomes]

    def histogram(self, bins: int = 10, round: int | None = None) -> tuple[Floats, dict[str, Counts]]:
        """The edges of some bins of regret, and each policy's number of runs in each."""
        bin_count = validation.validate_integer(bins, "bins", 1, _MAX_HISTOGRAM_BINS)
        edges, counts = compute_shared_histograms(self._get_run_regrets(round), bin_count)
        return edges, dict(zip(self.experiment.names, counts, strict=True))

    def ranking(self, round: int | None = None) -> list[Outcome]:
        """The outcomes from the least regret to the most."""
        return [self.outcomes[index] for index in rank_by_mean(self._get_run_regrets(round))]

    def leaders(self, round: int | None = None) -> list[Outcome]:
        """The policy with the least regret, then any that are too close to it to call."""
        return [self.outcomes[index] for index in find_lowest_means(self._get_run_regrets(round))]

    def rows(self, at: Sequence[int] | None = None) -> list[dict[str, Any]]:
        """Tidy rows: one for each policy and round, by default the `reported` rounds."""
        rounds = self.reported if at is None else at
        return [self._build_row(outcome, self.index(t)) for outcome in self.outcomes for t in rounds]

    def _build_row(self, outcome: Outcome, index: int) -> dict[str, Any]:
        shares = zip(self.experiment.arms.names, outcome.shares[index].tolist(), strict=True)
        return {
            "policy": outcome.name,
            "round": int(outcome.rounds[index]),
            **outcome.regret.at(index).named("regret"),
            **{f"share_{name}": share for name, share in shares},
            **outcome.best_share.at(index).named("best_share"),
        }
