"""Detectors for tables whose rows must be rearranged: transposed, wide, or with a row for each metric."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bandits.core.errors import InputError
from bandits.logs.builder import arrange
from bandits.logs.builder.totals import MIN_GROUP_SIZE
from bandits.logs.inference.ambiguity import Ambiguity, Choice
from bandits.logs.inference.candidates import Candidates
from bandits.logs.inference.profile import Profile, find_measures, profile_columns
from bandits.logs.io.encoding import combine_codes, count_distinct
from bandits.logs.io.table import NONE, Table
from bandits.logs.labels import normalise_label, quote_list, quote_text
from bandits.logs.names import (
    Hint,
    count_header_hints,
    has_hint,
    is_control_name,
    is_gain_name,
    simplify_name,
)
from bandits.logs.options import ColumnReference, ReadOptions
from bandits.logs.schema import Shape

WIDE_CHOICE = Choice("each column is an arm", {"arm_column": NONE})
OUTCOME_TITLE = "outcome"
_WORD_BOUNDARY = re.compile(r"[\s_:./|()\[\]–-]+|(?<=[a-z])(?=[A-Z])")
_MAX_TITLES = 20
_MIN_FILLED_SHARE = 0.7  # An export may omit the metrics that are 0.


@dataclass(frozen=True, eq=False)
class Arrangement:
    """A table in long form, and how it was made."""

    table: Table
    options: ReadOptions
    """The user's options, restated for the new columns."""
    shape: Shape = Shape.LONG
    arm_groups: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    metric_name_column: str | None = None
    metric_value_column: str | None = None


def detect_shape(table: Table, options: ReadOptions) -> Arrangement:
    for detect in (_detect_transposed, _detect_arm_groups, _detect_metric_rows, _detect_column_per_arm):
        if arrangement := detect(table, options):
            return arrangement
    return Arrangement(table, options)


def _detect_transposed(table: Table, options: ReadOptions) -> Arrangement | None:
    profiles = profile_columns(table)
    labels = [profile for profile in profiles if profile.is_label and profile.filled_count]
    names = max(labels, key=lambda profile: profile.has_value_hint(Hint.SIZE), default=profiles[0])
    is_transposed = (
        _is_transposed(table, names, options) if options.transposed is None else options.transposed
    )
    if not is_transposed:
        return None
    restated = replace(options, arm_column=1) if options.arm_column in (None, NONE) else options
    return Arrangement(arrange.transpose_table(table, names.name), restated, Shape.TRANSPOSED, {}, names.name)


def _is_transposed(table: Table, names: Profile, options: ReadOptions) -> bool:
    if (
        not (2 <= len(table) < _MAX_TITLES and len(table.columns) > 2 and table.has_header)
        or table.part_column
    ):
        return False
    others = [profile for profile in profile_columns(table) if profile is not names]
    labels, titles = names.column.get_head(len(table)), [profile.column.title for profile in others]
    if len(set(labels)) < len(labels):  # a row for each metric and arm
        return False
    if count_header_hints(labels) > max(1, count_header_hints(table.header)):
        return True
    others = [profile for profile in others if profile.filled_count]
    if len(others) < 2 or not any(profile.is_numeric for profile in others):
        return False
    if any(has_hint(title, Hint.SIZE, Hint.REWARD) for title in titles):
        return False
    has_failure_row = len(labels) <= 3 and any(has_hint(label, Hint.FAILURE) for label in labels)
    if has_failure_row and any(has_hint(label, Hint.REWARD) for label in (names.name, *labels)):
        return all(profile.is_whole for profile in others) and any(profile.maximum > 1 for profile in others)
    if any((has_hint(label, Hint.SIZE) and len(label) > 1) or label == "n" for label in labels):
        return True
    # Whatever the names, one row may count the visitors in every column.
    if len(others := [profile for profile in others if profile.is_numeric]) < 2:
        return False
    count_rows = {int(profile.numbers.argmax()) for profile in others}
    is_stated = options.arm_column or (options.reward_column and table.search_column(options.reward_column))
    if len(count_rows) > 1 or is_stated or not names.is_label or names.has_hint(Hint.ARM):
        return False
    names_arms = any(len(label) == 1 or has_hint(label, Hint.CONTROL) for label in labels)
    if names_arms or any(profile.maximum < MIN_GROUP_SIZE for profile in others):
        return False
    choices = [
        Choice("the rows are the arms", {"transposed": False}),
        Choice("the columns are the arms", {"transposed": True}),
    ]
    is_likely = any(map(is_gain_name, labels)) or any(
        len(title) == 1 or is_control_name(title) for title in titles
    )
    raise Ambiguity(
        f"Are the arms the columns {quote_list(titles)}, or the rows {quote_list(labels)}?",
        choices[::-1] if is_likely else choices,
    )


@dataclass(frozen=True)
class _ArmGroups:
    arms: Mapping[str, Mapping[str, Profile]]
    """Each arm's column for each title."""
    titles: list[str]

    @property
    def profiles(self) -> set[Profile]:
        return {profile for group in self.arms.values() for profile in group.values()}

    @cached_property
    def count_titles(self) -> list[str]:
        """The titles of the columns that could count every arm's visitors."""

        def could_count(title: str, group: Mapping[str, Profile]) -> bool:
            count = group[title]
            return count.is_large_count and any(
                profile.is_at_most(count) for profile in group.values() if profile is not count
            )

        return [
            title for title in self.titles if all(could_count(title, group) for group in self.arms.values())
        ]

    def stack(self, table: Table, options: ReadOptions) -> Arrangement:
        groups = {
            arm: {title: profile.name for title, profile in group.items()} for arm, group in self.arms.items()
        }
        return Arrangement(
            arrange.stack_arm_groups(table, groups), replace(options, arm_column=1), Shape.WIDE, groups
        )


def _list_arm_groups(profiles: Sequence[Profile]) -> Iterator[_ArmGroups]:
    """Names such as "A visitors, A orders, B visitors, B orders", cut with the arm first, and then last."""
    for direction in (1, -1):
        by_title: dict[str, dict[str, Profile]] = defaultdict(dict)
        spellings: dict[str, str] = {}
        for profile in profiles:
            name = profile.column.title[:200]
            for cut in _WORD_BOUNDARY.finditer(name):
                parts = (name[: cut.start()], name[cut.end() :].rstrip(")]"))[::direction]
                if all(parts):
                    arm, title = (spellings.setdefault(part.casefold(), part) for part in parts)
                    by_title[title][arm] = profile
        widest = sorted(by_title, key=lambda title: -len(by_title[title]))[:_MAX_TITLES]
        for arms in (by_title[title].keys() for title in widest):
            titles = [title for title in widest if by_title[title].keys() >= arms]
            if len(arms) > 1 and len(titles) > 1:
                yield _ArmGroups(
                    {arm: {title: by_title[title][arm] for title in titles} for arm in arms}, titles
                )
                break


def _detect_arm_groups(table: Table, options: ReadOptions) -> Arrangement | None:
    """Several columns of totals for each arm."""
    is_stated = options.arm_column == NONE
    if options.arm_column and not is_stated:
        return None
    picked = {
        simplify_name(str(column_name))
        for column_name in (options.reward_column, options.impressions_column)
        if column_name
    }
    numbers = [profile for profile in profile_columns(table) if profile.is_numeric]
    groupings = [
        grouping
        for grouping in _list_arm_groups(numbers)
        if picked <= set(map(simplify_name, grouping.titles))
    ]
    groupings = [grouping for grouping in groupings if grouping.count_titles]
    named = [
        grouping
        for grouping in groupings
        if picked or any(has_hint(title, Hint.SIZE) for title in grouping.count_titles)
    ]
    if not groupings or (is_stated and not named):
        return None
    grouped = set.intersection(*(grouping.profiles for grouping in named or groupings))
    # Any of these could name the arm, or belong to an arm whose columns are spelt another way.
    others = [
        profile
        for profile in profile_columns(table)
        if profile not in grouped
        and profile.name != table.part_column_name
        and (profile.is_numeric or profile.distinct_count > 1)
        and not (profile.is_time or profile.has_hint(Hint.TIME))
    ]
    if len(named) == 1 and (is_stated or not others):
        return named[0].stack(table, options)
    if not is_stated and any(profile.has_hint(Hint.ARM, Hint.REWARD, Hint.USER) for profile in others):
        return None
    choices = [
        Choice(
            f"{quote_text(title)} counts the visitors of {quote_list(list(grouping.arms))}",
            {"arm_column": NONE, "impressions_column": title},
        )
        for grouping in named or groupings
        for title in grouping.count_titles
    ]
    labels = [
        profile
        for profile in others
        if profile.distinct_count > 1 and (profile.distinct_count <= 10 or not profile.is_numeric)
    ]
    choices += [Choice(f"{profile} is the arm", {"arm_column": profile.reference}) for profile in labels]
    examples = quote_list([profile.name for profile in numbers if profile in grouped], 4)
    raise Ambiguity(
        f"Does each arm have its own columns of totals, as in {examples}?",
        choices if named else [*choices, WIDE_CHOICE],
    )


def _detect_metric_rows(table: Table, options: ReadOptions) -> Arrangement | None:
    """Rows such as "A, visitors, 3000" and "A, orders, 90"."""
    measures = find_measures(table)
    if len(measures) != 1 or not measures[0].maximum >= MIN_GROUP_SIZE:
        return None
    values, profiles = measures[0], profile_columns(table)
    if options.impressions_column == NONE or _refers_to(table, options.impressions_column, values):
        return None
    is_reward_open = options.reward_column is None or table.search_column(options.reward_column) is None
    for names in (
        profile
        for profile in profiles
        if profile.is_label and 1 < profile.distinct_count < arrange.MAX_METRIC_NAMES
    ):
        success = options.success
        is_picked = success is not None and _refers_to(table, options.reward_column or names.name, names)
        if any(profile.has_hint(Hint.USER) for profile in profiles if profile not in (names, values)):
            continue
        if not (
            names.has_label(str(success)) if is_picked else is_reward_open and names.has_value_hint(Hint.SIZE)
        ):
            continue
        if not _has_each_metric_once(table, names, values):
            continue
        if is_picked:
            if not _is_counted_in_another_row(names, values, options):
                continue
            options = replace(options, reward_column=success, success=None)
        spread = arrange.spread_metric_rows(table, names.name, values.name)
        return Arrangement(spread, options, Shape.METRIC_ROWS, {}, names.name, values.name)
    return None


def _refers_to(table: Table, reference: ColumnReference, profile: Profile) -> bool:
    column = None if reference is None else table.search_column(reference)
    return column is not None and column.name == profile.name


def _has_each_metric_once(table: Table, names: Profile, values: Profile) -> bool:
    table = table.leave_out(table.find_column(names.name).is_null, "")
    name_column = table.find_column(names.name)
    groups = arrange.group_metric_rows(table, name_column, table.find_column(values.name))
    group_count = count_distinct(groups)
    is_filled = len(table) >= _MIN_FILLED_SHARE * group_count * len(name_column.values)
    return (
        group_count > 1
        and is_filled
        and count_distinct(combine_codes(groups, name_column.codes)) == len(table)
    )


def _is_counted_in_another_row(names: Profile, values: Profile, options: ReadOptions) -> bool:
    """Beside a success, another row may count all the visitors, or only the rest."""
    success = str(options.success)
    others = [
        name
        for name in names.column.get_values_in_file_order()
        if normalise_label(name) != normalise_label(success)
    ]
    if options.impressions_column or any(has_hint(name, Hint.SIZE) for name in others):
        return True
    if all(has_hint(name, Hint.FAILURE) for name in others):
        return False
    choices = [
        Choice(f"{quote_text(name)} counts all visitors", {"impressions_column": name}) for name in others
    ]
    raise Ambiguity(
        f"Are the visitors of {quote_text(success)} also counted in another row of {names.describe()}?",
        [*choices, Choice("each visitor is counted in one row", {"impressions_column": values.reference})],
    )


def _detect_column_per_arm(table: Table, options: ReadOptions) -> Arrangement | None:
    """Headers such as "Ad 1, Ad 2" or "control, treatment", over nothing but outcomes."""
    if options.arm_column not in (None, NONE) or (options.arm_column is None and options.reward_column):
        return None
    candidates = Candidates(table, replace(options, reward_column=None, features=()), ())
    if options.arm_column is None:
        titles = [simplify_name(profile.column.title) for profile in candidates.measures]
        endings = "".join(title[-1:] for title in titles)
        is_series = len({title[:-1] for title in titles}) == 1 and endings in "0123456789 abcdefgh"
        is_series |= len({title.rstrip("0123456789") for title in titles}) == 1
        if not (is_series or any(has_hint(title, Hint.CONTROL) for title in titles)):
            return None
        if not may_have_column_per_arm(candidates):
            return None
        if len(table) < _MAX_TITLES and not all(profile.is_binary for profile in candidates.measures):
            text = f"Does each of the {len(table)} rows hold one visitor's outcome for each arm, or totals?"
            raise Ambiguity(text, [Choice("the rows are totals", {"transposed": True}), WIDE_CHOICE])
    if len(candidates.measures) < 2:
        raise InputError(
            "With a column for each arm, the table needs two or more columns of numbers.", "arm_column"
        )
    groups = _ArmGroups(
        {profile.name: {OUTCOME_TITLE: profile} for profile in candidates.measures}, [OUTCOME_TITLE]
    )
    return groups.stack(table, replace(options, reward_column=2, impressions_column=NONE, user_column=NONE))


def may_have_column_per_arm(candidates: Candidates) -> bool:
    measures = candidates.measures
    if (
        not candidates.table.has_header
        or len(measures) < 2
        or candidates.explicit_roles.keys() & {"reward", "mean"}
    ):
        return False
    if any(profile.has_hint(Hint.REWARD) for profile in measures):
        return False
    labels = (
        profile
        for profile in candidates.free
        if profile.is_label and profile.name != candidates.table.part_column_name
    )
    if any(profile.has_repeats and profile.distinct_count > 1 for profile in labels):
        return False
    first = measures[:9]
    return not any(
        (one.numbers > 2 * other.maximum).all() for one in first for other in first if one is not other
    )
