"""Learns which arm suits which visitor from a log, and scores fixed policies on it."""

from bandits.off_policy.learning.evaluation import evaluate_policy
from bandits.off_policy.learning.policy import LearnedPolicy
from bandits.off_policy.learning.training import learn_policy, stream_learning

__all__ = ["LearnedPolicy", "evaluate_policy", "learn_policy", "stream_learning"]
