"""How regret grows with the horizon. Users import it as `bandits.growth`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from math import ceil, hypot, inf, nan
from weakref import WeakKeyDictionary

import numpy as np

from bandits.core.arrays import Counts, Floats, Indices
from bandits.environments.arms import Arms
from bandits.experiment import MAX_FULLY_RECORDED_ROUNDS, Experiment, compute_log_spaced_rounds
from bandits.simulation.outcome import Outcome
from bandits.simulation.result_data import PolicySelector, ResultData
from bandits.stats.estimates import Estimate, Share, estimate_mean, estimate_means

# A search over many rounds finds a 95% lead by chance, so a lead must exceed three standard errors.
_MIN_LEAD_Z = 3
MIN_RUNS = _MIN_LEAD_Z**2 + 1
"""With fewer runs than this, no change of lead can be told from noise."""
CHECKPOINTS_PER_DECADE = 20
_BLOCK_SIZE = 32_768  # checkpoints × runs; fits the processor's cache
# A view needs the changes of lead twice, and finding them reads every run at every checkpoint.
_lead_change_cache: WeakKeyDictionary[ResultData, list[Crossover]] = WeakKeyDictionary()


def select_growth_checkpoints(experiment: Experiment) -> Counts:
    """Return the checkpoints that this module reads. Recording only these gives the same results."""
    if experiment.rounds > MAX_FULLY_RECORDED_ROUNDS:
        spaced = np.array(
            compute_log_spaced_rounds(experiment.rounds, CHECKPOINTS_PER_DECADE), dtype=np.int64
        )
        if np.isin(spaced, experiment.checkpoints).all():
            return spaced
    return experiment.checkpoints


def list_powers_of_ten(first: int, last: int) -> list[int]:
    return [10**power for power in range(len(str(last))) if 10**power >= first]


def decades(result: ResultData, first: int = 10) -> list[int]:
    """The powers of ten from `first` up to the last round reached."""
    return list_powers_of_ten(first, result.reached)


def horizons(result: ResultData, first: int = 10) -> list[int]:
    """The `decades`, and the last round reached."""
    return sorted({*decades(result, first), result.reached})


def _estimate_ratio(numerators: Floats, denominators: Floats) -> Estimate[float]:
    """Estimate the ratio of two paired means, by the delta method. NaN if the denominator's mean is 0."""
    run_count = min(len(numerators), len(denominators))
    numerators, denominators = numerators[:run_count], denominators[:run_count]
    denominator = float(denominators.mean())
    if denominator == 0:
        return Estimate(nan, nan, run_count)
    quotient = float(numerators.mean()) / denominator
    residuals = numerators - quotient * denominators
    return Estimate(quotient, estimate_mean(residuals).se / denominator, run_count)


def _estimate_growth(later_regret: Floats, earlier_regret: Floats) -> Estimate[float]:
    """Estimate the ratio, with an error that allows for one unobserved run.

    That run is a standard deviation worse than the others at first, and adds no regret later. Greedy's
    growth depends on the rare run that escapes a worse arm, which a small sample often lacks.
    """
    factor = _estimate_ratio(later_regret, earlier_regret)
    unobserved_error = (factor.mean - 1) * float(earlier_regret.std()) / (float(earlier_regret.sum()) or nan)
    return replace(factor, se=hypot(factor.se, unobserved_error))


def per_tenfold(result: ResultData, which: PolicySelector, first: int = 10) -> dict[int, Estimate[float]]:
    """By what factor regret grew from a tenth of each round to that round, for the `decades` after `first`.

    It heads for 10 when regret is linear in the rounds, and for 1 when it is logarithmic.

    Examples:
        >>> from bandits import run
        >>> result = run(Experiment([0.6, 0.4], ["uniform"], rounds=1000))
        >>> round(per_tenfold(result, "uniform")[1000].mean)
        10
    """
    regret = result[which].run_regret
    return {
        later: _estimate_growth(regret[result.index(later)], regret[result.index(earlier)])
        for earlier, later in pairwise(decades(result, first))
    }


def ratio(
    result: ResultData, first: PolicySelector, second: PolicySelector, round: int | None = None
) -> Estimate[float]:
    """The first policy's regret as a multiple of the second's. NaN if the second has none."""
    row = result.index(round)
    return _estimate_ratio(result[first].run_regret[row], result[second].run_regret[row])


def stuck(result: ResultData, which: PolicySelector) -> Share:
    """The runs that have pulled a worse arm more often than a best one."""
    is_stuck = result[which].stuck
    return Share(int(np.count_nonzero(is_stuck)), len(is_stuck))


def format_approximate_round(round: int) -> str:
    """Format an estimated round to three significant digits."""
    return f"{float(f'{round:.3g}'):,.0f}"


@dataclass(frozen=True)
class Crossover:
    """The `round` at which two policies' mean regrets cross, with a 95% interval from `low` to `high`."""

    before: Outcome
    """The one with less regret until then."""
    after: Outcome
    round: int
    low: int
    high: int

    def __str__(self) -> str:
        middle, low, high = map(format_approximate_round, (self.round, self.low, self.high))
        event = f"{self.after.label} overtakes {self.before.label}"
        return f"{event} near round {middle} (95% interval: {low} to {high})."


def _find_zero_crossings(rounds: Counts, values: Floats) -> list[float]:
    """Return the rounds at which the linear interpolation of `values` changes sign."""
    values = values.round(9)  # rounding error must not decide a sign
    starts = np.flatnonzero(np.diff(values > 0))
    fractions = values[starts] / (values[starts] - values[starts + 1])
    crossings: list[float] = (rounds[starts] + fractions * np.diff(rounds)[starts]).round(3).tolist()
    return crossings


def _compute_significant_signs(differences: Floats) -> Floats:
    """Return each row's sign of the mean, or 0 if a sign-flip test finds it insignificant.

    Unlike a t statistic, this one stays small when a few runs agree exactly.
    """
    totals = differences.sum(axis=1)
    null_deviations = np.sqrt(np.einsum("cr,cr->c", differences, differences))
    rounding_tolerance = 1e-6 * differences.shape[1]
    return np.where(np.abs(totals) > _MIN_LEAD_Z * null_deviations + rounding_tolerance, np.sign(totals), 0.0)


def _select_growth_rows(result: ResultData) -> Indices:
    reached_rounds = result[0].rounds[: result.index() + 1]
    return np.flatnonzero(np.isin(reached_rounds, select_growth_checkpoints(result.experiment)))


def _find_crossovers(rows: Indices, first: Outcome, second: Outcome) -> Iterator[Crossover]:
    run_count = min(first.runs, second.runs)

    def subtract_regrets(selected_rows: Indices) -> Floats:
        differences: Floats = first.run_regret[selected_rows, :run_count]
        differences -= second.run_regret[selected_rows, :run_count]
        return differences

    blocks = np.array_split(rows, ceil(len(rows) * run_count / _BLOCK_SIZE))
    signs = np.concatenate([_compute_significant_signs(subtract_regrets(block)) for block in blocks])
    significant = np.flatnonzero(signs)
    for change in np.flatnonzero(np.diff(signs[significant])):
        start, stop = significant[change], significant[change + 1] + 1
        rounds = first.rounds[rows[start:stop]]
        lead = estimate_means(signs[start] * subtract_regrets(rows[start:stop]))
        crossings = _find_zero_crossings(rounds, lead.mean)
        before, after = (first, second) if signs[start] < 0 else (second, first)
        # The interval holds every round between the two significant leads at which the difference could be 0.
        low = _find_zero_crossings(rounds, lead.low)[0]
        high = _find_zero_crossings(rounds, lead.high)[-1]
        yield Crossover(before, after, round(crossings[len(crossings) // 2]), int(low), ceil(high))


def crossovers(result: ResultData, first: PolicySelector, second: PolicySelector) -> list[Crossover]:
    """Each time that one of two policies goes from firmly behind the other to firmly ahead, in order."""
    return list(_find_crossovers(_select_growth_rows(result), result[first], result[second]))


def lead_changes(result: ResultData) -> list[Crossover]:
    """The crossovers that decide first place: at them, no third policy is clearly ahead of both."""
    if result not in _lead_change_cache:
        rows, changes = _select_growth_rows(result), []
        for first, second in combinations(result.outcomes, 2):
            for crossover in _find_crossovers(rows, first, second):
                leaders = result.leaders(result.recorded(crossover.round))
                if first in leaders or second in leaders:
                    changes.append(crossover)
        _lead_change_cache[result] = sorted(changes, key=lambda crossover: crossover.round)
    return list(_lead_change_cache[result])


def lead_story(result: ResultData) -> str:
    """The `lead_changes` in words. Empty for a single policy."""
    if len(result.outcomes) == 1:
        return ""
    if min(outcome.runs for outcome in result) < MIN_RUNS:
        return f"It takes at least {MIN_RUNS} runs to tell a change of lead from noise."
    return " ".join(map(str, lead_changes(result))) or "No change of lead stands out from the noise."


def lai_robbins(arms: Arms) -> float | None:
    """The constant C of Lai and Robbins (1985), or None for arms that change or are drawn for each run.

    For a policy that does well on every problem, regret / ln(rounds) is at least C in the limit. That is
    a slope and not a floor: good policies stay below C ln(rounds) for a long time.
    """
    if arms.random or not arms.stationary:
        return None
    best = max(arms.means)
    divergences = {
        mean: arms.distribution.compute_kl_divergence(mean, best) for mean in arms.means if mean < best
    }
    if None in divergences.values():
        return None
    return sum(((best - mean) / (divergences[mean] or inf) for mean in arms.means if mean < best), 0.0)
