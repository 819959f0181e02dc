"""The sampling error of a replayed policy's mean reward, beyond the spread between its runs."""

import numpy as np

from bandits.core.arrays import Counts, Floats, Indices

_ABANDONED_SHARE = 0.1  # of an even share of the pulls
_TINY = 1e-300


def compute_smoothed_variances(
    arms: Indices, rewards: Floats, weights: Floats, reward_range: tuple[float, float]
) -> Floats:
    """The variance of one reward of each arm, with two pseudo-rewards at each end of `reward_range`.

    They keep the variance of an arm without clicks above 0 (after Agresti and Coull 1998).
    """
    ends = np.array(reward_range)
    counts = np.bincount(arms, weights) + 4
    means = (np.bincount(arms, weights * rewards) + 2 * ends.sum()) / counts
    squares = np.bincount(arms, weights * (rewards - means[arms]) ** 2)
    pseudo_squares = 2 * ((ends - means[:, None]) ** 2).sum(1)
    variances: Floats = (squares + pseudo_squares) / counts
    return variances


def compute_arm_influences(shares: Floats) -> Floats:
    """The derivative of a policy's mean reward by each arm's rate, given the policy's `shares` of the pulls.

    A higher rate pays on the arm's share, and also raises that share. If the shares are a softmax of the
    rates, at any temperature, the derivative of Σ share × rate is share × (1 + ln share + entropy).
    """
    log_shares = np.log(np.maximum(shares, _TINY))
    influences: Floats = shares * (1 + log_shares - shares @ log_shares)
    return influences


def compute_influence_variances(run_shares: Floats) -> Floats:
    """The variance of each arm's influence, from the shares of each run, shape (runs, arms).

    The spread between runs shows how far other data would move a share, and an influence moves twice as
    far. A spread above half an even share is the policy's own randomness.
    """
    arm_count = run_shares.shape[1]
    variances: Floats = np.minimum(4 * run_shares.var(axis=0), 0.25 / arm_count**2)
    return variances


def estimate_lock_in_loss(pulls: Floats, means: Floats, variances: Floats) -> float:
    """The mean reward that could be lost to runs that abandon the best arm, too rarely to occur in `pulls`.

    Their probability falls exponentially with the evidence that the policy gathers before it abandons an
    arm. A probability above 3 / runs would have shown in the runs themselves.
    """
    run_count, best_arm = len(pulls), means.argmax()
    gaps = means[best_arm] - means
    median_pulls = np.sort(pulls, axis=0)[run_count // 2]
    evidence = median_pulls * gaps**2 / np.maximum((variances + variances[best_arm]) / 2, _TINY)
    losses = np.minimum(np.exp(-evidence), 3 / run_count) * gaps
    is_abandoned = median_pulls < _ABANDONED_SHARE * pulls[0].mean()
    return float(losses.max(where=is_abandoned, initial=0))


def compute_selection_variance(shares: Floats, variances: Floats, counts: Counts) -> float:
    """The variance that a contextual policy adds by matching only the fraction `shares` of each arm's events.

    An arm's matched events have the variance 1 / (share × count) and the weight share², of which the
    influence accounts for share² / count.
    """
    return float((shares * (1 - shares)) @ (variances / counts))
