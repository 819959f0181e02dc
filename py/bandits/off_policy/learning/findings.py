"""The numbers of a learned policy, from which its report is made."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bandits.logs import Log
from bandits.logs.linear_rule import LinearRule
from bandits.off_policy.learning.groups import VisitorGroup, describe_groups
from bandits.stats.estimates import Estimate


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    log: Log
    """The events that were used."""
    rule: LinearRule
    gain: Estimate[float]
    """What the policy earns from a visitor beyond the best single arm, after costs. It has `mean`, `se`,
    and `low` and `high` for its 95% interval. Where lower is better, it is the saving."""
    best_arm: str
    """The best arm to show to everyone."""
    single_arm_value: float
    """The mean reward of the best single arm, after its cost."""
    notes: tuple[str, ...]

    @property
    def pays(self) -> bool:
        """Whether the whole interval of `gain` lies above 0."""
        return self.gain.low > 0

    @property
    def policy_value(self) -> float:
        """The mean reward of the policy, after costs."""
        return self.single_arm_value + self.rule.sign * self.gain.mean

    @cached_property
    def groups(self) -> list[VisitorGroup]:
        """Who gets which arm, each with a `description`, an `arm`, a `share` and an `agreement`.

        Unless personalising pays, there is one group: everyone, with `best_arm`.
        """
        if not self.pays:
            return [VisitorGroup("everyone", self.best_arm, share=1.0, agreement=1.0)]
        return describe_groups(self.rule, self.log)

    @cached_property
    def shares(self) -> dict[str, float]:
        """The share of the log's visitors who get each arm."""
        counts = np.bincount(self.rule.select_arms(self.log.features), minlength=len(self.log.names))
        return dict(zip(self.log.names, (counts / counts.sum()).tolist(), strict=True))
