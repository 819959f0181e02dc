"""What the simulated tests gave. Every `Estimate` is a mean over the runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.planner.history import BanditHistory
from bandits.planner.plan import Plan
from bandits.planner.sizing import estimate_power
from bandits.stats.estimates import NORMAL_975, Estimate, Share, estimate_mean


def _count_share(is_true: Bools) -> Share:
    return Share(int(np.count_nonzero(is_true)), is_true.size)


@dataclass(frozen=True, eq=False)
class Lift:
    """One method's estimate of the lift in each run, with its standard error."""

    values: Floats
    errors: Floats
    truth: float

    @property
    def bias(self) -> Estimate[float]:
        return estimate_mean(self.values - self.truth)

    @property
    def coverage(self) -> Share:
        """How often the 95% interval holds the truth."""
        return _count_share(np.abs(self.values - self.truth) <= NORMAL_975 * self.errors + 1e-12)

    @property
    def power(self) -> Share:
        """How often one 95% interval lies on the true side of 0. With no true lift, on either side."""
        signed_values = self.values * np.sign(self.truth) if self.truth else np.abs(self.values)
        return _count_share(signed_values > NORMAL_975 * self.errors + 1e-12)


@dataclass(frozen=True, eq=False)
class Strategy:
    """How one way of splitting the visitors did. A loss is against showing everyone the best variant."""

    plan: Plan
    visitors: Floats
    """Shape (runs, variants)."""
    winners: Indices
    """Each run's variant with the highest observed rate."""
    naive: Lift
    lost_by_day: Estimate[Floats]
    """Conversions lost so far, on each of the comparison's `days`."""

    @property
    def _run_lost_during(self) -> Floats:
        return (self.visitors * self.plan.gaps).sum(1)

    @property
    def _run_lost_after(self) -> Floats:
        return self.plan.gaps[self.winners] * float(self.plan.visitors * self.plan.days_after)

    @property
    def run_lost(self) -> Floats:
        return self._run_lost_during + self._run_lost_after

    @property
    def lost_during(self) -> Estimate[float]:
        return estimate_mean(self._run_lost_during)

    @property
    def lost_after(self) -> Estimate[float]:
        """Conversions lost by keeping a wrong winner."""
        return estimate_mean(self._run_lost_after)

    @property
    def lost(self) -> Estimate[float]:
        return estimate_mean(self.run_lost)

    @property
    def chose_best(self) -> Share:
        return _count_share(self.plan.gaps[self.winners] == 0)


@dataclass(frozen=True, eq=False)
class Comparison:
    """An even split against Thompson sampling, on the same random draws."""

    plan: Plan
    days: Floats
    """0, and the end of each batch so far."""
    even: Strategy
    thompson: Strategy
    weighted: Lift
    """Thompson sampling's lift, adaptively weighted."""
    history: BanditHistory | None

    @property
    def progress(self) -> float:
        """Below 1 for the partial results of `stream`, which treat the test as ending early."""
        return float(self.days[-1] / self.plan.days)

    @property
    def saved(self) -> Estimate[float]:
        """The conversions that Thompson sampling saves in all, paired run by run. It can be negative."""
        return estimate_mean(self.even.run_lost - self.thompson.run_lost)

    @property
    def even_power(self) -> Share:
        """How often `analyse` detects the lift on the even split, with a horizon and daily looks."""
        return estimate_power(self.plan, self.plan.days)

    @cached_property
    def thompson_power(self) -> Share | None:
        """The same on Thompson sampling's daily totals. None for a partial result."""
        return None if self.history is None else self.history.estimate_power()
