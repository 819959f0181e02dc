"""Whether any policy would have beaten the log's own allocation."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from bandits.logs import Log
from bandits.logs.periods import is_split_heterogeneous
from bandits.off_policy.replay.intervals import LogEstimate
from bandits.off_policy.replay.outcomes import ReplayData, ReplayOutcome
from bandits.policies.greedy import Uniform
from bandits.stats.distributions import compute_critical_value
from bandits.stats.estimates import NORMAL_975, round_significant

MIN_RELATIVE_GAIN = 0.05  # of the log's own mean reward; below it, the verdict is a tie
_MIN_CLICK_COUNT = 10
_MAX_EVEN_RANGE = 0.1  # of the arms' mean event count


class VerdictKind(Enum):
    TOO_FEW_CLICKS = auto()
    SINGLE_RUN = auto()
    ONLY_UNIFORM = auto()
    POLICY_WINS = auto()
    TIE = auto()
    INCONCLUSIVE = auto()
    LOG_WINS = auto()


@dataclass(frozen=True)
class Verdict:
    kind: VerdictKind
    outcome: ReplayOutcome
    """The policy that the verdict names, if it names one."""
    lift: LogEstimate
    """Its lift. For a tie or an inconclusive verdict, widened for the number of policies."""
    close_rivals: tuple[ReplayOutcome, ...] = ()
    """The policies that a winner does not clearly beat."""


def count_expected_clicks(data: ReplayData) -> float:
    return data.matches * float(data.events.rates.mean())


def decide_verdict(data: ReplayData) -> Verdict:
    sign, log = -1 if data.log.lower_is_better else 1, data.events.log
    ranking = sorted(data, key=lambda outcome: -sign * round_significant(outcome.mean_reward.mean))
    leader = ranking[0]
    if log.is_binary and count_expected_clicks(data) < _MIN_CLICK_COUNT:
        return Verdict(VerdictKind.TOO_FEW_CLICKS, leader, leader.lift)
    if data.settings.runs == 1:
        return Verdict(VerdictKind.SINGLE_RUN, leader, leader.lift)
    candidates = ranking
    if _has_even_split(log):  # Uniform is then the log's own allocation
        candidates = [outcome for outcome in ranking if not isinstance(outcome.policy, Uniform)]
    if not candidates:
        return Verdict(VerdictKind.ONLY_UNIFORM, leader, leader.lift)

    widening = compute_critical_value(0.05 / len(ranking)) / NORMAL_975
    lifts = {outcome: replace(outcome.lift, se=outcome.lift.se * widening) for outcome in candidates}
    best_arm_gain = float((sign * (data.events.rates - log.mean_reward)).max())

    def is_decided(outcome: ReplayOutcome) -> bool:
        # Without context, no policy can gain more than the best arm. A higher lift is the shuffles' noise.
        lift = lifts[outcome]
        return lift.clear and (
            outcome.policy.needs_context or sign * lift.mean - lift.margin <= best_arm_gain
        )

    def compute_max_gain(outcome: ReplayOutcome) -> float:
        return sign * lifts[outcome].mean + lifts[outcome].margin

    if winners := [outcome for outcome in candidates if is_decided(outcome) and sign * outcome.lift.mean > 0]:
        winner = winners[0]
        rivals = (outcome for outcome in ranking if outcome is not winner)
        close_rivals = tuple(
            rival for rival in rivals if not winner.score.estimate_difference(rival.score).clear
        )
        return Verdict(VerdictKind.POLICY_WINS, winner, winner.lift, close_rivals)
    if undecided := [outcome for outcome in candidates if not is_decided(outcome)]:
        outcome = max(undecided, key=compute_max_gain)
        is_tie = compute_max_gain(outcome) < MIN_RELATIVE_GAIN * abs(log.mean_reward)
        return Verdict(VerdictKind.TIE if is_tie else VerdictKind.INCONCLUSIVE, outcome, lifts[outcome])
    return Verdict(VerdictKind.LOG_WINS, candidates[0], candidates[0].lift)


def _has_even_split(log: Log) -> bool:
    if np.ptp(log.counts) < _MAX_EVEN_RANGE * log.counts.mean():
        return True
    # Counts so large that their own sampling error is negligible.
    even_counts = np.full(len(log.counts), 1e3 * log.events)
    return not is_split_heterogeneous(np.stack([log.counts, even_counts]))
