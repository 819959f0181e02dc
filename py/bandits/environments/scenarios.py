"""Preset experiments for the lab. A test checks every `observation`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_FOUR_ARMS = (0.8, 0.6, 0.4, 0.2)
_DEFAULT_POLICIES = ("epsilon-greedy", "ucb1", "thompson")
_MISSING_FEEDBACK_POLICIES = ("ucb1", "thompson", "se", "opse")


@dataclass(frozen=True)
class Scenario:
    """A problem and its default policies. `description` holds for any policies, `observation` for these."""

    title: str
    description: str
    observation: str
    arms: Sequence[float] | Mapping[str, Any] = _FOUR_ARMS
    delay: str = "instant"
    policies: Sequence[str] = _DEFAULT_POLICIES
    rounds: int = 5000
    runs: int = 20

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments of its `Experiment`."""
        return {key: getattr(self, key) for key in ("arms", "policies", "rounds", "runs", "delay")}


SCENARIOS = {
    "instant": Scenario(
        "Instant feedback",
        "Four arms pay with chances 0.8, 0.6, 0.4 and 0.2. Every reward is known at once.",
        "Watch ε-greedy climb in a straight line, while Thompson's line goes nearly flat.",
    ),
    "late": Scenario(
        "Late feedback",
        "Four arms pay with chances 0.8, 0.6, 0.4 and 0.2. Every reward is reported 100 rounds late.",
        "Watch the elimination rules SE, PSE and OPSE: they wait for proof before they drop an arm, "
        "and lose several times what Thompson does.",
        delay="fixed:100",
        policies=("ucb1", "thompson", "se", "pse", "opse", "dats"),
    ),
    "slow-best": Scenario(
        "The best arm reports slowest",
        "Four arms pay with chances 0.8, 0.6, 0.4 and 0.2. The best one often takes very long to report.",
        "Watch OPSE: it allows that every missing reward is a 0, so it drops fewer arms than SE "
        "and loses more.",
        delay="pareto:0.2,1,1,1",
        policies=_MISSING_FEEDBACK_POLICIES,
    ),
    "lost": Scenario(
        "Lost feedback",
        "Four arms pay with chances 0.8, 0.6, 0.4 and 0.2. Half of all rewards are never reported.",
        "Watch OPSE: the missing half could hide anything, so it never drops an arm. "
        "SE trusts what arrives, and does.",
        delay="loss:0.5",
        policies=_MISSING_FEEDBACK_POLICIES,
    ),
    "reward-dependent": Scenario(
        "Delays that depend on the reward",
        "Three arms pay with chances 0.7, 0.3 and 0.3. The best arm's wins and the others' losses are "
        "reported 4,000 rounds late, so at first the best arm looks worst.",
        "Watch SE and PSE throw the best arm away. OPSE allows for what is missing, and keeps it.",
        arms=(0.7, 0.3, 0.3),
        delay="reward-dependent:4000",
        policies=("ucb1", "thompson", "se", "pse", "opse"),
        rounds=20_000,
    ),
    "swap": Scenario(
        "The arms swap",
        "Three arms pay with chances 0.7, 0.5 and 0.3. In round 2,501, the best and the worst trade places.",
        "Watch the second half: ε-greedy and Thompson trust their long records, and lose more than "
        "Sliding-window UCB, which forgets. SE has already dropped the new best arm.",
        arms={"means": (0.7, 0.5, 0.3), "switches": ({"round": 2501},)},
        policies=("epsilon-greedy", "ucb1", "thompson", "se", "sliding-window-ucb", "discounted-ucb"),
    ),
    "clicks": Scenario(
        "Click-sized rates",
        "Three headlines are clicked by 5%, 3% and 2% of their readers.",
        "Watch UCB1 and SE, whose margins dwarf such small gaps: SE drops nothing, and UCB1 loses "
        "more than twice what KL-UCB or Thompson does.",
        arms=(0.05, 0.03, 0.02),
        policies=("epsilon-greedy", "ucb1", "kl-ucb", "thompson", "se"),
        rounds=10_000,
    ),
    "context": Scenario(
        "Visitors who differ",
        "Five numbers describe each visitor, and they decide which of five arms is best.",
        "Watch UCB1, which ignores the visitor: it loses over ten times what LinUCB does.",
        arms={"linear": 5, "features": 5, "noise": 0.5},
        policies=("ucb1", "linucb", "linear-thompson"),
        rounds=2000,
    ),
    "adversary": Scenario(
        "An adversary",
        "Three arms pay 0.9, 0.6 and 0.6, except that each pays 0 whenever UCB1 would pull it.",
        "Watch UCB1 earn nothing, while EXP3 stays far closer to the best arm.",
        arms={"means": (0.9, 0.6, 0.6), "adversary": True},
        policies=("ucb1", "exp3"),
    ),
}
"""By name. The lab opens with the first."""
