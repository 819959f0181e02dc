"""A store in an SQLite file, which any number of processes on one machine can share."""

import json
import os
import sqlite3
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from bandits.agent.records import ChoiceRecord
from bandits.agent.stores.base import JournalUpdate
from bandits.core.errors import InputError
from bandits.core.files import FilePath, validate_writable

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"BNDT")
_TIMEOUT_SECONDS = 60
_RETRY_SECONDS = 0.002
_PAGE_ROW_COUNT = 2_000
_RETAINED_STEP_COUNT = 256  # before a snapshot, so that an active process never has to load it
# The arm columns have no type, so that SQLite keeps text and integers apart.
_COLUMNS = "round, arm, note, id, time, propensity, posterior, arm_index, context"
_COLUMN_TYPES = (
    "arm NOT NULL, note TEXT NOT NULL, id INTEGER NOT NULL, time REAL NOT NULL, propensity REAL, "
    "posterior BLOB, arm_index INTEGER NOT NULL, context TEXT"
)
_SCHEMA = (
    f"CREATE TABLE pending (round INTEGER PRIMARY KEY, {_COLUMN_TYPES}, UNIQUE (id))",
    f"CREATE TABLE history (sequence INTEGER PRIMARY KEY, round INTEGER NOT NULL, {_COLUMN_TYPES}, "
    "reward REAL NOT NULL)",
    "CREATE TABLE steps (version INTEGER PRIMARY KEY, body TEXT)",
    "CREATE TABLE snapshots (version INTEGER PRIMARY KEY, body TEXT NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_open_stores: weakref.WeakSet[SqliteStore] = weakref.WeakSet()
_forking_stores: list[SqliteStore] = []
_registry_lock = Lock()


class SqliteStore:
    """Implements `SharedStore`. It connects on first use, and again after `close` or a fork."""

    def __init__(self, path: FilePath) -> None:
        self._connection: sqlite3.Connection | None = None
        self._lock = Lock()
        validate_writable(path)
        self.path = Path(path).expanduser().resolve()
        self._open_mode = "rwc"
        with _registry_lock:
            _open_stores.add(self)

    @contextmanager
    def transaction(self, on_rollback: Callable[[], None] | None = None) -> Iterator[None]:
        with self._lock:
            try:
                connection = self._connection or self._connect()
                _execute_with_retry(connection, "BEGIN IMMEDIATE")
                with connection:  # commits, or rolls back on an exception
                    yield
            except BaseException as error:
                if on_rollback is not None:
                    on_rollback()
                if (
                    isinstance(error, sqlite3.OperationalError)
                    and error.sqlite_errorcode != sqlite3.SQLITE_ERROR
                ):
                    raise OSError(f"Cannot use the store {self.path}: {error}.") from error
                if isinstance(error, sqlite3.DatabaseError):
                    raise InputError(
                        f"{self.path} is damaged, or is no agent store: {error}.", "store"
                    ) from None
                raise

    def _connect(self) -> sqlite3.Connection:
        uri = f"{self.path.as_uri()}?mode={self._open_mode}"
        connection = sqlite3.connect(uri, timeout=0, isolation_level=None, check_same_thread=False, uri=True)
        try:
            _execute_with_retry(connection, "BEGIN IMMEDIATE")
            self._prepare_schema(connection)
            _execute_with_retry(connection, "COMMIT")
            _execute_with_retry(connection, "PRAGMA journal_mode = WAL")
            # In WAL mode, a commit then survives the death of the process, and needs no fsync.
            _execute_with_retry(connection, "PRAGMA synchronous = NORMAL")
        except BaseException:
            connection.close()
            raise
        self._connection, self._open_mode = connection, "rw"
        return connection

    def _prepare_schema(self, connection: sqlite3.Connection) -> None:
        (application_id,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if not application_id and not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _SCHEMA:
                connection.execute(statement)
        elif application_id != _APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database, and no agent store.", "store")
        elif version != FORMAT_VERSION:
            raise InputError(
                f"{self.path} has store format version {version}; this release reads {FORMAT_VERSION}.",
                "store",
            )

    def _execute(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        assert self._connection is not None, "transaction() connects"
        return self._connection.execute(statement, parameters)

    def add_pending(self, records: Sequence[ChoiceRecord]) -> None:
        for record in records:
            self._execute("INSERT INTO pending VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *_encode_record(record))

    def add_history(self, records: Sequence[ChoiceRecord]) -> None:
        statement = "INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        for record in records:
            self._execute(statement, *_encode_record(record), record.reward)

    def commit_reward(self, choice_id: int, reward: float, min_time: float | None) -> bool:
        with self.transaction():
            return self._move_to_history(reward, "id = ? AND coalesce(time >= ?, TRUE)", choice_id, min_time)

    def expire_pending(self, min_time: float) -> None:
        # Scans from the oldest round, and so stops at once if nothing has expired.
        first_open = self._execute(
            "SELECT round FROM pending WHERE time >= ? ORDER BY round LIMIT 1", min_time
        )
        self._move_to_history(0.0, "round < ?", *(first_open.fetchone() or [2**63 - 1]))

    def limit_pending(self, max_count: int, reward: float | None) -> None:
        (span,) = self._execute(
            "SELECT (SELECT max(round) FROM pending) - (SELECT min(round) FROM pending)"
        ).fetchone()
        if span is None or span < max_count:
            return
        condition = "round <= (SELECT round FROM pending ORDER BY round DESC LIMIT 1 OFFSET ?)"
        if reward is None:
            self._execute(f"DELETE FROM pending WHERE {condition}", max_count)
        else:
            self._move_to_history(reward, condition, max_count)

    def _move_to_history(self, reward: float, condition: str, *parameters: object) -> bool:
        statement = f"INSERT INTO history SELECT NULL, {_COLUMNS}, ? FROM pending WHERE {condition}"
        if not self._execute(statement, reward, *parameters).rowcount:
            return False
        self._execute(f"DELETE FROM pending WHERE {condition}", *parameters)
        return True

    def read_pending(self, rounds: range) -> list[ChoiceRecord]:
        statement = f"SELECT {_COLUMNS}, NULL FROM pending WHERE round >= ? AND round < ? ORDER BY round"
        return list(map(_decode_record, self._execute(statement, rounds.start, rounds.stop)))

    def read_unlearned(self, learned_count: int) -> list[ChoiceRecord]:
        statement = f"SELECT {_COLUMNS}, reward FROM history WHERE sequence > ? ORDER BY sequence"
        return list(map(_decode_record, self._execute(statement, learned_count)))

    def read_history(self, learned_count: int) -> list[ChoiceRecord]:
        statement = f"SELECT {_COLUMNS}, reward FROM history WHERE sequence > ? AND sequence <= ?"
        records: list[ChoiceRecord] = []
        for start in range(0, learned_count, _PAGE_ROW_COUNT):
            with self.transaction():
                rows = self._execute(statement, start, min(start + _PAGE_ROW_COUNT, learned_count)).fetchall()
            records += map(_decode_record, rows)
        return records

    def read_journal(self, version: int | None) -> JournalUpdate:
        if version is not None:
            rows = self._execute("SELECT * FROM steps WHERE version > ? ORDER BY version", version).fetchall()
            steps = [body for _, body in rows]
            if not rows or (rows[0][0] == version + 1 and None not in steps):
                return JournalUpdate(None, steps, version + len(steps))
        version, snapshot = self._execute("SELECT * FROM snapshots").fetchone() or (0, None)
        rows = self._execute("SELECT body FROM steps WHERE version > ? ORDER BY version", version).fetchall()
        return JournalUpdate(snapshot, [body for (body,) in rows], version + len(rows))

    def append_step(self, version: int, step: str) -> None:
        self._execute("INSERT INTO steps VALUES (?, ?)", version, step)

    def write_snapshot(self, version: int, snapshot: str) -> None:
        self._execute("INSERT OR IGNORE INTO steps VALUES (?, NULL)", version)
        self._execute("DELETE FROM steps WHERE version <= ?", version - _RETAINED_STEP_COUNT)
        self._execute("DELETE FROM snapshots")
        self._execute("INSERT INTO snapshots VALUES (?, ?)", version, snapshot)

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def __del__(self) -> None:
        self._disconnect()


def _execute_with_retry(connection: sqlite3.Connection, statement: str) -> None:
    """SQLite's own busy handler backs off to 100 ms, which starves the process that has waited longest."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while True:
        try:
            connection.execute(statement)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_SECONDS)
        else:
            return


def _encode_record(record: ChoiceRecord) -> tuple[object, ...]:
    return (
        record.round,
        record.arm,
        json.dumps(record.note),
        record.id,
        record.time,
        record.propensity,
        record.posterior,
        record.arm_index,
        None if record.context is None else json.dumps(record.context),
    )


def _decode_record(row: tuple[Any, ...]) -> ChoiceRecord:
    round, arm, note, id, choice_time, propensity, posterior, arm_index, context, reward = row
    context = None if context is None else json.loads(context)
    return ChoiceRecord(
        arm, id, round, json.loads(note), choice_time, propensity, posterior, arm_index, context, reward
    )


def _disconnect_before_fork() -> None:
    """A connection that crosses a fork can corrupt the database, even if the child only closes it."""
    _registry_lock.acquire()
    _forking_stores.extend(_open_stores)
    for store in _forking_stores:
        store._lock.acquire()
        store._disconnect()


def _unlock_after_fork() -> None:
    while _forking_stores:
        _forking_stores.pop()._lock.release()
    _registry_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_disconnect_before_fork, after_in_parent=_unlock_after_fork, after_in_child=_unlock_after_fork
    )
