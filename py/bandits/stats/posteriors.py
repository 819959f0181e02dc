"""Beliefs about each arm's true mean, from a flat prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bandits.core.arrays import Bools, Floats
from bandits.stats.best_arm import compute_beta_max_probabilities, compute_normal_max_probabilities
from bandits.stats.comparison import ArmComparison


@dataclass(frozen=True, eq=False)
class Posterior:
    """Independent for each arm: Beta for rates on a constant split, and otherwise normal."""

    means: Floats
    standard_deviations: Floats
    is_beta: bool

    @classmethod
    def from_comparison(cls, comparison: ArmComparison) -> Self:
        """For one test, without batch axes."""
        statistics = comparison.statistics
        counts, nonzero_shares = statistics.visitor_counts.sum(0), comparison.cells.nonzero_shares
        if statistics.is_rate and comparison.has_constant_split:
            means = (counts * nonzero_shares[0] + 1) / (counts + 2)
            return cls(means, np.sqrt(means * (1 - means) / (counts + 3)), is_beta=True)

        reference = int(counts.argmax())
        lifts = comparison.compute_lifts(reference)
        variances = lifts.own.variance + lifts.indirect_variance
        is_compared = np.isfinite(lifts.value) & (np.arange(len(counts)) != reference)
        if is_compared.any():
            variances[reference] = np.average(lifts.base.variance[is_compared], weights=counts[is_compared])
        # No arm is more certain than one outcome allows, even if it has none yet.
        cells = comparison.cells
        sum_of_squares = float((cells.variances * cells.counts**2).sum())
        outcome_size = np.sqrt(sum_of_squares / max(float((cells.counts * nonzero_shares).sum()), 1)) or 1.0
        deviations = np.maximum(np.sqrt(variances), outcome_size / cells.counts.sum(0))
        means = comparison.means
        return cls(np.where(np.isnan(means), np.nanmean(means), means), deviations, is_beta=False)

    @property
    def shapes(self) -> tuple[Floats, Floats]:
        """The parameters of the Beta distributions with these means and standard deviations."""
        means = np.clip(self.means, 0, 1)
        concentration = means * (1 - means) / self.standard_deviations**2 - 1
        concentration = np.where(concentration > 1, concentration, 1 / self.standard_deviations)
        return np.maximum(means * concentration, 1), np.maximum((1 - means) * concentration, 1)

    def compute_best_probabilities(self, sign: int, is_candidate: Bools) -> Floats:
        """The probability that each candidate is the best of them. `sign` is -1 if lower is better."""
        probabilities = np.zeros(len(self.means))
        if self.is_beta:
            successes, failures = (shape[is_candidate] for shape in self.shapes)
            if sign < 0:
                successes, failures = failures, successes
            probabilities[is_candidate] = compute_beta_max_probabilities(successes, failures)
        else:
            means, deviations = self.means[is_candidate], self.standard_deviations[is_candidate]
            probabilities[is_candidate] = compute_normal_max_probabilities(
                sign * (means - means.mean()), deviations
            )
        return probabilities
