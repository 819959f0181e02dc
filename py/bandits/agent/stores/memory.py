"""The store of an agent that lives in one process."""

from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import fields
from itertools import dropwhile, starmap, takewhile
from operator import attrgetter
from threading import Lock

from bandits.agent.records import ChoiceRecord, resolve_probabilities

# The history holds plain tuples, which the garbage collector does not have to scan.
_pack_record = attrgetter(*(field.name for field in fields(ChoiceRecord)))


class MemoryStore:
    """Implements `Store`. It keeps the last `max_history` rewarded choices."""

    def __init__(
        self,
        max_history: int,
        history: Sequence[ChoiceRecord] = (),
        unlearned: Sequence[ChoiceRecord] = (),
        learned_count: int = 0,
    ) -> None:
        self._lock = Lock()
        self._pending: OrderedDict[int, ChoiceRecord] = OrderedDict()
        self._history = deque(map(_pack_record, history), max_history)
        self._unlearned = list(unlearned)
        self._learned_count = learned_count

    def transaction(self) -> Lock:
        return self._lock

    def add_pending(self, records: Sequence[ChoiceRecord]) -> None:
        pending = self._pending
        for record in records:
            pending[record.id] = record

    def commit_reward(self, choice_id: int, reward: float, min_time: float | None) -> bool:
        with self._lock:
            if min_time is not None:
                self.expire_pending(min_time)
            record = self._pending.pop(choice_id, None)
            if record is None:
                return False
            record.reward = reward
            self._unlearned.append(record)
        return True

    def expire_pending(self, min_time: float) -> None:
        while self._pending and next(iter(self._pending.values())).time < min_time:
            self._remove_oldest(0.0)

    def limit_pending(self, max_count: int, reward: float | None) -> None:
        while len(self._pending) > max_count:
            self._remove_oldest(reward)

    def _remove_oldest(self, reward: float | None) -> None:
        _, record = self._pending.popitem(last=False)
        if reward is not None:
            record.reward = reward
            self._unlearned.append(record)

    def read_pending(self, rounds: range) -> list[ChoiceRecord]:
        newest_first = dropwhile(lambda record: record.round >= rounds.stop, reversed(self._pending.values()))
        return list(takewhile(lambda record: record.round >= rounds.start, newest_first))[::-1]

    def read_unlearned(self, learned_count: int) -> list[ChoiceRecord]:
        if newly_learned_count := learned_count - self._learned_count:
            self._history.extend(map(_pack_record, self._unlearned[:newly_learned_count]))
            del self._unlearned[:newly_learned_count]
            self._learned_count = learned_count
        return self._unlearned.copy()

    def read_history(self, learned_count: int) -> list[ChoiceRecord]:
        with self._lock:
            rows, start_count = list(self._history), self._learned_count
        records = list(starmap(ChoiceRecord, rows))
        resolve_probabilities(records)
        with self._lock:
            if self._learned_count == start_count:  # so that the next call need not compute them again
                self._history = deque(map(_pack_record, records), self._history.maxlen)
        return records[: max(0, len(records) - (start_count - learned_count))]

    def close(self) -> None:
        pass
