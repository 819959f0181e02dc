"""Why a policy pulled an arm, in a sentence that is true of that round."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Bools, Floats
from bandits.core.formatting import format_list, format_number
from bandits.environments.arms import format_arm_name
from bandits.policies import IndexPolicy, Policy
from bandits.policies.greedy import ExploreThenCommit
from bandits.stats.estimates import round_significant

_MIN_DECIMALS, _MAX_DECIMALS = 3, 10
_MAX_MEANINGFUL_BOUND = 1e9  # a discounted count near 0 gives a larger one


@dataclass(frozen=True, eq=False)
class Decision:
    """A choice, and everything that the policy knew when it made it."""

    round: int
    arm: int
    beliefs: Mapping[str, Floats]
    pulls: Floats
    arrived: Floats

    def get_mask(self, belief: str) -> Bools:
        # The arms for which a Boolean belief such as "unheard" holds; none, if the policy lacks it.
        return self.beliefs.get(belief, np.zeros_like(self.pulls)) > 0

    @property
    def dropped(self) -> Bools:
        """The arms that are eliminated."""
        return np.logical_not(self.beliefs.get("active", np.ones_like(self.pulls)))

    @property
    def decimals(self) -> int:
        """The decimals, at least 3, that show the highest score or draw to be above the next highest."""
        values = self.beliefs.get("score", self.beliefs.get("draw"))
        if values is None or values.min() == values.max():
            return _MIN_DECIMALS
        highest = float(values.max())
        second_highest = float(values.max(where=values < highest, initial=-np.inf))
        for decimals in range(_MIN_DECIMALS, _MAX_DECIMALS + 1):
            if format_number(highest, decimals) != format_number(second_highest, decimals):
                return decimals
        return _MIN_DECIMALS  # the two differ only by rounding error


def format_arm_names(mask: Bools) -> str:
    """Return text such as "A, B and D"."""
    return format_list([format_arm_name(arm) for arm in mask.nonzero()[0].tolist()])


def explain_decision(policy: Policy, decision: Decision, ties: str) -> str:
    """Give the policy's usual reason, unless another took precedence in this round."""
    reason = _find_overriding_reason(policy, decision) or _format_usual_reason(policy, decision, ties)
    return f"It pulled {format_arm_name(decision.arm)} because {reason}."


def _find_overriding_reason(policy: Policy, decision: Decision) -> str | None:
    arm, arm_count = decision.arm, len(decision.pulls)
    if np.count_nonzero(~decision.dropped) == 1:
        return "it is the only arm left in play"
    is_commit_overdue = isinstance(policy, ExploreThenCommit) and decision.round > policy.m * arm_count
    if is_commit_overdue or decision.get_mask("unheard")[arm]:
        if decision.arrived[arm]:
            return "it has forgotten all of that arm's rewards"
        if decision.pulls[arm]:
            return "no reward from that arm has arrived yet, and such arms come first"
        return "it had not tried that arm yet"
    if decision.get_mask("explored")[arm] and isinstance(policy, IndexPolicy):
        schedule = policy.exploration(arm_count)
        probability = schedule(np.array(float(decision.round))) if callable(schedule) else schedule
        return f"it explored: this round had a {100 * float(probability or 0):.3g}% chance of a random arm"
    if (leader := decision.get_mask("leader")).any() and not leader[arm]:
        return (
            f"{format_arm_names(leader)} led with the highest draw, but a coin toss gave this round to a "
            f"challenger, and this one had a {decision.beliefs['challenger'][arm]:.1%} chance of being picked"
        )
    if (resting := decision.get_mask("resting")).any():
        return f"this phase needs more rewards from that arm, and has enough from {format_arm_names(resting)}"
    return None


def _format_usual_reason(policy: Policy, decision: Decision, ties: str) -> str:
    # Rounding removes the last bits, which differ between platforms.
    values = {name: round_significant(belief[decision.arm]) for name, belief in decision.beliefs.items()}
    if values.get("upper", 0) >= _MAX_MEANINGFUL_BOUND:
        return "it has all but forgotten that arm's rewards"
    template = policy.explanation_template.replace(f":.{_MIN_DECIMALS}f}}", f":.{decision.decimals}f}}")
    reason = template.format(**values).replace(" -", " −")
    if "score" not in values:
        return reason
    scores = decision.beliefs["score"]
    is_tied = scores == scores[decision.arm]
    is_tied[decision.arm] = False
    if not is_tied.any():
        return reason
    tie_rule = "at random" if ties == "random" else "by taking the first"
    return f"{reason}, level with {format_arm_names(is_tied)}; it broke the tie {tie_rule}"
