"""One set of sufficient statistics for rates, means, ratios and covariates.

A visitor with weight w contributes the vector u = w * (1, value, denominator, covariate). The mean, variance
and third cumulant of every metric's estimate are linear forms in the sums of products of up to three entries
of u. The sums are additive, so strata merge and looks accumulate without the rows.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, permutations
from typing import Self

import numpy as np

from bandits.core.arrays import Floats, Indices

type Term = tuple[int, ...]
"""Sorted indices into u. Index 0 is the constant, and index 1 the value."""

_MAX_ORDER = 3


def _list_terms(variable_count: int, order: int) -> list[Term]:
    return list(combinations_with_replacement(range(variable_count + 1), order))


def _list_all_terms(variable_count: int) -> list[Term]:
    return [term for order in range(1, _MAX_ORDER + 1) for term in _list_terms(variable_count, order)]


def divide_or_zero(numerator: Floats | float, denominator: Floats) -> Floats:
    """The quotient, or 0 where `denominator` is 0, as for an empty cell."""
    return np.asarray(numerator / np.where(denominator == 0, np.inf, denominator))


@dataclass(frozen=True, eq=False)
class LogMoments:
    """The logarithms of each cell's positive amounts, which show a tail before its largest values occur."""

    count: Floats
    total: Floats
    squares: Floats
    maximum: Floats


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows of data. A row stands for `counts` visitors."""

    values: Floats
    counts: Floats | None = None
    """None if each row is one visitor."""
    denominators: Floats | None = None
    covariates: Floats | None = None
    weights: Floats | None = None
    """Inverse propensities, at any scale."""
    covariances: Floats | None = None
    """Shape (rows, variables, variables): the covariance within each row, if rows hold means."""

    @property
    def variables(self) -> list[Floats]:
        return [
            variable for variable in (self.values, self.denominators, self.covariates) if variable is not None
        ]


@dataclass(frozen=True, eq=False)
class SufficientStatistics:
    """The sums of each cell. Every array has shape (..., strata, arms), with strata in order of time.

    >>> visitors, conversions = np.array([[3000.0, 3000.0]]), np.array([[90.0, 150.0]])
    >>> SufficientStatistics.from_rates(visitors, conversions).compute_means()[0].tolist()
    [[0.03, 0.05]]
    """

    visitor_counts: Floats
    nonzero_sums: Floats
    """The sum of w over the visitors whose value is not 0."""
    power_sums: Mapping[Term, Floats]
    offsets: tuple[float, ...] = (0.0,)
    """Subtracted from each variable before summing, so that the variance of large values keeps its digits."""
    is_binary: bool = False
    has_denominator: bool = False
    has_covariate: bool = False
    log_moments: LogMoments | None = None

    @classmethod
    def from_rates(cls, visitors: Floats, conversions: Floats) -> Self:
        statistics = cls.from_amounts(visitors, conversions, conversions, conversions, conversions)
        return replace(statistics, is_binary=True)

    @classmethod
    def from_amounts(
        cls, visitors: Floats, nonzero_count: Floats, total: Floats, squares: Floats, cubes: Floats
    ) -> Self:
        """From the sums of each cell's values, of their squares and of their cubes."""
        by_power = np.broadcast_arrays(visitors, total, squares, cubes)
        return cls(by_power[0], nonzero_count, {term: by_power[sum(term)] for term in _list_all_terms(1)})

    @classmethod
    def from_rows(
        cls, rows: Observations, cell_index: Indices, shape: tuple[int, int], *, is_binary: bool
    ) -> Self:
        """Sum `rows` into the cells of `shape`. `cell_index` is each row's stratum * arms + arm."""
        summer = _CellSummer(rows, cell_index, shape, is_binary)
        nonzero_shares: Floats
        if is_binary:  # A row that stands for many visitors holds their rate.
            nonzero_shares = rows.values
        else:
            is_nonzero = rows.values != 0
            if rows.covariances is not None:
                is_nonzero |= rows.covariances[:, 0, 0] > 0
            nonzero_shares = is_nonzero.astype(np.float64)
        weights = 1.0 if rows.weights is None else rows.weights
        return cls(
            visitor_counts=summer.sum_cells(None),
            nonzero_sums=summer.sum_cells(nonzero_shares * weights),
            power_sums={term: summer.sum_term(term) for term in _list_all_terms(len(rows.variables))},
            offsets=summer.offsets,
            is_binary=is_binary,
            has_denominator=rows.denominators is not None,
            has_covariate=rows.covariates is not None,
            log_moments=None if is_binary else _compute_log_moments(rows, cell_index, shape),
        )

    @property
    def is_rate(self) -> bool:
        """Whether the metric is a plain proportion, whose variance follows from its mean."""
        return self.is_binary and not self.has_covariate

    @property
    def weight_sums(self) -> Floats:
        return self.power_sums[0,]

    def compute_effective_counts(self) -> Floats:
        """The number of equally weighted visitors that carries as much information (Kish)."""
        return self.weight_sums * divide_or_zero(self.weight_sums, self.power_sums[0, 0])

    def compute_means(self) -> list[Floats]:
        """Each variable's weighted mean less its offset. 0 in an empty cell."""
        variables = range(1, len(self.offsets) + 1)
        return [divide_or_zero(self.power_sums[index,], self.weight_sums) for index in variables]

    def compute_cumulant(self, gradient: Sequence[Floats | float], order: int) -> Floats:
        """The plug-in second or third cumulant of the mean of sum(gradient * variables) in each cell."""
        centre = sum(slope * mean for slope, mean in zip(gradient, self.compute_means(), strict=True))
        coefficients = [-centre, *gradient]
        total = np.zeros(self.weight_sums.shape)
        for term in _list_terms(len(gradient), order):
            product = len(set(permutations(term))) * self.power_sums[term]
            for index in term:
                product = product * coefficients[index]
            total += product
        return divide_or_zero(total, self.weight_sums**order)

    def drop_covariate(self) -> Self:
        index = len(self.offsets)
        power_sums = {term: sums for term, sums in self.power_sums.items() if index not in term}
        return replace(self, power_sums=power_sums, offsets=self.offsets[:-1], has_covariate=False)

    def extract_covariate(self) -> Self:
        """The covariate as a metric of its own."""
        index = len(self.offsets)
        power_sums = {
            term: self.power_sums[tuple(index if entry else 0 for entry in term)]
            for term in _list_all_terms(1)
        }
        return type(self)(self.visitor_counts, self.weight_sums, power_sums, self.offsets[-1:])

    def select_strata(self, strata: slice) -> Self:
        return self._transform(lambda sums: sums[..., strata, :])

    def select_looks(self, runs: Indices, last_strata: Indices) -> Self:
        """From (runs, strata, arms): each of `runs`, with the strata after its `last_strata` emptied."""
        is_visible = (np.arange(self.visitor_counts.shape[1]) <= last_strata[:, None])[..., None]
        return self._transform(
            lambda sums: np.where(is_visible, sums[runs], 0.0),
            lambda maxima: np.where(is_visible, maxima[runs], -np.inf),
        )

    def select_arms(self, arms: Sequence[int]) -> Self:
        return self._transform(lambda sums: sums[..., arms])

    def merge_strata(self, starts: Indices) -> Self:
        """One stratum for each run of strata that begins at an index in `starts`."""
        if len(starts) == self.visitor_counts.shape[-2]:
            return self
        return self._transform(
            lambda sums: np.add.reduceat(sums, starts, -2),
            lambda maxima: np.maximum.reduceat(maxima, starts, -2),
        )

    def merge_all(self) -> Self:
        """One cell for all strata and arms."""
        return self._transform(
            lambda sums: sums.sum((-2, -1), keepdims=True), lambda maxima: maxima.max((-2, -1), keepdims=True)
        )

    def _transform(
        self,
        transform_sums: Callable[[Floats], Floats],
        transform_maxima: Callable[[Floats], Floats] | None = None,
    ) -> Self:
        # Without weights, many terms are the same array. It is transformed once, and stays shared.
        results: dict[int, Floats] = {}

        def transform(sums: Floats) -> Floats:
            if id(sums) not in results:
                results[id(sums)] = transform_sums(sums)
            return results[id(sums)]

        logs = self.log_moments
        if logs is not None:
            maximum = (transform_maxima or transform_sums)(logs.maximum)
            logs = LogMoments(transform(logs.count), transform(logs.total), transform(logs.squares), maximum)
        return replace(
            self,
            visitor_counts=transform(self.visitor_counts),
            nonzero_sums=transform(self.nonzero_sums),
            power_sums={term: transform(sums) for term, sums in self.power_sums.items()},
            log_moments=logs,
        )


class _CellSummer:
    """Computes each distinct power sum of some rows once."""

    def __init__(
        self, rows: Observations, cell_index: Indices, shape: tuple[int, int], is_binary: bool
    ) -> None:
        self._rows, self._cell_index, self._shape, self._is_binary = rows, cell_index, shape, is_binary
        offsets = [float(np.average(values, weights=rows.counts)) for values in rows.variables]
        if is_binary:
            offsets[0] = 0.0
        self.offsets = tuple(offsets)
        self._centred = [values - offset for values, offset in zip(rows.variables, offsets, strict=True)]
        self._cache: dict[tuple[int, Term], Floats] = {}

    def sum_cells(self, values: Floats | None) -> Floats:
        """The sum of `values` over each cell's visitors. None counts the visitors."""
        counts = self._rows.counts
        if counts is not None:
            values = counts if values is None else values * counts
        sums = np.bincount(self._cell_index, values, self._shape[0] * self._shape[1])
        return sums.astype(np.float64, copy=False).reshape(self._shape)

    def sum_term(self, term: Term) -> Floats:
        weights = self._rows.weights
        variables = tuple(index - 1 for index in term if index)
        if self._is_binary and 0 in variables:  # every power of 0 or 1 is itself
            variables = (0, *(variable for variable in variables if variable))
        key = (0 if weights is None else len(term), variables)
        if key not in self._cache:
            product = self._multiply_variables(variables)
            if weights is not None:
                product = weights ** len(term) * (1.0 if product is None else product)
            self._cache[key] = self.sum_cells(product)
        return self._cache[key]

    def _multiply_variables(self, variables: Term) -> Floats | None:
        """Each row's mean of the product. Within a row, third central moments are unknown and taken as 0."""
        if not variables:
            return None
        product = self._centred[variables[0]]
        for variable in variables[1:]:
            product = product * self._centred[variable]
        covariances = self._rows.covariances
        if covariances is None or len(variables) == 1:
            return product
        if len(variables) == 2:
            return product + covariances[:, variables[0], variables[1]]
        for shift in range(3):
            first, second, third = variables[shift:] + variables[:shift]
            product = product + self._centred[first] * covariances[:, second, third]
        return product


def _compute_log_moments(
    rows: Observations, cell_index: Indices, shape: tuple[int, int]
) -> LogMoments | None:
    """None if the rows hold means, or if some amounts are negative."""
    if rows.covariances is not None or rows.values.min() < 0:
        return None
    is_positive = rows.values > 0
    cells, logs = cell_index[is_positive], np.log(rows.values[is_positive])
    counts = np.ones(len(logs)) if rows.counts is None else rows.counts[is_positive]
    maximum = np.full(shape[0] * shape[1], -np.inf)
    np.maximum.at(maximum, cells, logs)

    def sum_cells(values: Floats) -> Floats:
        return np.bincount(cells, values, maximum.size).astype(np.float64, copy=False).reshape(shape)

    return LogMoments(
        sum_cells(counts), sum_cells(counts * logs), sum_cells(counts * logs * logs), maximum.reshape(shape)
    )
