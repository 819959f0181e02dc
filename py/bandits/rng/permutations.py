"""Random permutations that are computed one position at a time, so that none is stored.

Each is a Feistel network on the smallest square that holds range(size), repeated for the results that fall
outside that range (cycle walking; Black and Rogaway 2002). The three arguments have one shape.
"""

import numpy as np

from bandits.core.arrays import Words
from bandits.rng.mixer import draw_words

_ROUND_COUNT = 6


def permute_positions(keys: Words, positions: Words, sizes: Words) -> Words:
    """The element at each position of its key's permutation of range(size)."""
    sides = _compute_sides(sizes)
    left, right = np.divmod(positions, sides)
    for round_index in range(_ROUND_COUNT):
        left += _hash_half(keys, right, round_index)
        left %= sides
        left, right = right, left
    elements: Words = left * sides + right
    outside = np.flatnonzero(elements >= sizes)
    if outside.size:
        elements[outside] = permute_positions(keys[outside], elements[outside], sizes[outside])
    return elements


def find_positions(keys: Words, elements: Words, sizes: Words) -> Words:
    """The inverse of `permute_positions`."""
    sides = _compute_sides(sizes)
    left, right = np.divmod(elements, sides)
    # A multiple of the side that exceeds every hash, so that subtracting one cannot underflow.
    multiple = (np.uint64(2**63) // sides + np.uint64(1)) * sides
    for round_index in reversed(range(_ROUND_COUNT)):
        left, right = right, left
        left += multiple
        left -= _hash_half(keys, right, round_index)
        left %= sides
    positions: Words = left * sides + right
    outside = np.flatnonzero(positions >= sizes)
    if outside.size:
        positions[outside] = find_positions(keys[outside], positions[outside], sizes[outside])
    return positions


def _compute_sides(sizes: Words) -> Words:
    return np.ceil(np.sqrt(sizes)).astype(np.uint64)


def _hash_half(keys: Words, halves: Words, round_index: int) -> Words:
    """63 random bits."""
    return draw_words(keys, halves + np.uint64(round_index << 32)) >> np.uint64(1)
