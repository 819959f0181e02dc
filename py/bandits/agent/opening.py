"""Turns the arguments of `Agent` into a session, new or from a store."""

import os
from dataclasses import replace
from typing import Any

from bandits.agent.model import AgentModel
from bandits.agent.records import Arm
from bandits.agent.serialization import parse_agent_policy
from bandits.agent.sessions import AgentData, LocalSession, Session, SharedSession
from bandits.agent.settings import AgentSettings, parse_arms, validate_min_probability
from bandits.core.errors import InputError
from bandits.core.files import FilePath
from bandits.policies import Policy

_FIXED_SETTINGS = ("horizon", "ties", "auto_scale")
_CHANGEABLE_SETTINGS = ("reward_window", "min_probability", "max_pending")


def open_session(
    policy: Policy | str | None, arms: object, store: FilePath | None, settings: dict[str, Any]
) -> Session:
    """`settings` has the fields of `AgentSettings` that the caller gave."""
    parsed_policy = None if policy is None else parse_agent_policy(policy)
    parsed_arms = None if arms is None else parse_arms(arms, min_count=2 if store is None else 1)
    initial = None
    if parsed_policy is not None and parsed_arms is not None and len(parsed_arms) > 1:
        defaults: dict[str, Any] = {"auto_scale": not _sets_scale_parameter(policy, parsed_policy)}
        model = AgentModel(parsed_policy, parsed_arms, AgentSettings(**defaults | settings))
        initial = AgentData(model, [], [], [])
    if initial is None and (store is None or not os.path.exists(os.path.expanduser(store))):  # noqa: PTH110, PTH111
        raise InputError(
            f"A new agent needs a policy and 2 or more arms; got {policy!r:.40} and {arms!r:.40}."
        )
    if store is None:
        assert initial is not None
        return LocalSession(initial)
    session = open_store(store, parsed_policy, initial)
    with session.transaction():
        _validate_stored_model(session, parsed_arms, settings)
        _update_settings(session, settings)
    return session


def open_store(path: FilePath, policy: Policy | None, initial: AgentData | None) -> SharedSession:
    from bandits.agent.stores.sqlite import SqliteStore

    if not isinstance(path, str | os.PathLike) or path in ("", ":memory:"):
        raise InputError(f"store must be the path of a file; got {path!r:.40}.", "store")
    store = SqliteStore(path)
    return SharedSession(store, str(store.path), policy, initial)


def _sets_scale_parameter(policy_argument: object, policy: Policy) -> bool:
    """Whether text such as "gaussian-thompson:noise=1" sets such a parameter, even to its default."""
    text = (
        policy_argument.lower().replace("-", "_").replace(" ", "") if isinstance(policy_argument, str) else ""
    )
    return any(f"{name}=" in text for name in policy.get_scaled_parameters(0.0, 1.0))


def _validate_stored_model(
    session: SharedSession, arms: tuple[Arm, ...] | None, settings: dict[str, Any]
) -> None:
    model = session.model
    # A worker that restarts after add_arm or retire_arm still has the initial arms in its code.
    if arms is not None and set(arms) not in (set(model.arms), set(model.initial_arms)):
        raise InputError(
            f"{session.name} has the arms {list(model.arms)!r:.200}; got {list(arms)!r:.200}. "
            "To change them, use add_arm or retire_arm.",
            "arms",
        )
    for name in _FIXED_SETTINGS:
        stored_value = getattr(model.settings, name)
        if settings.get(name, stored_value) != stored_value:
            raise InputError(f"{session.name} has {name}={stored_value!r}; got {settings[name]!r}.", name)


def _update_settings(session: SharedSession, settings: dict[str, Any]) -> None:
    model = session.model
    updated = replace(
        model.settings, **{name: settings[name] for name in _CHANGEABLE_SETTINGS if name in settings}
    )
    if updated != model.settings:
        validate_min_probability(updated.min_probability, model.arms)
        model.settings = updated
        model.live_policy.set_min_probability(updated.min_probability)
        session.publish_model()
