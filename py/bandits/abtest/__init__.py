"""Reading a test: which arm to ship, how certain that is, and how to split the next visitors."""

from bandits.abtest.api import MAX_SEGMENTS, analyse
from bandits.abtest.result import Analysis, Segments

__all__ = ["MAX_SEGMENTS", "Analysis", "Segments", "analyse"]
