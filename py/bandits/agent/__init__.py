"""A policy that serves real visitors, and the stores that keep its state."""

from bandits.agent.agent import Agent
from bandits.agent.records import Choice

__all__ = ["Agent", "Choice"]
