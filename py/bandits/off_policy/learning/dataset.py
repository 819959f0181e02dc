"""A log as single events with propensities and folds, encoded block by block so that memory stays small."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from bandits import rng
from bandits.core.arrays import Floats, Indices
from bandits.core.errors import InputError
from bandits.core.formatting import format_count
from bandits.logs import Log, quote_text
from bandits.logs.encoding import FeatureEncoder
from bandits.logs.log import create_unit_weights
from bandits.off_policy.errors import NoEstimate

FOLD_COUNT = 10
MAX_EVENTS = 10_000_000
MAX_COLUMNS = 500
_MAX_PRODUCT_COUNT = 2_000_000  # arms × columns²
_MIN_ARM_EVENTS = 3 * FOLD_COUNT
_BLOCK_ROW_COUNT = 16_384


@dataclass(frozen=True)
class Block:
    """Some events, sorted by fold and then by arm."""

    rows: Indices
    matrix: Floats
    """Shape (columns + 2, events): a constant 1, the encoded features, and the centred reward."""
    bounds: Indices
    """Shape (folds, arms + 1): the events of a fold's arm lie between two neighbouring bounds."""
    progress: float


@dataclass(frozen=True)
class ProductSums:
    """Sums over the events of each fold and arm, with z as in `Block.matrix` and w = 1 / propensity."""

    products: Floats
    """Of z zᵀ."""
    weighted: Floats
    """Of w z."""
    variances: Floats
    """Of w (w − 1) z², over all folds: the variance of `weighted` that the logger's randomness causes."""


@dataclass(frozen=True)
class Dataset:
    log: Log
    """With one event a row."""
    inverse_propensities: Floats
    folds: Indices
    encoder: FeatureEncoder
    notes: tuple[str, ...]

    @property
    def column_groups(self) -> Indices:
        return np.array(
            [self.encoder.names.index(column.feature) for column in self.encoder.columns], np.intp
        )

    def iterate_blocks(self) -> Iterator[Block]:
        log, arm_count = self.log, len(self.log.names)
        row_count, mean_reward = len(log.arm), log.mean_reward
        buffer = np.ones((len(self.encoder.columns) + 2, min(row_count, _BLOCK_ROW_COUNT)))
        first_keys = np.arange(FOLD_COUNT)[:, None] * arm_count + np.arange(arm_count + 1)
        for start in range(0, row_count, _BLOCK_ROW_COUNT):
            rows = slice(start, min(start + _BLOCK_ROW_COUNT, row_count))
            matrix = buffer[:, : rows.stop - start]
            self.encoder.encode(log.features, rows, matrix[1:-1])
            np.subtract(log.reward[rows], mean_reward, out=matrix[-1])
            keys = (self.folds[rows] * arm_count + log.arm[rows]).astype(np.uint16)  # sorts in linear time
            order = np.argsort(keys, kind="stable")
            bounds = np.searchsorted(keys[order], first_keys)
            yield Block(start + order, matrix.take(order, 1, mode="clip"), bounds, rows.stop / row_count)

    def sum_products(self) -> Generator[float, None, ProductSums]:
        """Yields the fraction done."""
        arm_count, size = len(self.log.names), len(self.encoder.columns) + 2
        products = np.zeros((FOLD_COUNT, arm_count, size, size))
        weighted, variances = np.zeros((FOLD_COUNT, arm_count, size)), np.zeros((arm_count, size))
        for block in self.iterate_blocks():
            weights = self.inverse_propensities[block.rows]
            weight_variances = weights * (weights - 1)
            for fold, arm in np.ndindex(FOLD_COUNT, arm_count):
                events = slice(block.bounds[fold, arm], block.bounds[fold, arm + 1])
                matrix = block.matrix[:, events]
                products[fold, arm] += matrix @ matrix.T
                weighted[fold, arm] += matrix @ weights[events]
                variances[arm] += (matrix * matrix) @ weight_variances[events]
            yield block.progress
        return ProductSums(products, weighted, variances)


def build_dataset(log: Log, seed: int, purpose: str) -> Dataset:
    """Raises `NoEstimate` if the log is too small. `purpose` names the caller in errors."""
    if not isinstance(log, Log):
        raise InputError(f"log must be a Log, as from bandits.read_log; got {log!r:.40}.", "log")
    log.require_events(purpose)
    if log.test_column is not None:
        raise InputError(f"The log holds several tests, by {quote_text(log.test_column)}. Select one.", "log")
    if log.events > MAX_EVENTS:
        raise InputError(f"{purpose} takes at most {MAX_EVENTS:,} events; the log has {log.events:,}.", "log")
    notes: tuple[str, ...] = ()
    if not log.has_unit_weights:
        rows = np.repeat(np.arange(len(log.arm)), log.weight.astype(np.intp))
        log = replace(log.where(rows), weight=create_unit_weights(len(rows)))
    if log.propensity is None:
        log, propensities, notes = _estimate_propensities(log)
    else:
        propensities = log.propensity
    _validate_size(log)
    encoder = FeatureEncoder.fit(log.features)
    max_columns = min(MAX_COLUMNS, int((_MAX_PRODUCT_COUNT / len(log.names)) ** 0.5))
    if len(encoder.columns) > max_columns:
        raise InputError(
            f"features give {len(encoder.columns):,} columns, one for each number or level; with "
            f"{len(log.names):,} arms the limit is {max_columns:,}.",
            "features",
        )
    return Dataset(log, 1 / propensities, _assign_folds(log, seed), encoder, notes)


def _estimate_propensities(log: Log) -> tuple[Log, Floats, tuple[str, ...]]:
    """The periods that have every arm, each event's arm's share of its period, and notes."""
    counts = log.tabulate(log.periods)
    propensities = (counts / np.maximum(counts.sum(1, keepdims=True), 1))[log.periods, log.arm]
    if len(counts) == 1:
        return log, propensities, ()
    note = "The split changed over time, so each period's shares stand in for propensities."
    is_complete = (counts.min(1) > 0)[log.periods]
    if is_complete.all():
        return log, propensities, (note,)
    if not is_complete.any():
        raise NoEstimate("No estimate: in every period of the log, some arm had no chance of being shown.")
    left_out = f"Left out {format_count(int((~is_complete).sum()), 'event')} from periods that lack an arm."
    return log.where(is_complete), propensities[is_complete], (note, left_out)


def _validate_size(log: Log) -> None:
    rarest = int(log.counts.argmin())
    if log.counts[rarest] < _MIN_ARM_EVENTS:
        raise NoEstimate(
            f"No estimate: {quote_text(log.names[rarest])} has "
            f"{format_count(int(log.counts[rarest]), 'event')}, and each arm needs at least "
            f"{_MIN_ARM_EVENTS}."
        )
    if log.extremes[0] == log.extremes[1]:
        raise NoEstimate(f"No estimate: every event has the reward {log.extremes[0]:g}.")


def _assign_folds(log: Log, seed: int) -> Indices:
    """At random; but in time order for a logger whose later choices may depend on earlier rewards."""
    row_count = len(log.arm)
    key = rng.derive_keys(seed, rng.Stream.THINNING, range(1), 1)[0]
    draws = rng.draw_uniform(key, np.arange(row_count, dtype=np.int64))
    if log.propensity is None or log.time is None:
        return np.minimum((draws * FOLD_COUNT).astype(np.intp), FOLD_COUNT - 1)
    folds = np.empty(row_count, np.intp)
    folds[np.lexsort([draws, log.time])] = np.arange(row_count, dtype=np.int64) * FOLD_COUNT // row_count
    return folds
