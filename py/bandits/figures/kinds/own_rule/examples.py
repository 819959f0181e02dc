"""The example code in the editor's tabs."""

from typing import NamedTuple


class Example(NamedTuple):
    label: str
    code: str


_SCORE = """\
import numpy as np

def score(mean, pulls, t):
    bonus = 1 / np.sqrt(pulls)
    return mean + bonus
"""

_RANDOMISED = """\
import numpy as np
from bandits import IndexPolicy

class Jitter(IndexPolicy):
    def scores(self, state):
        # Noise that fades as an arm's rewards come in.
        spread = 1 / np.sqrt(1 + state.counts)
        return state.mean + spread * state.normal()
"""

_MEMORY = """\
from bandits import IndexPolicy

class Curious(IndexPolicy):
    def start(self, state):
        state.memory.silence = state.zeros()

    def scores(self, state):
        # Favour an arm that has not reported for long.
        return state.mean + 0.01 * state.memory.silence

    def learn(self, state, arrivals):
        state.memory.silence += 1
        state.memory.silence[arrivals.run, arrivals.arm] = 0
"""

_ENVIRONMENT = """\
import numpy as np
from bandits import Environment

class Seasons(Environment):
    arms = 3

    def compute_means(self, state):
        # Each arm is best for a third of every 1,000 rounds.
        phase = state.t / 1000 + np.arange(3) / 3
        return 0.5 + 0.3 * np.cos(2 * np.pi * phase)

def score(mean, pulls, t):
    return mean + 1 / np.sqrt(pulls)
"""

EXAMPLES = {
    "score": Example("A score", _SCORE),
    "randomised": Example("Randomised", _RANDOMISED),
    "memory": Example("With memory", _MEMORY),
    "environment": Example("An environment", _ENVIRONMENT),
}
"""The keys name the user's stored drafts. The page opens with the first."""
