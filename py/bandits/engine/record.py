"""The totals that the engine stores at checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Bools, Counts, Floats


@dataclass(frozen=True, eq=False)
class Record:
    """One policy's history in some runs."""

    regret: Floats  # (checkpoints, runs)
    reward: Floats  # (checkpoints, runs): the sum of the true means of the arms pulled
    best_pulls: Counts  # (checkpoints, runs)
    arm_pulls: Counts  # (checkpoints, arms), summed over the runs
    last_pulls: Counts  # (runs, arms), at the last round played
    last_means: Floats  # (runs, arms)
    eliminated: Bools | None  # (runs, arms); None for a policy that never eliminates an arm

    @classmethod
    def concatenate(cls, parts: Sequence[Record]) -> Record:
        """Combine the records of consecutive ranges of runs."""
        if len(parts) == 1:
            return parts[0]
        eliminated = [part.eliminated for part in parts if part.eliminated is not None]
        return cls(
            regret=np.hstack([part.regret for part in parts]),
            reward=np.hstack([part.reward for part in parts]),
            best_pulls=np.hstack([part.best_pulls for part in parts]),
            arm_pulls=sum((part.arm_pulls for part in parts[1:]), parts[0].arm_pulls),
            last_pulls=np.vstack([part.last_pulls for part in parts]),
            last_means=np.vstack([part.last_means for part in parts]),
            eliminated=np.vstack(eliminated) if eliminated else None,
        )
