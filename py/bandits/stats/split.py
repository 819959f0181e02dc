"""Whether counts of visitors fit the intended shares."""

from math import lgamma, log

import numpy as np

from bandits.core.arrays import Floats
from bandits.stats.distributions import compute_chi_squared_tail

MISMATCH_ALPHA = 0.001
_PRIOR_COUNT_PER_ARM = 100  # makes the check most sensitive to errors of a few percent


def compute_chi_squared(counts: Floats, expected: Floats, min_expected: float = 0.0) -> float:
    """Pearson's statistic. `min_expected` keeps one visitor in a rare cell from dominating it."""
    return float(((counts - expected) ** 2 / np.maximum(expected, min_expected)).sum())


def compute_split_p_value(counts: Floats, shares: Floats) -> float:
    """For one look only."""
    return compute_chi_squared_tail(compute_chi_squared(counts, shares * counts.sum()), len(counts) - 1)


def is_split_broken(counts: Floats, shares: Floats, alpha: float = MISMATCH_ALPHA) -> bool:
    """Errs with probability at most `alpha` over any number of looks.

    The Dirichlet-multinomial Bayes factor against `shares` is a martingale, so Ville's inequality bounds it.
    """
    prior_total = _PRIOR_COUNT_PER_ARM * len(counts)
    log_bayes_factor = lgamma(prior_total) - lgamma(prior_total + float(counts.sum()))
    for count, share in zip(counts.tolist(), shares.tolist(), strict=True):
        prior = prior_total * share
        log_bayes_factor += lgamma(prior + count) - lgamma(prior) - count * log(share)
    return log_bayes_factor > -log(alpha)
