"""A hierarchical timing wheel for delayed rewards (Varghese and Lauck 1987).

Rounds are grouped into blocks. A reward waits at the level of the highest base-8 digit in which its block
differs from the current one, and moves down as its block approaches. So each reward is copied a bounded
number of times, however long its delay.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandits.core.arrays import Bools, Counts, Floats, Indices

BLOCK_SIZE = 200  # rounds; a round's offset in its block fits one byte, which is fast to search
_BITS_PER_LEVEL = 3


class PendingRewards(NamedTuple):
    """Rewards in the order of their pulls. Each arrives at the end of its due round."""

    due_rounds: Counts
    cells: Indices
    rewards: Floats
    notes: Floats

    @property
    def blocks(self) -> Counts:
        return (self.due_rounds - 1) // BLOCK_SIZE

    def select(self, mask: Bools) -> PendingRewards:
        return PendingRewards(self.due_rounds[mask], self.cells[mask], self.rewards[mask], self.notes[mask])

    @staticmethod
    def concatenate(parts: Sequence[PendingRewards]) -> PendingRewards:
        return PendingRewards(*map(np.concatenate, zip(*parts, strict=True)))


class TimingWheel:
    def __init__(self) -> None:
        self._levels: defaultdict[int, list[PendingRewards]] = defaultdict(list)

    def push(self, pending: PendingRewards, current_block: int) -> None:
        """Store rewards that are due after `current_block`."""
        highest_differing_bits = np.frexp(pending.blocks ^ current_block)[1] - 1
        levels = highest_differing_bits // _BITS_PER_LEVEL
        for level in set(levels.tolist()):
            self._levels[level].append(pending.select(levels == level))

    def pop_block(self, block: int) -> list[PendingRewards]:
        """Remove and return the rewards that are due in `block`. Call it for every block, in order."""
        for level in range(max(self._levels, default=-1), -1, -1):
            blocks_per_digit = 2 ** (_BITS_PER_LEVEL * level)
            if block % blocks_per_digit == 0 and self._levels[level]:
                pending = PendingRewards.concatenate(self._levels.pop(level))
                is_near = pending.blocks < block + blocks_per_digit
                self._levels[level].append(pending.select(~is_near))
                self._levels[level - 1].append(pending.select(is_near))
        return self._levels.pop(-1, [])
