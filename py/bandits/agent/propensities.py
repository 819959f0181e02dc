"""The probability of a Thompson choice, computed on demand: it costs several times the choice itself."""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np

from bandits.core.arrays import Floats
from bandits.stats.best_arm import compute_beta_max_probabilities, compute_normal_max_probabilities

type EncodedPosterior = bytes
"""Little-endian float64 values: the family, min_probability, and then two parameters for each arm."""

_DTYPE = np.dtype("<f8")
_HEADER_SIZE = 2
_BLOCK_ARM_COUNT = 1_000  # posteriors × arms in one call


class Family(IntEnum):
    BETA = 0
    NORMAL = 1


def encode_header(family: Family, min_probability: float) -> bytes:
    return np.array([family, min_probability], _DTYPE).tobytes()


def encode_posterior(header: bytes, first: Floats, second: Floats) -> EncodedPosterior:
    """`first` and `second` are each arm's alpha and beta, or its mean and standard deviation."""
    return header + first.tobytes() + second.tobytes()


def mix_with_uniform(probabilities: Floats, min_probability: float) -> Floats:
    """The distribution of a choice that is uniform with probability arms × `min_probability`."""
    mixture: Floats = (1 - probabilities.shape[-1] * min_probability) * probabilities + min_probability
    return mixture


def compute_distributions(posteriors: Sequence[EncodedPosterior]) -> Floats:
    """Shape (posteriors, arms), for posteriors that share a header and a number of arms."""
    values = np.frombuffer(b"".join(posteriors), _DTYPE).reshape(len(posteriors), -1)
    family, min_probability = values[0, :_HEADER_SIZE]
    first, second = np.split(values[:, _HEADER_SIZE:], 2, axis=1)
    if family == Family.BETA:
        return mix_with_uniform(compute_beta_max_probabilities(first, second), min_probability)
    return mix_with_uniform(compute_normal_max_probabilities(first, second), min_probability)


@lru_cache(maxsize=16)  # the choices of one batch share a posterior
def compute_distribution(posterior: EncodedPosterior) -> tuple[float, ...]:
    return tuple(compute_distributions([posterior])[0].tolist())


def compute_propensities(posteriors: Sequence[EncodedPosterior], arm_indices: Sequence[int]) -> list[float]:
    """For each posterior, the probability of the arm at the same position of `arm_indices`."""
    groups: defaultdict[tuple[bytes, int], list[EncodedPosterior]] = defaultdict(list)
    for posterior in dict.fromkeys(posteriors):
        groups[posterior[: _HEADER_SIZE * _DTYPE.itemsize], len(posterior)].append(posterior)
    distributions: dict[EncodedPosterior, Floats] = {}
    for (_, byte_count), group in groups.items():
        arm_count = (byte_count // _DTYPE.itemsize - _HEADER_SIZE) // 2
        block_size = max(1, _BLOCK_ARM_COUNT // arm_count)
        for start in range(0, len(group), block_size):
            block = group[start : start + block_size]
            distributions.update(zip(block, compute_distributions(block), strict=True))
    return [
        distributions[posterior].item(index) for posterior, index in zip(posteriors, arm_indices, strict=True)
    ]
