"""The events of a log that a replay can use without favouring the arms that the logger favoured."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bandits import rng
from bandits.core import limits
from bandits.core.arrays import Counts, Floats
from bandits.core.scheduler import run_to_completion
from bandits.logs import Log, quote_list, quote_text
from bandits.logs.checks import build_no_overlap_question
from bandits.logs.log import create_unit_weights
from bandits.off_policy.errors import NoEstimate
from bandits.off_policy.learning.dataset import build_dataset
from bandits.off_policy.learning.overlap import validate_overlap
from bandits.rng.binomial import compute_binomial_quantile
from bandits.stats.replay_error import compute_smoothed_variances

MIN_MATCHES = 20
DEFAULT_MAX_MATCHES = 100_000
"""Applies to totals. A log of single events is replayed in full."""
_MIN_EVEN_RATIO = 0.8  # the rarest arm's event count over an even split's; a lower ratio gets a note
_MATCH_COUNT_DEVIATIONS = 4
_MAX_CHECKED_EVENTS = 1_000_000  # a larger log is checked on a random sample


@dataclass(frozen=True, eq=False)
class UsableEvents:
    log: Log
    """The periods in which every arm ran."""
    weights: Floats
    """How many of each row's events are kept, so that each arm has an unbiased sample of its rewards."""
    match_count: int
    explanation: str
    """How many events a replay matches, and why no more."""

    @cached_property
    def counts(self) -> Counts:
        return np.bincount(self.log.arm, self.weights).astype(np.int64)

    @cached_property
    def totals(self) -> Floats:
        return np.bincount(self.log.arm, self.weights * self.log.reward).astype(np.float64)

    @cached_property
    def rates(self) -> Floats:
        return self.totals / self.counts

    @cached_property
    def variances(self) -> Floats:
        return compute_smoothed_variances(self.log.arm, self.log.reward, self.weights, self.log.extremes)

    def orient_rewards(self, rewards: Floats) -> Floats:
        """Policies maximise, so costs are mirrored. The function is its own inverse."""
        if not self.log.lower_is_better:
            return rewards
        return 1 - rewards if has_unit_range(self.log) else -rewards


def has_unit_range(log: Log) -> bool:
    """Whether every reward lies between 0 and 1."""
    lowest, highest = log.extremes
    return lowest >= 0 and highest <= 1


def select_usable_events(
    log: Log, seed: int, max_matches: int | None = None, *, is_contextual: bool = False
) -> UsableEvents:
    """Raises `NoEstimate` if too few events are left."""
    _validate_rewards(log)
    original_log, event_count, propensities = log, log.events, log.propensity
    reasons = []
    if propensities is None and log.periods.any():
        log, propensities = _estimate_propensities(log)
        reasons.append("The split changed over time, so each period's shares stand in for propensities.")
        if log.events < event_count:
            reasons.append(f"Left out {event_count - log.events:,} events from periods that lack an arm.")
    # If each arm's propensity is constant, its events are an unbiased sample already.
    if propensities is not None and any(np.ptp(propensities[rows]) for rows in log.by_arm):
        weights = _thin_events(log, propensities, seed)
        reasons.append(_describe_thinning(log, weights, float(propensities.min())))
    else:
        weights = log.weight
        reasons.append(_describe_split(log))

    # A policy may pull one arm throughout, so the rarest arm sets the length of every replay.
    available_count = int(np.bincount(log.arm, weights).min())
    if is_contextual:
        # A contextual policy skips events, so the number that it can match is random.
        available_count = max(0, available_count - int(_MATCH_COUNT_DEVIATIONS * available_count**0.5))
        reasons.append(f"Rules that use context are given {quote_list(list(log.features))}.")
    required_count = max(MIN_MATCHES, 2 * len(log.names))
    if available_count < required_count:
        raise _build_refusal(
            log,
            f"this log is too small to tell. A replay would match {available_count:,} of its "
            f"{event_count:,} events, and needs at least {required_count:,}. {' '.join(reasons)}",
        )
    _validate_overlap(original_log, seed)
    match_count = min(available_count, max_matches or max(DEFAULT_MAX_MATCHES, len(log.arm)))
    if match_count < available_count:
        reasons.insert(0, f"It could match {available_count:,}, but stops there to save time.")
    explanation = " ".join([f"Each replay matches {match_count:,} of the {event_count:,} events.", *reasons])
    return UsableEvents(log, weights, match_count, explanation)


def _validate_rewards(log: Log) -> None:
    lowest, highest = log.extremes
    if lowest == highest:
        raise _build_refusal(log, f"every event has the reward {lowest:g}. Is that the right column?")
    if max(-lowest, highest) > limits.MAX_MAGNITUDE:
        raise _build_refusal(
            log, f"some rewards exceed {limits.MAX_MAGNITUDE:,.0f}. Is that the right column?"
        )


def _validate_overlap(log: Log, seed: int) -> None:
    """Only propensities or features can show that the logger gave an arm no chance with some visitors."""
    if log.propensity is None and not log.features:
        return
    if log.events > _MAX_CHECKED_EVENTS:
        key = rng.derive_keys(seed, rng.Stream.THINNING, range(1))
        positions = log.events * rng.draw_uniform(key, np.arange(_MAX_CHECKED_EVENTS))
        rows = log.weight.cumsum().searchsorted(positions)
        log = replace(log.where(rows), weight=create_unit_weights(len(rows)))
    dataset = build_dataset(log, seed, "replay")
    validate_overlap(dataset, run_to_completion(dataset.sum_products()))


def _build_refusal(log: Log, reason: str) -> NoEstimate:
    return NoEstimate(f"No estimate: {reason} {log.taken}".strip())


def _estimate_propensities(log: Log) -> tuple[Log, Floats]:
    """The periods that have every arm, and for each of their rows its arm's share of the period."""
    counts = log.tabulate(log.periods)
    has_every_arm = counts.min(1)[log.periods] > 0
    if not has_every_arm.any():
        raise build_no_overlap_question(log, "every arm")
    shares = counts / counts.sum(1, keepdims=True)
    return log.where(has_every_arm), shares[log.periods, log.arm][has_every_arm]


def _thin_events(log: Log, propensities: Floats, seed: int) -> Floats:
    """Keep each event with probability min(propensities) / propensity. Returns each row's kept count."""
    (arm_keys,) = rng.derive_keys(seed, rng.Stream.THINNING, range(1), len(log.names))
    uniforms = np.empty(len(propensities))
    for arm, rows in enumerate(log.by_arm):
        uniforms[rows] = rng.draw_uniform(arm_keys[arm : arm + 1], np.arange(len(rows)))
    min_propensity = propensities.min()
    kept_counts = np.where(uniforms * propensities < min_propensity, 1.0, 0.0)
    is_total = log.weight > 1
    kept_counts[is_total] = compute_binomial_quantile(
        uniforms[is_total], log.weight[is_total], min_propensity / propensities[is_total]
    )
    return kept_counts


def _describe_thinning(log: Log, weights: Floats, min_propensity: float) -> str:
    count_per_arm = min_propensity * log.events
    decimals = 1 if count_per_arm < 100 else 0
    return (
        f"The logger favoured some arms, with propensities as low as {min_propensity:.3g}. Thinning the log "
        f"to an even split keeps {weights.sum():,.0f} events, about {count_per_arm:,.{decimals}f} an arm."
    )


def _describe_split(log: Log) -> str:
    arm_count, rarest_arm = len(log.names), int(log.counts.argmin())
    rarest_count = int(log.counts[rarest_arm])
    if rarest_count * arm_count >= _MIN_EVEN_RATIO * log.events:
        return f"An event matches when the rule picks the logged arm: one time in {arm_count}."
    text = (
        f"The split is uneven: {quote_text(log.names[rarest_arm])} has {rarest_count / log.events:.2%} of "
        f"the events. Thinning every arm to that size leaves {rarest_count * arm_count:,} usable events"
    )
    if log.propensity is None and log.time is None:
        return f"{text}, and assumes that the split never changed."
    return f"{text}."
