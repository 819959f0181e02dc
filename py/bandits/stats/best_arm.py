"""The probability that each of several independent draws is the highest."""

from collections.abc import Callable
from functools import cache
from math import lgamma, log, pi

import numpy as np

from bandits.core.arrays import Floats
from bandits.stats.distributions import compute_normal_cdf

_CELL_COUNT = 32
_GRID = np.linspace(0.0, 1.0, _CELL_COUNT + 1)[:, None, None]
_TAIL = _GRID * _GRID * _GRID * _GRID
_CORE = 2 * (_GRID - _TAIL)
# In standard deviations. The grid's ends lie within the table's steps, where the last bits cannot matter.
_RADIUS, _TABLE_RADIUS, _STEPS_PER_UNIT = np.array(4.001), 6, 512
_MAX_TABLE_INDEX = np.array(2 * _TABLE_RADIUS * _STEPS_PER_UNIT - 1.0)
_TINY = np.array(1e-300)

_PANEL_COUNT = 24
_NODE_COUNT = 8
_INTEGRAL_RADIUS = 6.0  # in standard deviations
_TAIL_EXPONENT = 16.0  # an exponential tail has the mass exp(-16) beyond the range


@cache
def _build_log_cdf_table() -> Floats:
    points = (np.arange(2 * _TABLE_RADIUS * _STEPS_PER_UNIT) + 0.5) / _STEPS_PER_UNIT - _TABLE_RADIUS
    return np.array([log(compute_normal_cdf(z)) for z in points.tolist()])


def approximate_max_probabilities(mean: Floats, spread: Floats) -> Floats:
    """For normal draws, fast and to about two digits. All arrays have shape (runs, arms).

    The highest draw falls in a cell of one grid shared by the arms. Each arm takes a part of the
    cell's probability in proportion to the rise of its own log distribution function there.
    """
    runs, arms = mean.shape
    radius, row_starts = _RADIUS * spread, np.arange(0, runs * arms, arms, dtype=np.intp)
    lower_ends, upper_ends = mean - radius, mean + radius
    anchor = lower_ends.argmax(1) + row_starts
    low, high = lower_ends.ravel()[anchor], upper_ends.ravel()[upper_ends.argmax(1) + row_starts]
    # The cells are finest across the arm that sets the lower end, and widen up the tails of wider arms.
    edges = low + radius.ravel()[anchor] * _CORE + (high - low) * _TAIL
    position = edges - (mean - _TABLE_RADIUS * spread).T.copy()  # shape (grid, arms, runs)
    position *= (_STEPS_PER_UNIT / spread).T.copy()
    # No edge lies below an arm's lower end, so only the table's upper end needs clamping.
    log_below = _build_log_cdf_table()[np.minimum(position, _MAX_TABLE_INDEX, out=position).astype(np.intp)]
    log_all_below = np.add.reduce(log_below, 1)
    all_below = np.exp(log_all_below)
    weight = (all_below[1:] - all_below[:-1]) / (log_all_below[1:] - log_all_below[:-1] + _TINY)
    probabilities: Floats = np.einsum("gar,gr->ar", log_below[1:] - log_below[:-1], weight)
    probabilities /= all_below[-1] - all_below[0]
    return probabilities.T


def compute_normal_max_probabilities(means: Floats, spreads: Floats) -> Floats:
    """For normal draws, to within 0.0001, and mostly far closer. All arrays have shape (..., arms)."""
    spreads = np.maximum(spreads, 1e-9 * np.abs(means).max(-1, keepdims=True) + 1e-100)

    def compute_log_density(x: Floats) -> Floats:
        z = (x[..., None, :] - means[..., None]) / spreads[..., None]
        return -z * z / 2 - np.log(spreads[..., None] * np.sqrt(2 * pi))

    return _integrate_max_probabilities(
        means - _INTEGRAL_RADIUS * spreads, means + _INTEGRAL_RADIUS * spreads, compute_log_density
    )


def compute_beta_max_probabilities(a: Floats, b: Floats) -> Floats:
    """Likewise for Beta draws. As log odds, they keep their order and have smooth densities."""
    log_gamma = np.vectorize(lgamma, [np.float64])
    weights = np.stack([-a, -b, log_gamma(a + b) - log_gamma(a) - log_gamma(b)], -1)

    def compute_log_density(x: Floats) -> Floats:
        softplus: Floats = np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
        log_density: Floats = weights @ np.stack([softplus - x, softplus, np.ones_like(x)], -2)
        return log_density

    centres, radii = np.log(a / b), _INTEGRAL_RADIUS * np.sqrt(1 / a + 1 / b)
    return _integrate_max_probabilities(
        centres - radii - _TAIL_EXPONENT / a, centres + radii + _TAIL_EXPONENT / b, compute_log_density
    )


@cache
def _get_quadrature() -> tuple[Floats, Floats, Floats]:
    """Gauss-Legendre nodes and weights on [0, 1], and the matrix that integrates from each node up to 1."""
    legendre = np.polynomial.legendre
    nodes, weights = legendre.leggauss(_NODE_COUNT)
    antiderivatives = legendre.legint(np.linalg.inv(legendre.legvander(nodes, _NODE_COUNT - 1)), lbnd=1)
    return (nodes + 1) / 2, weights / 2, -legendre.legval(nodes, antiderivatives) / 2


def _integrate_max_probabilities(
    lows: Floats, highs: Floats, compute_log_density: Callable[[Floats], Floats]
) -> Floats:
    """Integrates each arm's density times the other arms' distribution functions.

    The maximum lies above the highest of `lows`. An arm that extends a distance d beyond that point is at
    least d wide, so panels that widen geometrically from there resolve every arm, however many there are.
    """
    nodes, weights, to_panel_end = _get_quadrature()
    start = lows.max(-1, keepdims=True)
    narrowest = np.where(lows == start, highs - lows, np.inf).min(-1, keepdims=True)
    growth = np.log1p((highs.max(-1, keepdims=True) - start) / narrowest)
    edges = start + narrowest * np.expm1(growth * np.linspace(0, 1, _PANEL_COUNT + 1))
    widths = np.diff(edges)[..., None]
    points = (edges[..., :-1, None] + widths * nodes).reshape(*start.shape[:-1], -1)
    density = np.exp(np.maximum(compute_log_density(points), -100.0)).reshape(
        *lows.shape, _PANEL_COUNT, _NODE_COUNT
    )
    density *= widths[..., None, :, :]
    masses = density @ weights
    below_panel_end = 1 - masses.sum(-1, keepdims=True) + masses.cumsum(-1)
    below = np.maximum(below_panel_end[..., None] - density @ to_panel_end, 1e-12)
    density *= below.prod(-3, keepdims=True) / below
    probabilities: Floats = (density @ weights).sum(-1)
    probabilities /= probabilities.sum(-1, keepdims=True)
    return probabilities
