"""A model together with its store, in one process or shared by several."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Protocol

from bandits.agent import serialization
from bandits.agent.model import AgentModel, Step
from bandits.agent.records import ChoiceRecord
from bandits.agent.stores.base import SharedStore, Store
from bandits.agent.stores.memory import MemoryStore
from bandits.core.errors import InputError
from bandits.policies import Policy

_SNAPSHOT_INTERVAL = 512  # in rounds; it bounds the work of a process that has been idle


@dataclass(frozen=True)
class AgentData:
    """`history` has the rewarded choices that `model` has learned, and `unlearned` has the others."""

    model: AgentModel
    pending: list[ChoiceRecord]
    history: list[ChoiceRecord]
    unlearned: list[ChoiceRecord]


class Session(Protocol):
    @property
    def store(self) -> Store: ...

    @property
    def model(self) -> AgentModel:
        """Up to date inside a transaction."""

    def transaction(self) -> AbstractContextManager[object]: ...

    def publish_step(self, step: Step) -> None:
        """Call after `model.apply_step`."""

    def publish_model(self) -> None:
        """Call after any other change of the model."""


class LocalSession:
    def __init__(self, data: AgentData) -> None:
        self.model = data.model
        self.store = MemoryStore(
            data.model.settings.max_history, data.history, data.unlearned, data.model.learned_count
        )
        self.store.add_pending(data.pending)

    def transaction(self) -> AbstractContextManager[object]:
        return self.store.transaction()

    def publish_step(self, step: Step) -> None:
        pass

    def publish_model(self) -> None:
        pass


class SharedSession:
    """Opens the agent in `store`, or writes `initial` there if it holds none. `name` is for errors."""

    def __init__(
        self, store: SharedStore, name: str, policy: Policy | None, initial: AgentData | None
    ) -> None:
        self.store, self.name, self._policy = store, name, policy
        self._version: int | None = None
        self.is_new = False
        with store.transaction():
            if store.read_journal(None).snapshot is not None:
                self._update_model()
            elif initial is None:
                raise InputError(f"{name} holds no agent yet. Pass policy and arms to create one.", "store")
            else:
                self._write_initial(initial)

    def _write_initial(self, data: AgentData) -> None:
        self.model, self._version, self.is_new = data.model, 0, True
        self.store.add_history([*data.history, *data.unlearned])
        self.store.add_pending(data.pending)
        self.model.learned_count = len(data.history)
        self.publish_model()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.store.transaction(on_rollback=self._invalidate_model):
            self._update_model()
            yield

    def _invalidate_model(self) -> None:
        self._version = None

    def _update_model(self) -> None:
        update = self.store.read_journal(self._version)
        try:
            if update.snapshot is not None:
                data = json.loads(update.snapshot)
                self._policy = serialization.decode_policy(data, self._policy, self.name)
                self.model = serialization.decode_model(data, self._policy)
            for text in update.steps:
                step = serialization.decode_step(json.loads(text))
                self.model.apply_step(step, range(step.count), 0.0)
        except InputError:
            raise
        except serialization.DECODING_ERRORS as error:
            raise InputError(f"{self.name} is damaged: {error!r:.100}.", "store") from None
        self._version = update.version

    def publish_step(self, step: Step) -> None:
        assert self._version is not None, "transaction() sets it"
        self._version += 1
        self.store.append_step(self._version, json.dumps(serialization.encode_step(step)))
        if self.model.state.t % _SNAPSHOT_INTERVAL < step.count:
            self._write_snapshot(self._version)

    def publish_model(self) -> None:
        assert self._version is not None, "transaction() sets it"
        self._version += 1
        self._write_snapshot(self._version)

    def _write_snapshot(self, version: int) -> None:
        self.store.write_snapshot(version, json.dumps(serialization.encode_model(self.model)))
