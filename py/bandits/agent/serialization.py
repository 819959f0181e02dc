"""A model, its steps and its records as JSON-ready data, and back."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from bandits.agent.missing_zeros import MissingZerosMonitor
from bandits.agent.model import AgentModel, Objective, Step
from bandits.agent.records import ChoiceRecord, resolve_probabilities
from bandits.agent.scaling import RewardScale
from bandits.agent.settings import AgentSettings, parse_arms, parse_settings
from bandits.agent.snapshots import restore_state, snapshot_state
from bandits.core.errors import InputError
from bandits.experiment import parse_policies
from bandits.logs.encoding import FeatureEncoder
from bandits.policies import Policy, is_built_in
from bandits.policies.custom import OwnRule

type JsonObject = dict[str, Any]

DECODING_ERRORS = (LookupError, TypeError, ValueError, AttributeError, RecursionError, OverflowError)
"""What decoding raises for data of another structure."""

_RECORD_KEYS = ("round", "arm", "note", "id", "time", "propensity", "context", "reward")


def parse_agent_policy(policy: Policy | str) -> Policy:
    (parsed,), _ = parse_policies([policy])
    return parsed


def identify_policy(policy: Policy) -> str:
    """Text that is equal for equal policies. An own rule's does not depend on the path of its file."""
    if not isinstance(policy, OwnRule):
        return policy.full_spec
    name = policy.name if policy.code is None else hashlib.sha256(policy.code.encode()).hexdigest()[:12]
    return f"own rule {name} ({policy.rule.full_spec})"


def encode_model(model: AgentModel) -> JsonObject:
    return {
        "policy": identify_policy(model.policy),
        "is_built_in": is_built_in(type(model.policy)),
        "arms": model.arms,
        "learner_arms": model.learner_arms,
        "initial_arms": model.initial_arms,
        "retired_arms": model.retired_arms,
        "settings": model.settings.to_dict(),
        "objective": model.objective and asdict(model.objective),
        "encoder": model.encoder and model.encoder.to_dict(),
        "scale": model.scale and asdict(model.scale),
        "monitor": asdict(model.monitor),
        "learned_count": model.learned_count,
        "is_round_open": model.is_round_open,
        "note_size": model.note_size,
        "restart_round": model.restart_round,
        "state": snapshot_state(model.state),
    }


def decode_policy(data: JsonObject, policy: Policy | None, source: object) -> Policy:
    """The stored policy, which must equal `policy` if that is given. `source` names the file in errors."""
    if policy is None and not data["is_built_in"]:
        raise InputError(f"{source} is the agent of an own rule. Pass that rule as `policy`.", "policy")
    stored_policy = parse_agent_policy(data["policy"]) if data["is_built_in"] else None
    stored_identity = identify_policy(stored_policy) if stored_policy else data["policy"]
    if policy is not None and identify_policy(policy) != stored_identity:
        raise InputError(
            f"{source} holds the policy {stored_identity}; got {identify_policy(policy)}.", "policy"
        )
    return policy or parse_agent_policy(data["policy"])


def decode_model(data: JsonObject, policy: Policy, run: int = 0) -> AgentModel:
    """`run` selects the stream of random numbers."""
    model = AgentModel(
        policy, parse_arms(data["initial_arms"]), AgentSettings(**parse_settings(data["settings"]))
    )
    model.arms = tuple(data["arms"])
    model.learner_arms = tuple(data["learner_arms"])
    model.retired_arms = tuple(data["retired_arms"])
    model.objective = data["objective"] and Objective(**data["objective"])
    model.encoder = data["encoder"] and FeatureEncoder.from_dict(data["encoder"])
    model.scale = data["scale"] and RewardScale(**data["scale"])
    model.monitor = MissingZerosMonitor(**data["monitor"])
    model.learned_count = data["learned_count"]
    model.is_round_open = data["is_round_open"]
    model.note_size = data["note_size"]
    model.restart_round = data["restart_round"]
    model.reset_learner(data["state"]["features"], run)
    restore_state(model.state, data["state"])
    return model


def copy_model(model: AgentModel) -> AgentModel:
    return decode_model(encode_model(model), model.policy)


def encode_step(step: Step) -> JsonObject:
    def encode_arrivals(records: list[ChoiceRecord]) -> list[object]:
        return [(record.round, record.arm, record.note, record.reward) for record in records]

    return {
        "rewarded": encode_arrivals(step.rewarded),
        "assumed_zeros": step.assumed_zeros and encode_arrivals(step.assumed_zeros),
        "count": step.count,
        "contexts": step.contexts,
    }


def decode_step(data: JsonObject) -> Step:
    def decode_arrivals(rows: list[Any]) -> list[ChoiceRecord]:
        return [ChoiceRecord(arm, 0, round, note, reward=reward) for round, arm, note, reward in rows]

    assumed_zeros = data["assumed_zeros"] and decode_arrivals(data["assumed_zeros"])
    return Step(decode_arrivals(data["rewarded"]), assumed_zeros, data["count"], data["contexts"])


def encode_records(records: Sequence[ChoiceRecord]) -> JsonObject:
    """A list for each field."""
    resolve_probabilities(records)
    return {key: [getattr(record, key) for record in records] for key in _RECORD_KEYS}


def decode_records(data: JsonObject) -> list[ChoiceRecord]:
    rows = zip(*(data[key] for key in _RECORD_KEYS), strict=True)
    return [ChoiceRecord(**dict(zip(_RECORD_KEYS, row, strict=True))) for row in rows]
