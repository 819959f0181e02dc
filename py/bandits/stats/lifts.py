"""Each arm's difference from one base arm, with what its interval needs. Arrays have shape (..., arms)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bandits.core.arrays import Floats
from bandits.stats.day_variation import DayVariation
from bandits.stats.distributions import compute_two_sided_p_value
from bandits.stats.linearisation import CellEstimates
from bandits.stats.sufficient import divide_or_zero


@dataclass(frozen=True, eq=False)
class ArmTerm:
    """What one of the two arms contributes to a lift."""

    mean: Floats
    variance: Floats
    third_cumulant: Floats
    effective_count: Floats
    """The size of a plain sample whose mean would have this `variance`."""
    visitor_count: Floats
    nonzero_count: Floats
    nonzero_share: Floats
    """With each period weighted as in `variance`."""
    min_visitor_variance: Floats
    """What a tail that has not been observed yet implies for `visitor_variance`, or 0."""

    @classmethod
    def from_cells(
        cls, cells: CellEstimates, coefficients: Floats, mean: Floats, min_visitor_variance: Floats
    ) -> Self:
        squares = coefficients * coefficients
        unit_variances = divide_or_zero(squares, cells.counts)
        effective_count = divide_or_zero(1.0, unit_variances.sum(-2))
        used_counts = np.where(coefficients == 0, 0.0, cells.counts)
        return cls(
            mean=mean,
            variance=(squares * cells.variances).sum(-2),
            third_cumulant=(squares * coefficients * cells.third_cumulants).sum(-2),
            effective_count=effective_count,
            visitor_count=used_counts.sum(-2),
            nonzero_count=(used_counts * cells.nonzero_shares).sum(-2),
            nonzero_share=(unit_variances * cells.nonzero_shares).sum(-2) * effective_count,
            min_visitor_variance=min_visitor_variance,
        )

    @property
    def visitor_variance(self) -> Floats:
        return self.variance * self.effective_count

    @property
    def variance_with_tail(self) -> Floats:
        floor = divide_or_zero(self.min_visitor_variance, self.effective_count)
        return np.maximum(self.variance, floor)

    def project(self, precision_factor: Floats, extra_visitors: Floats) -> Self:
        visitor_count = self.visitor_count + extra_visitors
        return replace(
            self,
            variance=self.variance / precision_factor,
            third_cumulant=self.third_cumulant / precision_factor**2,
            effective_count=self.effective_count * precision_factor,
            visitor_count=visitor_count,
            nonzero_count=self.nonzero_count * divide_or_zero(visitor_count, self.visitor_count),
        )


@dataclass(frozen=True, eq=False)
class Lifts:
    value: Floats
    """NaN where no chain of shared periods connects the two arms."""
    own: ArmTerm
    base: ArmTerm
    indirect_variance: Floats
    """From third arms, through which the fit also compares the two."""
    days: DayVariation
    test_size: Floats
    """The visitors of all arms so far, shape (..., 1)."""
    is_binary: bool
    is_rate: bool

    @property
    def variance(self) -> Floats:
        return self.own.variance + self.base.variance + self.indirect_variance

    @property
    def standard_error(self) -> Floats:
        return np.where(np.isnan(self.value), np.nan, np.sqrt(self.variance))

    @property
    def outcome_count(self) -> Floats:
        """The two arms' values that are not 0. For a binary metric, those that are 0 if they are fewer."""
        nonzero_count = self.own.nonzero_count + self.base.nonzero_count
        if not self.is_binary:
            return nonzero_count
        return np.minimum(nonzero_count, self.own.visitor_count + self.base.visitor_count - nonzero_count)

    @property
    def expected_outcome_count(self) -> Floats:
        """The outcomes that the smaller arm would have at the two arms' common rate."""
        common_rate = divide_or_zero(self.outcome_count, self.own.visitor_count + self.base.visitor_count)
        return common_rate * np.minimum(self.own.effective_count, self.base.effective_count)

    @property
    def degrees_of_freedom(self) -> Floats:
        return self.compute_welch_degrees(self.own.variance, self.base.variance)

    def compute_welch_degrees(self, own_variance: Floats, base_variance: Floats) -> Floats:
        """Welch and Satterthwaite's degrees of freedom for a sum of the two variances. At least 1."""
        own_share = divide_or_zero(own_variance, own_variance + base_variance)
        inverse = own_share**2 / np.maximum(self.own.visitor_count - 1, 1)
        inverse += (1 - own_share) ** 2 / np.maximum(self.base.visitor_count - 1, 1)
        return np.fmax(1 / inverse, 1)

    def compute_p_value(self, arm: int) -> float:
        """For one planned look at one test: Wald's for a rate, and otherwise Welch's."""
        value, standard_error = float(self.value[arm]), float(self.standard_error[arm])
        if standard_error == 0:
            return float(value == 0)
        degrees_of_freedom = np.inf if self.is_rate else float(self.degrees_of_freedom[arm])
        return compute_two_sided_p_value(value / standard_error, degrees_of_freedom)

    def project(self, extra_visitors: Floats, shares: Floats, base: int) -> Self:
        """These lifts after `extra_visitors`, shape (cases, 1), split between the arms by `shares`."""
        own_extra, base_extra = extra_visitors * shares, extra_visitors * shares[base]
        own_variance, base_variance = self.own.visitor_variance, self.base.visitor_variance
        extra_precision = divide_or_zero(
            own_extra * base_extra, own_variance * base_extra + base_variance * own_extra
        )
        factor = 1 + self.variance * extra_precision
        return replace(
            self,
            value=np.broadcast_to(self.value, factor.shape),
            own=self.own.project(factor, own_extra),
            base=self.base.project(factor, base_extra),
            indirect_variance=self.indirect_variance / factor,
            days=self.days.project(1 + extra_visitors / self.test_size),
            test_size=self.test_size + extra_visitors,
        )
