"""Teaches a model the events of a log, as though it had made those choices itself."""

import numpy as np

from bandits.agent import linear_state
from bandits.agent.model import AgentModel
from bandits.core import limits
from bandits.core.arrays import Floats, Indices
from bandits.core.errors import InputError, build_unknown_name_error
from bandits.logs import Log
from bandits.logs.encoding import FeatureEncoder
from bandits.policies.custom import OwnRule
from bandits.policies.linear import LinearPolicy
from bandits.policies.thompson import BetaPosteriorPolicy
from bandits.policies.weights import RandomisedPolicy

MAX_FIT_EVENTS = 50_000_000
_MAX_BATCH_COUNT = 1_000
_BLOCK_ROW_COUNT = 20_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def validate_log(model: AgentModel, log: Log) -> None:
    """Raises `InputError` for any log that `fit_model` could not take."""
    if not isinstance(log, Log):
        raise InputError(f"log must be a Log, as from bandits.read_log; got {log!r:.40}.", "log")
    log.require_events("fit")
    known_names = [str(arm) for arm in (*model.arms, *model.retired_arms)]
    for name in log.names:
        if name not in known_names:
            raise build_unknown_name_error("arm of the log", name, known_names, "log")
    if log.lower_is_better != model.is_minimising:
        raise InputError(
            f"The log has lower_is_better={log.lower_is_better}, and the agent has the opposite.", "log"
        )
    if log.events > MAX_FIT_EVENTS:
        raise InputError(f"fit takes at most {MAX_FIT_EVENTS:,} events; the log has {log.events:,}.", "log")
    if max(map(abs, log.extremes)) > limits.MAX_MAGNITUDE:
        raise InputError(f"Rewards must lie within ±{limits.MAX_MAGNITUDE:,.0f}; got {log.extremes}.", "log")
    model.policy.validate_rewards(*log.extremes)
    if isinstance(model.policy, LinearPolicy):
        _validate_features(model, log)
    elif model.reads_context and model.state.features:
        raise InputError("fit cannot pass a log's features to an own rule.", "log")


def _validate_features(model: AgentModel, log: Log) -> None:
    if not log.features:
        raise InputError(f"{model.policy.name} needs a log with features. Pass features= to read_log.", "log")
    if model.encoder is None:
        if model.state.features:
            raise InputError(
                "This agent's contexts have no names, so the log's features cannot be matched.", "log"
            )
        return
    for name in model.encoder.names:
        if name not in log.features:
            raise InputError(f"The log lacks the agent's feature {name!r:.40}.", "log")
    model.encoder.build_matrix(log.features, 0, 1)


def fit_model(model: AgentModel, log: Log) -> None:
    indices_by_name = {str(arm): index for arm, index in model.arm_indices.items()}
    cells = np.array([indices_by_name.get(name, -1) for name in log.names], np.intp)[log.arm]
    if isinstance(model.policy, LinearPolicy):
        _fit_linear_policy(model, log, cells)
        return
    rows = np.flatnonzero(cells >= 0)
    if log.time is not None:
        rows = rows[np.argsort(log.time[rows], kind="stable")]
    events = np.repeat(rows.astype(np.int32), log.weight[rows].astype(np.intp))
    batch_count = min(len(events), _MAX_BATCH_COUNT)
    # A policy that forgets needs the events in order. Totals have none, so each batch takes a share of them.
    is_ordered = log.time is not None and log.has_unit_weights
    for index in range(batch_count):
        start, stop = index * len(events) // batch_count, (index + 1) * len(events) // batch_count
        batch = events[start:stop] if is_ordered else events[index::batch_count]
        _learn_batch(model, cells[batch], log.reward[batch])


def _learn_batch(model: AgentModel, cells: Indices, rewards: Floats) -> None:
    state = model.state
    counts = np.bincount(cells, minlength=state.arms)
    model.update_scale(rewards)
    policy, first_event = model.live_policy.inner, state.t
    state.t += len(cells)
    if isinstance(policy, RandomisedPolicy):
        state.memory.chances = counts[None] / len(cells)
    elif isinstance(policy, OwnRule):
        policy.choose(state)  # its `note` may depend on what `choose` leaves in its memory
    if isinstance(policy, BetaPosteriorPolicy):
        # A fractional reward needs a uniform draw of its own. These are spread evenly.
        notes = (np.arange(first_event + 1.0, state.t + 1.0) * _GOLDEN_RATIO % 1)[:, None]
    else:
        notes = np.empty((len(cells), 0))
        arm_notes = [policy.note(state, np.array([arm], np.intp)) for arm in range(state.arms)]
        if present_notes := [note for note in arm_notes if note is not None]:
            notes = np.concatenate(present_notes)[cells]
    state.pulls += counts
    model.learner.observe(cells, rewards, notes)


def _fit_linear_policy(model: AgentModel, log: Log, cells: Indices) -> None:
    encoder = model.encoder = model.encoder or FeatureEncoder.fit(log.features)
    model.set_feature_count(1 + len(encoder.columns))
    state = model.state
    for start in range(0, len(cells), _BLOCK_ROW_COUNT):
        stop = min(start + _BLOCK_ROW_COUNT, len(cells))
        contexts = encoder.build_matrix(log.features, start, stop)
        for arm, index in model.arm_indices.items():
            rows = np.flatnonzero(cells[start:stop] == index)
            weights, rewards = log.weight[start:stop][rows], log.reward[start:stop][rows]
            if model.objective is not None:
                rewards = model.objective.compute_net_reward(arm, rewards)
            roots = np.sqrt(weights)
            linear_state.add_observations(state, index, contexts[rows] * roots[:, None], rewards * roots)
            model.update_scale(np.repeat(rewards, weights.astype(np.intp)))
            state.t += int(weights.sum())
            state.pulls[0, index] += weights.sum()
            state.counts[0, index] += weights.sum()
            state.sums[0, index] += weights @ rewards
