"""The user's uploaded files and the reading options chosen for them. They never leave the worker."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bandits.core.errors import InputError
from bandits.figures.workspace import get_workspace
from bandits.logs import (
    File,
    Log,
    LogSchema,
    ReadOptions,
    Source,
    Table,
    interpret,
    load_files,
    merge_options,
)

SCHEMA_SUFFIX = ".toml"


@dataclass(frozen=True)
class UploadSnapshot:
    """The user's choices about one upload, without its content."""

    upload_count: int
    outcomes_index: int | None
    history: list[dict[str, Any]]


@dataclass
class UploadState:
    """Shared by all figures of a worker, so that a file is loaded once."""

    files: list[File] = field(default_factory=list)
    outcomes_index: int | None = None
    """The index in `files` of a table of outcomes to join to the others."""
    history: list[dict[str, Any]] = field(default_factory=list)
    """The complete reading options after each of the user's choices."""
    previous_schema: LogSchema | None = None
    """The schema of the file before this one. It applies only if the user chooses it."""
    upload_count: int = 0
    revision: int = 0
    source: Source | None = None
    log: Log | None = None
    _log_options: ReadOptions | None = None

    @property
    def options(self) -> dict[str, Any]:
        return self.history[-1] if self.history else {}

    def receive_files(self, uploaded: list[File]) -> None:
        """Takes logs, a saved schema, or both. Invalid files raise InputError and change nothing."""
        schema_files = [file for file in uploaded if file[0].lower().endswith(SCHEMA_SUFFIX)]
        log_files = [file for file in uploaded if file not in schema_files]
        if len(schema_files) > 1:
            raise InputError(f"Choose one schema file, not {len(schema_files)}.")
        schemas = [LogSchema.from_toml(content.decode("utf-8-sig", "replace")) for _, content in schema_files]
        if log_files and log_files != self.files:
            next(load_files(log_files), None)
            # Only a schema that was uploaded ahead of any log carries over without a click.
            self.history = [] if self.files else self.history
            if self.log is not None:
                self.previous_schema = self.log.schema
            self.files, self.outcomes_index, self.source = log_files, None, None
            self.upload_count += 1
        if schemas:
            self.history.append({"schema": schemas[0]})
        self._invalidate_log()

    def set_options(self, options: Mapping[str, Any]) -> None:
        ReadOptions(**options)  # raises InputError before the history changes
        self.history.append(dict(options))
        self._invalidate_log()

    def add_answer(self, options: Mapping[str, Any]) -> None:
        self.set_options(merge_options(self.options, options))

    def set_outcomes_index(self, index: int | None) -> None:
        self.outcomes_index, self.source = index, None
        self.clear_options()

    def undo_options(self) -> None:
        self.history = self.history[:-1]
        self._invalidate_log()

    def clear_options(self) -> None:
        self.history = []
        self._invalidate_log()

    def take_snapshot(self) -> UploadSnapshot:
        return UploadSnapshot(self.upload_count, self.outcomes_index, list(self.history))

    def restore_snapshot(self, snapshot: UploadSnapshot) -> None:
        """Does nothing if `snapshot` is of earlier files."""
        if snapshot.upload_count != self.upload_count:
            return
        if snapshot.outcomes_index != self.outcomes_index:
            self.set_outcomes_index(snapshot.outcomes_index)
        self.history = list(snapshot.history)
        self._invalidate_log()

    def read_log(
        self, *, allows_several_tests: bool = False, features: Sequence[str] = ()
    ) -> Generator[float, None, Log]:
        """Yields the fraction read."""
        if not self.files:
            raise InputError("Choose, drop or paste a file. A link holds the settings, but never a log.")
        if self.source is None:
            files = [file for index, file in enumerate(self.files) if index != self.outcomes_index]
            join_files = [] if self.outcomes_index is None else [self.files[self.outcomes_index]]
            self.source = yield from load_files(files, join_files)
        options = ReadOptions(**self.options, by=allows_several_tests or None, features=tuple(features))
        if self.log is None or options != self._log_options:
            self.log = None
            self.log, self._log_options = interpret(self.source, options), options
        return self.log

    def get_table(self) -> Table | None:
        """None until the files are loaded and form one table."""
        if self.source is None:
            return None
        schema = self.log.schema if self.log else None
        try:
            return self.source.get_table(schema.sheet if schema else self.options.get("sheet"))
        except InputError:
            return None

    def _invalidate_log(self) -> None:
        self.log = None
        self.revision += 1


def get_upload_state() -> UploadState:
    return get_workspace().get_shared(UploadState)
