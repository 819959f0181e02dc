"""Counter-based random numbers: each draw is a pure function of (seed, stream, run, arm, index)."""

from bandits.rng.continuous import draw_normal, draw_uniform
from bandits.rng.mixer import Stream, compute_address, derive_keys, draw_words

__all__ = ["Stream", "compute_address", "derive_keys", "draw_normal", "draw_uniform", "draw_words"]
