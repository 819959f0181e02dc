"""Replay policies on a log: at once, or as a stream of partial results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from bandits.core import limits, validation
from bandits.core.scheduler import get_or_create_cached, run_slices
from bandits.environments.delays import Delay
from bandits.logs import Log
from bandits.logs.checks import validate_log, validate_single_test
from bandits.off_policy.replay.events import MIN_MATCHES, select_usable_events
from bandits.off_policy.replay.replayer import Replayer
from bandits.off_policy.replay.result import ReplayResult
from bandits.off_policy.replay.settings import (
    DEFAULT_RUNS,
    RunSettings,
    parse_replay_policies,
    scale_parameters,
)
from bandits.off_policy.replay.shuffles import ShuffledLog
from bandits.policies import Policy


@dataclass(frozen=True)
class ReplayJob:
    """Every input of one policy's runs."""

    log: Log
    match_count: int
    settings: RunSettings
    policy: Policy


type ReplayCache = dict[ReplayJob, Replayer]


def stream_replay(
    log: Log,
    policies: Sequence[Policy | str] | None = None,
    *,
    runs: int = DEFAULT_RUNS,
    seed: int = 0,
    ties: str = "random",
    delay: Delay | str = "instant",
    matches: int | None = None,
    every: float = 0.04,
    kept: ReplayCache | None = None,
) -> Iterator[ReplayResult]:
    """Like `replay`, but yields the result so far after each `every` seconds of work. The last is whole.

    Pass the same dictionary as `kept` each time, and policies whose inputs are unchanged keep their work.
    """
    validate_log(log, "replay")
    validate_single_test(log)
    log.require_events("replay")
    settings = RunSettings.parse(log, runs=runs, seed=seed, ties=ties, delay=delay)
    named_policies = parse_replay_policies(policies, log)
    if matches is not None:
        matches = validation.validate_integer(matches, "matches", MIN_MATCHES, limits.MAX_ROUNDS)
    is_contextual = any(policy.needs_context for _, policy in named_policies)
    events = select_usable_events(log, settings.seed, matches, is_contextual=is_contextual)
    shuffled_log = ShuffledLog(events, settings.seed, range(settings.runs))
    scaled_parameters = [scale_parameters(policy, name, events) for name, policy in named_policies]
    jobs = [
        ReplayJob(log, events.match_count, settings, policy.replace(**values) if values else policy)
        for (_, policy), values in zip(named_policies, scaled_parameters, strict=True)
    ]
    replayers = get_or_create_cached(
        {} if kept is None else kept, jobs, lambda job: Replayer(job.policy, events, shuffled_log, settings)
    )
    for _ in run_slices(replayers, every):
        outcomes = [
            replayer.build_outcome(name, policy, values)
            for replayer, (name, policy), values in zip(
                replayers, named_policies, scaled_parameters, strict=True
            )
        ]
        yield ReplayResult(log, events, settings, outcomes)


def replay(
    log: Log,
    policies: Sequence[Policy | str] | None = None,
    *,
    runs: int = DEFAULT_RUNS,
    seed: int = 0,
    ties: str = "random",
    delay: Delay | str = "instant",
    matches: int | None = None,
) -> ReplayResult:
    """Estimate what each policy would have earned on the traffic in a log.

    Args:
        log: From `read_log`, `Log.from_events` or `Log.from_totals`.
        policies: Names such as "ucb1:c=0.5", or `Policy` objects. By default, Uniform, ε-greedy,
            UCB1 and Thompson sampling.
        runs: Replays of each policy, each on another shuffle. More runs cannot remove the log's own noise.
        seed: Decides the shuffles, the thinning and the policies' random draws.
        ties: "random" or "first", as in an `Experiment`.
        delay: When rewards arrive, such as "fixed:100", counted in matched events.
        matches: The most events that a replay plays. By default all, or 100,000 of a table of totals.

    Raises:
        NoEstimate: The log cannot support an estimate. It is a kind of InputError.
        InputError: A setting is wrong, or a policy does not take the log's rewards.

    Examples:
        >>> log = Log.from_totals({"A": (60, 600), "B": (180, 600)})
        >>> result = replay(log, ["thompson"])
        >>> result.matches, result["thompson"].lift.low > 0
        (600, True)
    """
    return next(
        stream_replay(log, policies, runs=runs, seed=seed, ties=ties, delay=delay, matches=matches, every=inf)
    )
