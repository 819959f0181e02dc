"""The Bayes-optimal policy's value on two Bernoulli arms with uniform priors (Bellman 1956)."""

from functools import cache

import numpy as np


@cache
def compute_optimal_reward(rounds: int) -> float:
    """Return the expected number of successes, by backward induction over all posterior states.

    After t pulls, `values[n]` has a row for each count of the first arm's successes in its n pulls, and a
    column for each of the second's.
    """
    posterior_means = [(np.arange(n + 1.0) + 1) / (n + 2) for n in range(rounds)]
    values = [np.zeros((n + 1, rounds - n + 1)) for n in range(rounds + 1)]
    for t in reversed(range(rounds)):
        next_values, values = values, []
        for n in range(t + 1):
            after_first, after_second = next_values[n + 1], next_values[n]
            pull_first = after_first[:-1] + posterior_means[n][:, None] * (
                1 + after_first[1:] - after_first[:-1]
            )
            pull_second = after_second[:, :-1] + posterior_means[t - n] * (
                1 + after_second[:, 1:] - after_second[:, :-1]
            )
            values.append(np.maximum(pull_first, pull_second))
    return float(values[0][0, 0])


def compute_optimal_regret(rounds: int) -> float:
    """Return the expected regret. The maximum of two uniform means has expectation ⅔."""
    return 2 * rounds / 3 - compute_optimal_reward(rounds)
