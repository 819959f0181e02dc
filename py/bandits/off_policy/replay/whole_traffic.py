"""What Thompson sampling would have gained on all of a log's traffic. It assumes steady means."""

from typing import NamedTuple

import numpy as np

from bandits import rng
from bandits.abtest.summaries import compute_posterior
from bandits.core.arrays import Floats, Words
from bandits.logs import Log
from bandits.rng.binomial import compute_binomial_quantile
from bandits.rng.gamma import draw_beta
from bandits.stats.allocation import approximate_best_mean_probabilities, approximate_best_rate_probabilities
from bandits.stats.stopping import MIN_OUTCOME_COUNT

UPDATE_COUNT = 30
_MIN_RUNS = 100
_TARGET_CELLS = 2_400  # runs × arms


class Gain(NamedTuple):
    mean: float
    low: float
    high: float


def simulate_whole_traffic(log: Log, seed: int) -> Gain | None:
    """The change in the total reward, with its 95% range. None if `log` has too few outcomes."""
    arm_count = len(log.names)
    outcome_count = min(log.weight @ (log.reward != extreme) for extreme in log.extremes)
    if outcome_count < MIN_OUTCOME_COUNT * arm_count:
        return None
    run_count = max(_MIN_RUNS, _TARGET_CELLS // arm_count)
    keys = rng.derive_keys(seed, rng.Stream.WHOLE_TRAFFIC, range(run_count), arm_count)
    true_means = _draw_true_means(log, keys)
    allocations = _simulate_allocations(log, keys, true_means)
    gains = np.sort(((allocations - log.counts) * (true_means - log.mean_reward)).sum(1))
    tail_count = run_count // 40
    return Gain(float(gains.mean()), float(gains[tail_count]), float(gains[-1 - tail_count]))


def _draw_true_means(log: Log, keys: Words) -> Floats:
    posterior = compute_posterior(log)
    if not log.is_binary:
        return posterior.means + posterior.standard_deviations * rng.draw_normal(keys, 0)
    alphas, betas = (np.broadcast_to(shape, keys.shape) for shape in posterior.shapes)
    true_rates: Floats = draw_beta(rng.compute_address(keys, 0)[None], alphas, betas)[0]
    return true_rates


def _simulate_allocations(log: Log, keys: Words, true_means: Floats) -> Floats:
    """The events that Thompson sampling gives each arm, shape (runs, arms)."""
    allocations, counts, sums = np.zeros((3, *keys.shape))
    shares = np.full(keys.shape, 1 / len(log.names))
    for update in range(1, UPDATE_COUNT + 1):
        allocations += shares * log.events / UPDATE_COUNT
        batch_counts = np.rint(allocations) - counts
        counts += batch_counts
        if log.is_binary:
            sums += compute_binomial_quantile(rng.draw_uniform(keys, update), batch_counts, true_means)
            shares = approximate_best_rate_probabilities(
                counts, counts - sums if log.lower_is_better else sums
            )
        else:
            noise = log.spread * np.sqrt(batch_counts) * rng.draw_normal(keys, update)
            sums += batch_counts * (true_means - log.mean_reward) + noise
            means = (-sums if log.lower_is_better else sums) / (counts + 1)
            shares = approximate_best_mean_probabilities(means, log.spread / np.sqrt(counts + 1))
    return np.asarray(allocations)
