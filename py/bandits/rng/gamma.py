"""Exact Beta draws, as ratios of two Gamma draws by Marsaglia and Tsang's (2000) rejection method.

With root = √(shape − ⅓), a normal draw x and offset = x / 3, the method proposes (root + offset)³ / root.
Each attempt has its own address. A Beta draw has two sides, a and b, which arrays hold on their first axis.
"""

from functools import cache

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices, Words
from bandits.rng.continuous import compute_normal_pairs
from bandits.rng.mixer import compute_part_offset, mix_words

_ATTEMPT_BLOCK_SIZE = 3
_ONE_THIRD = np.array(1 / 3)


def draw_beta(addresses: Words, a: Floats, b: Floats) -> Floats:
    """Draw for the rounds on the first axis of `addresses`. `a` and `b` may have that axis or omit it."""
    if a.ndim < addresses.ndim:
        return BetaBlock(addresses, a, b).draw_all_rows()
    return BetaBlock(addresses[None], a, b).draw_all_rows().reshape(addresses.shape)


class BetaBlock:
    """Beta draws for the rounds in the rows of `addresses`, with acceptance tested once for `a` and `b`.

    An accepted attempt remains accepted as its shape grows. So a later round retests only the draws whose
    shape has fallen, or has changed after a rejection.
    """

    def __init__(self, addresses: Words, a: Floats, b: Floats) -> None:
        self._addresses = addresses.reshape(len(addresses), -1)
        self._roots = np.empty((2, *addresses.shape[1:]))
        self._root_a, self._root_b = self._roots
        self._initial_roots = self._update_roots(a, b).copy()
        offsets, complements = (np.moveaxis(pairs, -1, 1).copy() for pairs in _draw_proposals(addresses))
        self._offsets = offsets
        # A draw is retested when its root is at most this threshold.
        self._retest_thresholds = np.empty_like(offsets)
        self._retest_thresholds[:] = self._initial_roots * (1 - 1e-15)
        self._replace_rejected(complements)

    def _replace_rejected(self, complements: Floats) -> None:
        offsets, initial_roots = self._offsets, self._initial_roots
        # Squeeze test: ln P(accept) ≥ −¾ offset⁴ / (root (root − |offset|)), and ln u ≤ −(1 − u).
        squeeze_bound = (initial_roots - np.abs(offsets)) * (initial_roots / 0.75)
        squeeze_bound *= complements
        squared = offsets * offsets
        candidates = (squared * squared >= squeeze_bound).ravel().nonzero()[0]
        rows, indices = np.divmod(candidates, initial_roots.size)
        roots = initial_roots.ravel()[indices]
        is_rejected = ~_is_accepted(roots, offsets.ravel()[candidates], complements.ravel()[candidates])
        if np.count_nonzero(is_rejected):
            rejected = candidates[is_rejected]
            offsets.ravel()[rejected] = self._find_offsets(
                rows[is_rejected], indices[is_rejected], roots[is_rejected]
            )
            self._retest_thresholds.ravel()[rejected] = np.inf

    def _update_roots(self, a: Floats, b: Floats) -> Floats:
        np.subtract(a, _ONE_THIRD, self._root_a)
        np.subtract(b, _ONE_THIRD, self._root_b)
        return np.sqrt(self._roots, self._roots)

    def _find_offsets(self, rows: Indices | int, indices: Indices, roots: Floats) -> Floats:
        sides, cells = np.divmod(indices, self._addresses.shape[1])
        return _find_first_accepted(self._addresses[rows, cells], sides, roots)

    def draw_row(self, row: int, a: Floats, b: Floats) -> Floats:
        """Return the draws of one round, for that round's shapes."""
        roots, offsets = self._update_roots(a, b), self._offsets[row]
        retested = (roots <= self._retest_thresholds[row]).ravel().nonzero()[0]
        if retested.size:
            retested = retested[roots.ravel()[retested] != self._initial_roots.ravel()[retested]]
        if retested.size:
            offsets = offsets.copy()
            offsets.ravel()[retested] = self._find_offsets(row, retested, roots.ravel()[retested])
        return _compute_gamma_ratio(roots, offsets)

    def draw_all_rows(self) -> Floats:
        """Return the draws of every round, for the initial shapes."""
        return _compute_gamma_ratio(self._initial_roots[:, None], self._offsets.swapaxes(0, 1))


def _compute_gamma_ratio(roots: Floats, offsets: Floats) -> Floats:
    base = roots + offsets
    gamma = base * base * base / roots
    gamma_a = gamma[0]
    ratio: Floats = gamma_a / (gamma_a + gamma[1])
    return ratio


def _draw_proposals(addresses: Words) -> tuple[Floats, Floats]:
    """Return the offsets, and the complements 1 − u of uniform draws u, with the sides on a new last axis."""
    offsets = compute_normal_pairs(mix_words(addresses.copy()))
    offsets *= _ONE_THIRD
    half_words = mix_words(addresses + compute_part_offset(1)).view(np.uint32)
    complements = half_words.reshape(offsets.shape).astype(np.float64)
    complements += 0.5
    complements *= 2.0**-32
    return offsets, complements


def _is_accepted(roots: Floats, offsets: Floats, complements: Floats) -> Bools:
    ratio = offsets / roots
    is_positive = ratio > -1.0  # whether the proposal is
    ratio = np.where(is_positive, ratio, 0.0)
    log_acceptance = roots * roots * (3.0 * np.log1p(ratio) - ratio * (3.0 - ratio * (1.5 - ratio)))
    is_accepted: Bools = (np.log1p(-complements) < log_acceptance) & is_positive
    return is_accepted


@cache
def _get_attempt_offsets(first_attempt: int) -> Words:
    attempts = range(first_attempt, first_attempt + _ATTEMPT_BLOCK_SIZE)
    return np.array([compute_part_offset(2 * attempt) for attempt in attempts])


def _find_first_accepted(addresses: Words, sides: Indices, roots: Floats, first_attempt: int = 0) -> Floats:
    """Return the offset of each draw's earliest accepted attempt."""
    rows = np.arange(roots.size)
    proposals = _draw_proposals(addresses[:, None] + _get_attempt_offsets(first_attempt))
    offsets, complements = (pairs[rows, :, sides] for pairs in proposals)
    is_accepted = _is_accepted(roots[:, None], offsets, complements)
    earliest = is_accepted.argmax(axis=1)
    accepted_offsets: Floats = offsets[rows, earliest]
    failed = (~is_accepted[rows, earliest]).nonzero()[0]
    if failed.size:
        accepted_offsets[failed] = _find_first_accepted(
            addresses[failed], sides[failed], roots[failed], first_attempt + _ATTEMPT_BLOCK_SIZE
        )
    return accepted_offsets
