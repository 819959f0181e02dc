"""The public interface of a live policy."""

import os
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import copy, deepcopy
from datetime import timedelta
from threading import Lock
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from bandits.agent import agent_files, export, warm_start
from bandits.agent.ids import ID_GENERATOR, parse_choice_id
from bandits.agent.missing_zeros import MISSING_ZEROS_ADVICE
from bandits.agent.model import AgentModel, Step
from bandits.agent.opening import open_session, open_store
from bandits.agent.records import Arm, Choice
from bandits.agent.serialization import copy_model, parse_agent_policy
from bandits.agent.sessions import AgentData, LocalSession, Session, SharedSession
from bandits.agent.settings import DEFAULT_MAX_PENDING, parse_arm, parse_settings
from bandits.agent.split import compute_split
from bandits.core import limits
from bandits.core.errors import InputError, build_unknown_name_error
from bandits.core.files import FilePath, write_atomically
from bandits.core.validation import validate_integer, validate_number
from bandits.logs import Log
from bandits.policies import Policy

type ContextInput = ArrayLike | Mapping[str, Any] | Sequence[Mapping[str, Any]] | None


class Agent:
    """A policy that chooses for real visitors, and learns from their rewards when they arrive.

    It is safe to share between threads, and with a `store` between processes. A call that raises
    `InputError` changes nothing.

    Args:
        policy: A name such as "ucb1:c=0.5", or a `Policy`. Optional for a store that exists.
        arms: Their names, as text or integers. Optional for a store that exists.
        seed: Of its random numbers. A store keeps the seed that it was created with.
        store: An SQLite file to keep the agent in. It is opened if it exists, and otherwise created.
        reward_window: Seconds after which a choice with no reward counts as 0. With `math.inf`, a missing
            reward is unknown, even if no zero is ever reported.
        min_probability: The lowest probability that any arm has of being chosen. By default 0.
        horizon: How many choices to plan for; by default 100,000. Only some rules use it.
        ties: "random" (the default) or "first", as in an `Experiment`.
        max_pending: How many choices may await a reward. Past that, the oldest count as 0 with a
            `reward_window`, and are forgotten without one. By default 100,000, or unlimited with a window
            or a store.
        max_history: How many rewarded choices to keep for `export_log`: 100,000, or with a store all.
        auto_scale: Whether the rule's default parameters follow the scale of the rewards. By default they do.

    Examples:
        >>> agent = Agent("thompson", ["red", "blue"], reward_window=3600)
        >>> choice = agent.choose()
        >>> round(choice.probability, 3)
        0.5
        >>> agent.reward(choice.id, 1)
        >>> round(agent.split()[choice.arm], 3)
        0.667
    """

    def __init__(
        self,
        policy: Policy | str | None = None,
        arms: Sequence[str | int] | None = None,
        seed: int = 0,
        *,
        store: FilePath | None = None,
        reward_window: float | timedelta | None = None,
        min_probability: float | None = None,
        horizon: int | None = None,
        ties: str | None = None,
        max_pending: int | None = None,
        max_history: int | None = None,
        auto_scale: bool | None = None,
    ) -> None:
        settings = {
            "seed": seed,
            "reward_window": reward_window,
            "min_probability": min_probability,
            "horizon": horizon,
            "ties": ties,
            "max_pending": max_pending,
            "max_history": max_history,
            "auto_scale": auto_scale,
        }
        self._attach(open_session(policy, arms, store, parse_settings(settings)), agent_files.SaveGuard())

    def _attach(self, session: Session, save_guard: agent_files.SaveGuard) -> None:
        self._session, self._store, self._save_guard = session, session.store, save_guard
        self._is_shared = isinstance(session, SharedSession)
        self._has_warned = False
        self._save_lock = Lock()

    @classmethod
    def _from_data(
        cls, data: AgentData, store: FilePath | None, save_guard: agent_files.SaveGuard | None = None
    ) -> Self:
        session: Session
        if store is None:
            session = LocalSession(data)
        else:
            session = shared = open_store(store, data.model.policy, data)
            if not shared.is_new:
                raise InputError(f"{store} already holds an agent. Open it with Agent(store=...).", "store")
        agent = cls.__new__(cls)
        agent._attach(session, save_guard or agent_files.SaveGuard())
        return agent

    @property
    def policy(self) -> Policy:
        """The rule, as it was given."""
        return self._session.model.policy

    @property
    def arms(self) -> tuple[Arm, ...]:
        """The arms that can be chosen now."""
        with self._session.transaction():
            return self._session.model.arms

    @overload
    def choose(self, *, context: ContextInput = None) -> Choice: ...
    @overload
    def choose(self, n: int, *, context: ContextInput = None) -> list[Choice]: ...
    def choose(self, n: int | None = None, *, context: ContextInput = None) -> Choice | list[Choice]:
        """One `Choice`, or a list of `n`.

        Args:
            n: The number of choices.
            context: For each choice, a mapping from feature names to values, or a row of numbers.
        """
        session, store, count = self._session, self._store, 1
        if n is not None:
            max_count = session.model.settings.max_pending or DEFAULT_MAX_PENDING
            count = validate_integer(n, "n, which max_pending limits,", 0, max_count, "n")
            if not count:
                return []
        with session.transaction():
            model, now = session.model, time.time()
            contexts = model.parse_contexts(context, count)
            step = self._prepare_step(model, now)
            step.count, step.contexts = count, contexts
            records = model.apply_step(step, ID_GENERATOR.reserve_ids(count), now)
            store.add_pending(records)
            settings = model.settings
            if settings.max_pending is not None:
                store.limit_pending(settings.max_pending, 0.0 if settings.has_finite_window else None)
            elif not (self._is_shared or settings.has_finite_window):
                store.limit_pending(DEFAULT_MAX_PENDING, None)
            session.publish_step(step)
        if step.assumed_zeros and not self._has_warned:
            self._has_warned = True
            message = "This agent has received only successes, so it now learns overdue choices as zeros."
            warnings.warn(f"{message} {MISSING_ZEROS_ADVICE}", RuntimeWarning, stacklevel=2)
        return records[0] if n is None else list(records)

    def _prepare_step(self, model: AgentModel, now: float) -> Step:
        """The rewards that `model` has yet to learn."""
        window, assumed_zeros = model.settings.reward_window, None
        if window is not None:
            self._store.expire_pending(now - window)
        elif rounds := model.monitor.get_overdue_rounds(model.state.t):
            assumed_zeros = model.monitor.select_assumed_zeros(self._store.read_pending(rounds))
        return Step(self._store.read_unlearned(model.learned_count), assumed_zeros)

    def reward(self, id: int | str, reward: float) -> None:
        """Report what a choice earned. Without a `reward_window`, report the zeros too.

        Raises:
            InputError: If `id` awaits no reward, or the rule cannot take `reward`.
        """
        if type(reward) not in (int, float) or not 0 <= reward <= 1:
            reward = validate_number(
                float(reward) if isinstance(reward, bool | np.bool_) else reward, "reward"
            )
            self.policy.validate_rewards(reward)
        choice_id = id if type(id) is int and 0 < id < 2**53 else parse_choice_id(id)
        window = self._session.model.settings.reward_window
        min_time = None if window is None else time.time() - window
        if choice_id is not None and self._store.commit_reward(choice_id, reward, min_time):
            return
        raise InputError(
            f"No choice with the id {id!r:.40} awaits a reward. It has its reward already, is past "
            "reward_window, is older than max_pending allows, or was not made by this agent.",
            "id",
        )

    def split(self, *, context: ContextInput = None) -> dict[Any, float]:
        """Each arm's probability of being chosen next. For an own rule, it may be a sample's share."""
        with self._session.transaction():
            model = self._session.model
            contexts = model.parse_contexts(context, 1)
            step = self._prepare_step(model, time.time())
            step.count, step.contexts = 1, contexts
            return compute_split(model, step)

    def add_arm(self, arm: str | int) -> None:
        """Start to choose a new arm. What is known of the others stays."""
        arm = parse_arm(arm)
        with self._session.transaction():
            model = self._session.model
            if arm in model.arms or str(arm) in map(str, model.arms):
                raise InputError(f"The agent has the arm {arm!r:.40} already.", "arm")
            if len(model.arms) >= limits.MAX_ARMS:
                raise InputError(f"The agent has {limits.MAX_ARMS:,} arms, which is the limit.", "arm")
            model.add_arm(arm)
            self._session.publish_model()

    def retire_arm(self, arm: str | int) -> None:
        """Stop choosing an arm. Its pending choices still take their rewards, for the log."""
        arm = parse_arm(arm)
        with self._session.transaction():
            model = self._session.model
            if arm not in model.arms:
                raise build_unknown_name_error("arm", arm, map(str, model.arms), "arm")
            if len(model.arms) == 1:
                raise InputError(f"Cannot retire {arm!r:.40}: it is the agent's last arm.", "arm")
            model.retire_arm(arm)
            self._session.publish_model()

    def fit(self, log: Log) -> Self:
        """Add a log's events to what the agent knows. They do not become part of `export_log`."""
        with self._session.transaction():
            model = self._session.model
            warm_start.validate_log(model, log)
            model.learn_rewards(self._prepare_step(model, time.time()))
            warm_start.fit_model(model, log)
            self._session.publish_model()
        return self

    def export_log(self, path: FilePath | None = None) -> Log:
        """The choices whose reward is known, with their times, probabilities and features.

        Args:
            path: Where to write them as CSV too, for the command line and the pages.
        """
        data = self._read_data(copy)
        records, notes = export.select_records(data)
        log = export.build_log(records, notes, data.model)
        if path is not None:
            self._refuse_store_path(path)
            write_atomically(path, export.format_csv(records))
        return log

    def _read_data(self, copy_function: Callable[[AgentModel], AgentModel]) -> AgentData:
        store = self._store
        with self._session.transaction():
            model = copy_function(self._session.model)
            if model.settings.reward_window is not None:
                store.expire_pending(time.time() - model.settings.reward_window)
            unlearned = store.read_unlearned(model.learned_count)
            pending = store.read_pending(range(model.state.t + 1))
        return AgentData(model, pending, store.read_history(model.learned_count), unlearned)

    def _refuse_store_path(self, path: FilePath) -> None:
        if isinstance(self._session, SharedSession) and os.path.realpath(path) == self._session.name:
            raise InputError(f"Cannot write {path}: it is this agent's store.", "path")

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write the agent as JSON, atomically, with its pending choices and its history.

        Args:
            path: The file.
            overwrite: Whether to replace a file that another agent has written since this one was created,
                loaded or saved. Otherwise that raises `InputError`.
        """
        self._refuse_store_path(path)
        with self._save_lock:
            text = agent_files.format_agent_file(agent_files.encode_agent(self._read_data(copy_model)))
            self._save_guard.write_file(path, text, overwrite=overwrite)

    @classmethod
    def load(cls, path: FilePath, policy: Policy | None = None, *, store: FilePath | None = None) -> Self:
        """The agent that `save` wrote.

        Args:
            path: The file.
            policy: Your own rule, since a file holds no code.
            store: A new SQLite file to move the agent into.
        """
        save_guard = agent_files.SaveGuard()
        save_guard.record_mtime(path)
        data = agent_files.read_agent_file(path, None if policy is None else parse_agent_policy(policy))
        return cls._from_data(data, store, save_guard)

    def close(self) -> None:
        """Close the connection to the store. A later call opens it again."""
        self._store.close()

    def __getstate__(self) -> dict[str, Any]:
        state = {"policy": self.policy, "save_guard": self._save_guard}
        if isinstance(self._session, SharedSession):
            return state | {"store": self._session.name}
        return state | {"document": agent_files.encode_agent(self._read_data(copy_model))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        session: Session
        if "store" in state:
            session = open_store(state["store"], state["policy"], None)
        else:
            session = LocalSession(agent_files.decode_agent(state["document"], state["policy"]))
        self._attach(session, deepcopy(state["save_guard"]))
