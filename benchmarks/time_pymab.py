# /// script
# requires-python = "==3.14.*"
# dependencies = ["pymab==2.0.1"]
# ///
"""Print the seconds that pymab takes for one experiment, or null if it lacks a policy.

pymab has no build for Python 3.15, so `rivals.py` runs this script in its own environment.
"""

import json
import sys

import numpy as np
import pymab
from pymab import policies
from pymab.distributions import BernoulliReward

from report import measure_seconds


def create_policies(arms, rounds):
    """Keyed by `bandits` policy name. Some parameters differ, which does not change the time."""
    return {
        "uniform": policies.RandomPolicy(n_arms=arms),
        "greedy": policies.GreedyPolicy(n_arms=arms),
        "epsilon-greedy": policies.EpsilonGreedyPolicy(n_arms=arms),
        "decaying-epsilon": policies.DecayingEpsilonGreedyPolicy(n_arms=arms),
        "optimistic": policies.GreedyPolicy(n_arms=arms, initial_value=5),
        "softmax": policies.SoftmaxPolicy(n_arms=arms, temperature=0.1),
        "gradient": policies.GradientBanditPolicy(n_arms=arms),
        "ucb1": policies.UCBPolicy(n_arms=arms),
        "kl-ucb": policies.KLUCBPolicy(n_arms=arms),
        "moss": policies.MOSSPolicy(n_arms=arms, horizon=rounds),
        "thompson": policies.BernoulliThompsonSamplingPolicy(n_arms=arms),
        "gaussian-thompson": policies.GaussianThompsonSamplingPolicy(n_arms=arms),
        "exp3": policies.EXP3Policy(n_arms=arms),
        "sliding-window-ucb": policies.SlidingWindowUCBPolicy(n_arms=arms),
        "discounted-ucb": policies.DiscountedUCBPolicy(n_arms=arms),
        "se": policies.SuccessiveEliminationPolicy(n_arms=arms),
    }


def measure_experiment(arms, names, rounds, runs, repeats):
    if isinstance(arms, dict):
        shape = {"n_arms": arms["linear"], "n_features": arms["features"]}
        theta = np.random.default_rng(0).normal(size=tuple(shape.values()))
        environment = pymab.LinearContextualEnvironment(theta, pymab.GaussianContextProvider(**shape))
        known = {
            "linucb": policies.LinUCBPolicy(**shape),
            "linear-thompson": policies.LinearThompsonSamplingPolicy(**shape),
        }
    else:
        environment = pymab.BanditEnvironment(means=np.array(arms), reward_model=BernoulliReward())
        known = create_policies(len(arms), rounds)
    if not known.keys() >= set(names):
        return None
    config = pymab.ExperimentConfig(horizon=rounds, n_replicates=runs, seed=0, backend="rust")
    selected = {name: known[name] for name in names}
    return measure_seconds(
        lambda: pymab.Experiment(environment=environment, policies=selected, config=config).run(), repeats
    )


if __name__ == "__main__":
    print(json.dumps(measure_experiment(*json.loads(sys.argv[1]))))
