"""The columns that could play each role, given their content and the options."""

from collections.abc import Sequence
from functools import cached_property

from bandits.core.errors import InputError
from bandits.logs.inference.grid import Grid, find_grid
from bandits.logs.inference.profile import Profile, find_measures, profile_columns
from bandits.logs.io.encoding import combine_codes, count_distinct
from bandits.logs.io.table import NONE, Table
from bandits.logs.labels import quote_text
from bandits.logs.log import MAX_ARMS
from bandits.logs.metrics import Metric
from bandits.logs.names import Hint
from bandits.logs.options import ROLES, ROW_ORDER, ReadOptions

MAX_CANDIDATES = 20
_CONTROL_LABELS = ("control", "original")


def find_profile(table: Table, reference: str | int, option: str | None = None) -> Profile:
    return profile_columns(table)[table.columns.index(table.find_column(reference, option))]


def find_explicit_roles(table: Table, options: ReadOptions) -> dict[str, Profile | None]:
    """The column of each role that the options name, or None for a role that they turn off."""
    roles: dict[str, Profile | None] = {}
    for role in (*ROLES, "mean", "sd", "squares"):
        if (reference := getattr(options, f"{role}_column")) in (None, ""):
            continue
        is_off = (reference == NONE and role != "reward") or (reference == ROW_ORDER and role == "time")
        roles[role] = None if is_off else find_profile(table, reference, f"{role}_column")
    taken = [profile for profile in roles.values() if profile]
    if repeated := next((profile for profile in taken if taken.count(profile) > 1), None):
        raise InputError(f"Column {repeated} cannot play two roles.")
    return roles


class Candidates:
    def __init__(self, table: Table, options: ReadOptions, metrics: Sequence[Metric]) -> None:
        """`metrics` are those that the options name, with the table's spelling of their columns."""
        self.table, self.options = table, options
        self.profiles = profile_columns(table)
        self.explicit_roles = find_explicit_roles(table, options)
        features = [find_profile(table, name, "features") for name in options.features]
        reserved = [
            *self.explicit_roles.values(),
            *(find_profile(table, name) for metric in metrics for name in metric.columns),
            # If the arm or the outcome is listed by mistake, no other column may take its role.
            *(profile for profile in features if not profile.has_hint(Hint.ARM, Hint.REWARD)),
        ]
        self.free = [profile for profile in self.profiles if profile.filled_count and profile not in reserved]
        self.measures = [profile for profile in find_measures(table) if profile in self.free]
        self._grids: dict[tuple[object, ...], Grid] = {}

    def find_grid(self, arm: Profile, *measures: Profile, by_outcome: bool = False) -> Grid:
        key = (arm, *measures, by_outcome)
        if key not in self._grids:
            self._grids[key] = find_grid(self.profiles, arm, measures, by_outcome=by_outcome)
        return self._grids[key]

    @cached_property
    def has_visitors(self) -> bool:
        if "user" in self.explicit_roles:
            return self.explicit_roles["user"] is not None
        return any(profile.has_hint(Hint.USER) for profile in self.free)

    @cached_property
    def disguised_counts(self) -> list[Profile]:
        """A pivot table's count keeps the name of the ids, and a count such as 12.4K is no number."""

        def may_count_visitors(profile: Profile) -> bool:
            if profile.has_hint(Hint.USER):
                return profile.is_large_count and not profile.is_counter
            return profile.has_hint(Hint.SIZE) and all(value[:1].isdigit() for value in profile.probe)

        return [
            profile for profile in self.free if profile not in self.measures and may_count_visitors(profile)
        ]

    @cached_property
    def _outcome_labels(self) -> list[Profile]:
        """Columns of values such as "Click" and "No-click"."""
        return [
            profile
            for profile in self.free
            if profile.distinct_count == 2
            and profile.is_label
            and profile.has_value_hint(Hint.REWARD)
            and profile.has_value_hint(Hint.FAILURE)
        ]

    @cached_property
    def arms(self) -> list[Profile]:
        if arm := self.explicit_roles.get("arm"):
            return [arm]
        possible = [
            profile for profile in self.free if profile not in self._outcome_labels and not profile.is_time
        ]
        varied = [
            profile for profile in possible if profile.distinct_count > 1 and not profile.has_hint(Hint.USER)
        ]
        varied = [
            profile
            for profile in varied
            if not (profile.is_numeric and profile.has_hint(Hint.SIZE, Hint.REWARD))
        ]
        named = [profile for profile in possible if profile.has_hint(Hint.ARM)]
        labels = [
            profile
            for profile in varied
            if self._may_name_arms(profile) and not (named and profile.is_numeric)
        ]
        matches = [profile for profile in named if profile in varied] or labels
        with_control = [
            profile
            for profile in varied
            if profile.distinct_count <= 20 and profile.has_label(*_CONTROL_LABELS)
        ]
        if agreed := [profile for profile in matches if profile in with_control]:
            return agreed
        # A column that holds "control" rivals a named one, unless it only repeats it.
        rivals = [
            rival
            for rival in with_control
            if all(
                count_distinct(combine_codes(rival.codes, arm.codes)) > count_distinct(rival.codes)
                for arm in matches
            )
        ]
        constant = [
            profile for profile in self.free if profile.distinct_count == 1 and not profile.is_numeric
        ]
        return ([*rivals, *matches] or [*named, *constant][:1] or varied)[:MAX_CANDIDATES]

    def _may_name_arms(self, profile: Profile) -> bool:
        if profile.is_numeric:
            max_count = max(10, profile.filled_count / 10) if profile.is_whole else 10
            is_index = self.table.has_header and not profile.column.title
            return profile.distinct_count <= max_count and not is_index
        return profile.has_repeats or profile.distinct_count <= MAX_ARMS

    @cached_property
    def outcomes(self) -> list[Profile]:
        if reward := self.explicit_roles.get("reward"):
            return [reward]
        if (success := self.options.success) is not None:
            holders = [
                profile
                for profile in self.free
                if (profile.distinct_count <= 50 or profile.has_hint(Hint.REWARD))
                and profile.has_label(success)
            ]
            if not holders:
                raise InputError(f"No column holds the value {quote_text(success)}.", "success")
            return [profile for profile in holders if profile.has_hint(Hint.REWARD)] or holders
        named = [
            profile
            for profile in self.free
            if profile.has_hint(Hint.REWARD) and (profile.is_sparse or not profile.is_time)
        ]
        if named or self._outcome_labels:
            return [profile for profile in named if profile.is_numeric] or named or self._outcome_labels
        empty = [
            profile for profile in self.profiles if not profile.filled_count and profile.has_hint(Hint.REWARD)
        ]
        others = [profile for profile in self.free if not profile.has_hint(Hint.USER)]
        return (empty or self._list_unnamed_outcomes() or others)[:MAX_CANDIDATES]

    def _list_unnamed_outcomes(self) -> list[Profile]:
        numbers = [
            profile for profile in self.measures if not profile.has_hint(Hint.IMPRESSIONS, Hint.PROPENSITY)
        ]
        # The time of a click is blank without one. Beside a column that says the same, it adds nothing.
        click_times = [
            profile
            for profile in self.free
            if profile.is_sparse
            and profile.is_time
            and not any((profile.column.is_null == ~(number.numbers > 0)).all() for number in numbers)
        ]
        words = [
            profile
            for profile in self.free
            if profile.is_label and profile.has_repeats and profile.distinct_count <= 10
        ]
        words = [
            profile
            for profile in words
            if not profile.has_label("control") and not profile.has_hint(Hint.SEGMENT)
        ]
        words = [profile for profile in words if profile.name != self.table.part_column_name]
        if click_times or any(
            profile.is_binary and not profile.has_hint(Hint.SEGMENT, Hint.ARM) for profile in numbers
        ):
            words = [profile for profile in words if profile.has_value_hint(Hint.REWARD)]
        return [*numbers, *click_times, *words]

    @cached_property
    def pairs(self) -> list[tuple[Profile, Profile]]:
        """Each arm and outcome that could go together."""
        if pairs := [(arm, outcome) for arm in self.arms for outcome in self.outcomes if arm is not outcome]:
            return pairs
        others = [
            profile
            for profile in self.free
            if not (profile.is_time or profile.has_hint(Hint.USER, Hint.SIZE, Hint.REWARD))
        ]
        return [
            (arm, outcome)
            for outcome in self.outcomes
            for arm in others[:MAX_CANDIDATES]
            if arm is not outcome
        ]
