"""Uniform and normal draws. Each takes keys and indices, which broadcast."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandits.core.arrays import Floats, Words
from bandits.rng.mixer import draw_words, make_word

_SHIFT_12, _SHIFT_24 = make_word(12), make_word(24)
_LOW_12_BITS = make_word(4095)


def draw_uniform(key: Words, index: ArrayLike) -> Floats:
    """Draw uniformly from the open interval (0, 1)."""
    mantissa = (draw_words(key, index) >> _SHIFT_12).view(np.int64)
    return (mantissa + 0.5) * 2.0**-52


def draw_normal(key: Words, index: ArrayLike) -> Floats:
    """Draw from the standard normal distribution."""
    return np.ascontiguousarray(compute_normal_pairs(draw_words(key, index))[..., 0])


@cache
def _get_rotation_tables() -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
    """Return the unit vectors for the high and the low 12 bits of a 24-bit angle."""
    steps = np.arange(4096)
    return np.exp(2j * np.pi * steps / 2**12), np.exp(2j * np.pi * (steps + 0.5) / 2**24)


def compute_normal_pairs(words: Words) -> Floats:
    """Turn each word into two standard normal draws, on a new last axis (Box–Muller).

    The low 24 bits give the angle, through two table look-ups that are faster than sine and cosine.
    """
    coarse_rotations, fine_rotations = _get_rotation_tables()
    points = coarse_rotations[((words >> _SHIFT_12) & _LOW_12_BITS).astype(np.intp)]
    points *= fine_rotations[(words & _LOW_12_BITS).astype(np.intp)]
    radius = (words >> _SHIFT_24).view(np.int64) + 0.5
    radius *= 2.0**-40
    np.log(radius, out=radius)
    radius *= -2.0
    points *= np.sqrt(radius, out=radius)
    return points.view(np.float64).reshape(*words.shape, 2)
