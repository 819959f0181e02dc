"""Which policy leads: first as a typed decision, and then as a sentence."""

from dataclasses import dataclass
from enum import Enum, auto

from bandits.core.formatting import format_count, format_estimate, format_list
from bandits.simulation.outcome import Outcome
from bandits.simulation.result_data import ResultData


class VerdictKind(Enum):
    SINGLE_POLICY = auto()
    SINGLE_RUN = auto()
    TOO_CLOSE = auto()
    CLEAR_LEADER = auto()


@dataclass(frozen=True)
class Verdict:
    """`leaders` and `trailing` together hold every policy, each list from the least regret to the most."""

    kind: VerdictKind
    round: int
    leaders: list[Outcome]
    trailing: list[Outcome]


def decide_verdict(result: ResultData, round: int | None = None) -> Verdict:
    leaders = result.leaders(round)
    trailing = [outcome for outcome in result.ranking(round) if outcome not in leaders]
    if len(result.outcomes) == 1:
        kind = VerdictKind.SINGLE_POLICY
    elif min(outcome.runs for outcome in result) == 1:
        kind = VerdictKind.SINGLE_RUN
    elif len(leaders) > 1:
        kind = VerdictKind.TOO_CLOSE
    else:
        kind = VerdictKind.CLEAR_LEADER
    return Verdict(kind, int(leaders[0].rounds[result.index(round)]), leaders, trailing)


def format_verdict(result: ResultData, round: int | None = None) -> str:
    """Return one sentence that accounts for every policy."""
    verdict = decide_verdict(result, round)
    leader = verdict.leaders[0]
    opening = f"After {format_count(verdict.round, 'round')}"
    regret = format_estimate(result.regret(leader, round))
    match verdict.kind:
        case VerdictKind.SINGLE_POLICY:
            return f"{opening}, {leader.label} has a regret of {regret}."
        case VerdictKind.SINGLE_RUN:
            regrets = [
                f"{format_estimate(result.regret(outcome, round))} for {outcome.label}" for outcome in result
            ]
            return f"{opening}, the regret is {format_list(regrets)}; one run is too few to call a winner."
        case VerdictKind.TOO_CLOSE:
            sentence = f"{opening}, {_format_labels(verdict.leaders)} are too close to call"
            sentence += f"; the least regret is {regret}"
            if verdict.trailing:
                sentence += f", and {_format_subject(verdict.trailing)} clearly behind {leader.label}"
            return f"{sentence}."
        case VerdictKind.CLEAR_LEADER:
            runner_up, *others = verdict.trailing
            margin = format_estimate(result.difference(runner_up, leader, round))
            sentence = f"{opening}, {leader.label} has the least regret: {regret}"
            sentence += f", which is {margin} less than {runner_up.label}"
            if others:
                sentence += f"; {_format_subject(others)} also behind"
            return f"{sentence}."


def _format_labels(outcomes: list[Outcome]) -> str:
    return format_list([outcome.label for outcome in outcomes])


def _format_subject(outcomes: list[Outcome]) -> str:
    """Return text such as "Greedy is" or "Greedy and UCB1 are"."""
    return f"{_format_labels(outcomes)} {'is' if len(outcomes) == 1 else 'are'}"
