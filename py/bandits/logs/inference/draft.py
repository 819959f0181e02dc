"""A schema that is being completed, and the rows that it gives so far."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bandits.logs.builder.arrange import arrange_table
from bandits.logs.builder.parsing import parse_rows
from bandits.logs.builder.rows import Rows
from bandits.logs.inference.candidates import find_profile
from bandits.logs.inference.profile import Profile, profile_columns
from bandits.logs.io.column import Column
from bandits.logs.io.table import Table
from bandits.logs.metrics import Metric
from bandits.logs.options import ReadOptions
from bandits.logs.schema import LogSchema

_ARRANGING_FIELDS = {"only", "exclude"}
# `parse_rows` does not depend on these.
_ASSEMBLING_FIELDS = {"user_column", "running_totals", "conversion_window", "skip_bad_rows", "features"}


class Draft:
    def __init__(
        self, source_table: Table, outcomes: Table | None, schema: LogSchema, options: ReadOptions
    ) -> None:
        self._source_table, self._outcomes = source_table, outcomes
        self.schema, self.options = schema, options
        self.table = arrange_table(source_table, schema, outcomes)
        self.stated_metrics: Sequence[Metric] = ()
        """The metrics as the options give them, with the table's spelling of their columns."""
        self.notes: list[str] = []
        self._rows: Rows | None = None

    def update(self, **changes: Any) -> None:
        changes = {name: value for name, value in changes.items() if getattr(self.schema, name) != value}
        self.schema = replace(self.schema, **changes)
        if changes.keys() & _ARRANGING_FIELDS:
            self.table = arrange_table(self._source_table, self.schema, self._outcomes)
        if changes.keys() - _ASSEMBLING_FIELDS:
            self._rows = None
        elif changes and self._rows is not None:
            self._rows = replace(self._rows, schema=self.schema)

    def extend_filter(self, name: str, column: str, values: list[str]) -> None:
        """Add values to the schema's `exclude` or `keep`."""
        current = getattr(self.schema, name)
        self.update(**{name: {**current, column: tuple(dict.fromkeys([*current.get(column, ()), *values]))}})

    @property
    def rows(self) -> Rows:
        if self._rows is None:
            self._rows = parse_rows(self.table, self.schema)
        return self._rows

    def get_column(self, profile: Profile) -> Column:
        """The whole column, of which the profile has a sample."""
        return self.table.find_column(profile.name)

    def get_profile(self, reference: str | int, option: str | None = None) -> Profile:
        return find_profile(self.table, reference, option)

    def list_unused(self, min_distinct_count: int = 2) -> list[Profile]:
        """The columns with no role so far."""
        used = set(self.schema.used_columns) - set(self.schema.features)
        for reference in (
            self.options.time_column,
            self.options.user_column,
            self.options.test_column,
            self.options.propensity_column,
        ):
            if reference is not None and (column := self.table.search_column(reference)):
                used.add(column.name)
        profiles = profile_columns(self.table)
        return [
            profile
            for profile in profiles
            if profile.name not in used and profile.distinct_count >= min_distinct_count
        ]
