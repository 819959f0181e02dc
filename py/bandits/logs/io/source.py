"""A source of rows: files, the sheets of workbooks or a data frame, and any table of outcomes to join."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from bandits.core.errors import InputError
from bandits.core.files import read_bytes
from bandits.core.scheduler import run_to_completion
from bandits.logs.io import formats
from bandits.logs.io.grid import Grid
from bandits.logs.io.table import Table, stack_tables
from bandits.logs.io.text import Loading, extract_table, read_text_table
from bandits.logs.io.workbook import Workbook
from bandits.logs.labels import quote_list, quote_text

type File = tuple[str, bytes]
"""A file's name and content."""

ALL_SHEETS = "all"


@dataclass(frozen=True, eq=False)
class _Sheets:
    """A workbook whose sheets are read on first use."""

    workbook: Workbook
    grids: dict[str, Grid] = field(default_factory=dict)

    def read_table(self, sheet: str | None) -> Table:
        names = self.workbook.sheet_names
        if sheet == ALL_SHEETS and sheet not in names:
            return self._stack_sheets()
        if sheet is None and len(names) == 1:
            sheet = names[0]
        if sheet is None or sheet not in names:
            problem = (
                "sheet is not set" if sheet is None else f"No sheet with data is called {quote_text(sheet)}"
            )
            raise InputError(f"{problem}. The workbook has {quote_list(names, 12)}.", "sheet")
        return extract_table(self._load_grid(sheet))

    def _stack_sheets(self) -> Table:
        """The columns that all sheets share. A sheet of one column, such as a read-me, is no table."""
        names = self.workbook.sheet_names
        tables = {name: self.read_table(name) for name in names if self._load_grid(name).has_several_columns}
        headers = [{title.casefold() for title in table.header} for table in tables.values()]
        if not headers:
            raise InputError(f"None of the sheets {quote_list(names, 12)} holds a table.", "sheet")
        if len(shared := set.intersection(*headers)) > 1:
            for name, table in tables.items():
                tables[name] = replace(
                    table, columns=[column for column in table.columns if column.name.casefold() in shared]
                )
        return stack_tables(tables, "sheet")

    def _load_grid(self, sheet: str) -> Grid:
        if sheet not in self.grids:
            self.grids[sheet] = run_to_completion(self.workbook.read_sheet(sheet))
        return self.grids[sheet]


@dataclass(frozen=True, eq=False)
class Source:
    parts: dict[str, Table | _Sheets]
    """By the file's name."""
    outcomes: Table | None = None
    _tables: dict[str | None, Table] = field(default_factory=dict, init=False)

    @property
    def sheet_names(self) -> list[str]:
        """The sheets to choose from. Empty if no workbook has several."""
        lists = [part.workbook.sheet_names for part in self.parts.values() if isinstance(part, _Sheets)]
        return list(dict.fromkeys(name for names in lists if len(names) > 1 for name in names))

    @property
    def loaded_row_count(self) -> int:
        return max(map(len, self._tables.values()), default=0)

    def get_table(self, sheet: str | None = None) -> Table:
        if sheet not in self._tables:
            parts = self.parts.items()
            tables = {
                name: part if isinstance(part, Table) else part.read_table(sheet) for name, part in parts
            }
            self._tables[sheet] = (
                stack_tables(tables, "file") if len(tables) > 1 else next(iter(tables.values()))
            )
        return self._tables[sheet]


def load_source(source: object, join: object = None) -> Loading[Source]:
    """From anything that `read_log` takes, except a lazy frame."""
    if join is not None:
        loaded = yield from load_source(source)
        return replace(loaded, outcomes=(yield from load_source(join)).get_table())
    if isinstance(source, Table):
        return Source({"frame": source})
    files = []
    for number, item in enumerate(source if isinstance(source, list | tuple) and source else [source], 1):
        if isinstance(item, str | os.PathLike):
            files.append((os.fspath(item), read_bytes(item, formats.MAX_BYTES)))
        elif isinstance(item, bytes):
            files.append((f"file {number}", item))
        else:
            kinds = "a path, a file's bytes, a list of those, or a data frame"
            raise InputError(f"A log is read from {kinds}, not from {type(item).__name__}.")
    return (yield from load_files(files))


def load_files(files: Sequence[File], join_files: Sequence[File] = ()) -> Loading[Source]:
    formats.validate_byte_count(sum(len(data) for _, data in (*files, *join_files)))
    # A file for each arm names the arm, so a name is as short as stays distinct.
    stems = [PurePath(name).name.removesuffix(".gz").rsplit(".", 1)[0] for name, _ in files]
    parts: dict[str, Table | _Sheets] = {}
    for index, (name, data) in enumerate(files):
        if original := next((other for other, content in files[:index] if content == data), None):
            raise InputError(
                f"{quote_text(name)} is a copy of {quote_text(original)}, so its rows would count twice."
            )
        key = stems[index] if stems.count(stems[index]) == 1 else name
        try:
            parts[f"{key} ({index + 1})" if key in parts else key] = yield from _load_bytes(data)
        except InputError as error:
            if len(files) > 1:
                error.args = (f"{quote_text(name)}: {error}",)
            raise
    return Source(parts, (yield from load_files(join_files)).get_table() if join_files else None)


def _load_bytes(data: bytes) -> Loading[Table | _Sheets]:
    if data.startswith(formats.GZIP_SIGNATURE):
        data = formats.decompress(data)
    if not data.startswith(formats.ZIP_SIGNATURE):
        return (yield from read_text_table(formats.decode_text(data)))
    workbook = Workbook(data)
    if len(names := workbook.sheet_names) > 1:
        return _Sheets(workbook)
    return _Sheets(workbook, {names[0]: (yield from workbook.read_sheet(names[0]))})
