"""The simulated bandit's totals over time, as an export would give them to `analyse`."""

import numpy as np

from bandits import rng
from bandits.planner.plan import Plan
from bandits.planner.totals import OrderModel, Totals
from bandits.stats.estimates import Share
from bandits.stats.looks import detect_lifts
from bandits.stats.stopping import StoppingRule
from bandits.stats.timeline import Timeline

_MAX_RUNS, _MAX_LOOKS = 1000, 32  # bound the memory, and the time of the fit over periods
_FIRST_COVARIATE_DRAW = 2**33


class BanditHistory:
    """Consecutive batches are merged into at most `_MAX_LOOKS` strata, each of which is a period."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._run_count = plan, min(plan.runs, _MAX_RUNS)
        end_days = -(-plan.hours[1:] // 24)
        look_indices = (end_days * min(plan.days, _MAX_LOOKS) - 1) // plan.days
        is_last_of_stratum = np.append(np.diff(look_indices) > 0, True)
        self._stratum_indices = np.cumsum(is_last_of_stratum) - is_last_of_stratum
        self._end_days = end_days[is_last_of_stratum].astype(np.float64)
        self._totals = Totals(*np.zeros((3, self._run_count, len(self._end_days), len(plan.rates))))

    def add_batch(self, batch_index: int, batch: Totals) -> None:
        stratum, runs = self._stratum_indices[batch_index], slice(self._run_count)
        self._totals.visitors[:, stratum] += batch.visitors[runs]
        self._totals.orders[:, stratum] += batch.orders[runs]
        self._totals.large_orders[:, stratum] += batch.large_orders[runs]

    def estimate_power(self) -> Share:
        plan, strata = self._plan, np.arange(len(self._end_days), dtype=np.intp)
        keys = rng.derive_keys(plan.seed, rng.Stream.PLANNER, range(self._run_count), len(plan.rates))
        normals = rng.draw_normal(keys[:, None, :], strata.astype(np.int64)[:, None] + _FIRST_COVARIATE_DRAW)
        is_detected = detect_lifts(
            OrderModel(plan).build_statistics(self._totals, normals),
            Timeline(strata, self._end_days, first_day=1.0),
            StoppingRule(plan.alpha, horizon=plan.total_visitors),
            arm=plan.challenger,
            sign=-1 if plan.lift < 0 else 1,
        )
        return Share(int(np.count_nonzero(is_detected)), self._run_count)
