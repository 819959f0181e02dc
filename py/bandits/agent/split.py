"""The distribution of an agent's next choice."""

import numpy as np

from bandits.agent.model import AgentModel, Step
from bandits.agent.propensities import compute_distributions
from bandits.agent.records import Arm
from bandits.agent.serialization import decode_model, encode_model

_SAMPLE_COUNT = 400  # for a policy that cannot state its probabilities


def compute_split(model: AgentModel, step: Step) -> dict[Arm, float]:
    """Applies `step`, which makes one choice, to copies of `model`."""
    data = encode_model(model)
    clone = decode_model(data, model.policy)
    clone.apply_step(step, range(1), 0.0)
    distribution = clone.live_policy.distribution
    if distribution is None:
        clones = (decode_model(data, model.policy, run) for run in range(1, _SAMPLE_COUNT + 1))
        arm_indices = [clone.apply_step(step, range(1), 0.0)[0].arm_index for clone in clones]
        distribution = np.bincount(arm_indices, minlength=model.state.arms) / _SAMPLE_COUNT
    elif isinstance(distribution, bytes):
        distribution = compute_distributions([distribution])
    return {arm: distribution.item(model.arm_indices[arm]) for arm in model.arms}
