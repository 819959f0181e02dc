"""The Gittins index of a Bernoulli arm with a Beta posterior (Gittins 1979).

The index is the fixed reward per round at which retiring is worth as much as pulling the arm once more and
then continuing optimally.
"""

from functools import lru_cache
from math import ceil

import numpy as np

from bandits.core.arrays import Floats, Indices

MIN_DISCOUNT = 0.1
MAX_DISCOUNT = 0.995  # the cost of the table grows with 1 / (1 - discount)²

# The values of alpha and beta at which the table is solved. Others are interpolated or clamped.
_NODES = np.array(
    [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 11, 15, 20, 28, 40, 64, 100, 180, 400, 1e3, 3e3, 1e4, 1e5]
)
_LOG_NODES = np.log(_NODES)
_NODE_POSITIONS = np.arange(len(_NODES), dtype=np.float64)
# The lookahead depth of each Newton step, in effective horizons. The shallow steps are cheap.
_NEWTON_DEPTHS = (0.2, 0.2, 0.2, 0.2, 0.2, 0.8, 0.8, 3.0)
_MIN_EFFECTIVE_HORIZON = 30


def _solve_indices(alpha: Floats, beta: Floats, discount: float) -> Floats:
    """Solve for the index of each Beta(alpha, beta) posterior by Newton's method. Arrays are 1-D."""
    indices = alpha / (alpha + beta)
    effective_horizon = max(_MIN_EFFECTIVE_HORIZON, 1 / (1 - discount))
    for relative_depth in _NEWTON_DEPTHS:
        depth = ceil(relative_depth * effective_horizon)
        advantage, duration = _evaluate_stopping_rule(alpha, beta, indices, discount, depth)
        indices = indices + advantage / duration
    return indices


def _evaluate_stopping_rule(
    alpha: Floats, beta: Floats, retirement_reward: Floats, discount: float, depth: int
) -> tuple[Floats, Floats]:
    """Run the backward recursion for one pull followed by optimal stopping.

    Returns:
        The expected discounted reward in excess of `retirement_reward`, and the expected discounted number
        of pulls, which is minus the derivative of the first with respect to `retirement_reward`.
    """
    alphas = alpha + np.arange(depth + 1.0)[:, None]  # one row per number of successes
    # After `depth` pulls the posterior mean counts as known.
    values = np.empty((2, *alphas.shape))  # the advantage and the duration
    values[0] = (alphas / (alpha + beta + depth) - retirement_reward) / (1 - discount)
    values[1] = 1 / (1 - discount)
    for pull_count in reversed(range(depth)):
        values *= np.where(values[0] > 0, discount, 0.0)  # retire wherever the advantage is negative
        means = alphas[: pull_count + 1] / (alpha + beta + pull_count)
        after_failure = values[:, :-1]
        values = values[:, 1:] - after_failure
        values *= means
        values += after_failure
        values[0] += means - retirement_reward
        values[1] += 1
    return values[0, 0], values[1, 0]


def _compute_bonus_scale(alpha: Floats, beta: Floats) -> Floats:
    """The standard deviation of the posterior mean's next step. The bonus varies slowly in this unit."""
    total = alpha + beta
    return np.sqrt(alpha * beta) / (total * (total + 1))


@lru_cache(maxsize=16)
def _build_bonus_table(discount: float) -> Floats:
    """The logarithm of (index - mean) / scale at each pair of nodes, flattened."""
    alpha, beta = np.repeat(_NODES, len(_NODES)), np.tile(_NODES, len(_NODES))
    bonus = _solve_indices(alpha, beta, discount) - alpha / (alpha + beta)
    return np.log(bonus / _compute_bonus_scale(alpha, beta))


def _locate_in_nodes(values: Floats) -> tuple[Indices, Floats]:
    """The index of the node below each value, and the fraction of the way to the next node."""
    position = np.interp(np.log(values), _LOG_NODES, _NODE_POSITIONS)
    node = np.minimum(position.astype(np.intp), len(_NODES) - 2)
    return node, position - node


def compute_gittins_indices(alpha: Floats, beta: Floats, discount: float) -> Floats:
    """The index of each Beta(alpha, beta) posterior, for alpha and beta of at least 1.

    Examples:
        >>> compute_gittins_indices(np.array([1.0, 2.0]), np.array([1.0, 1.0]), 0.9).round(4)
        array([0.7029, 0.8001])
    """
    table = _build_bonus_table(discount)
    row, row_fraction = _locate_in_nodes(alpha)
    column, column_fraction = _locate_in_nodes(beta)

    def interpolate_row(start: Indices) -> Floats:
        left = table[start]
        return left + column_fraction * (table[start + 1] - left)

    corner = row * len(_NODES) + column
    lower, upper = interpolate_row(corner), interpolate_row(corner + len(_NODES))
    bonus = np.exp(lower + row_fraction * (upper - lower)) * _compute_bonus_scale(alpha, beta)
    return alpha / (alpha + beta) + bonus
