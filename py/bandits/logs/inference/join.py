"""The columns of two tables, assignments and outcomes, that are joined on the visitor."""

from dataclasses import replace

import numpy as np

from bandits.core.errors import InputError
from bandits.logs.builder.arrange import join_outcomes
from bandits.logs.inference.ambiguity import Ambiguity, Choice
from bandits.logs.inference.profile import Profile, find_measures, profile_columns
from bandits.logs.io.table import NONE, Table
from bandits.logs.labels import quote_list
from bandits.logs.names import Hint, simplify_name
from bandits.logs.options import ReadOptions

_MIN_MATCHED_SHARE = 0.3
_MAX_PROBED_IDS = 1_000


def infer_join(assignments: Table, outcomes: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """The joined table, and the options with the keys and the outcome named."""
    users, keys = _choose_keys(assignments, outcomes, options)
    joined = join_outcomes(assignments, outcomes, users.name, keys.name)
    options = replace(options, user_column=users.name, join_column=keys.name, impressions_column=NONE)
    if options.reward_column or options.metrics:
        return joined, options
    # The joined table's columns may have been renamed, to tell them from those of the assignments.
    others = [profile for profile in profile_columns(outcomes) if profile is not keys]
    *joined_names, any_row_name = joined.header[len(assignments.columns) :]
    names = dict(zip(others, joined_names, strict=True))
    guarded = {simplify_name(name) for metric in options.parse_metrics() for name in metric.columns}
    measures = [
        profile
        for profile in find_measures(outcomes)
        if profile is not keys and simplify_name(profile.name) not in guarded
    ]
    named = [profile for profile in measures if profile.has_hint(Hint.REWARD, Hint.MONEY)]
    if len(named) == 1 or not measures:
        return joined, replace(options, reward_column=names[named[0]] if named else any_row_name)
    choices = [
        Choice(f"{profile} is the outcome", {"reward_column": names[profile]})
        for profile in named or measures
    ]
    choices.append(Choice("a visitor with any joined row converted", {"reward_column": any_row_name}))
    raise Ambiguity(
        f"Which of {quote_list([profile.name for profile in measures], 6)} is the outcome?", choices
    )


def _list_id_columns(table: Table, reference: str | int | None, option: str) -> list[Profile]:
    profiles = profile_columns(table)
    if reference not in (None, NONE):
        return [profiles[table.columns.index(table.find_column(str(reference), option))]]
    return [profile for profile in profiles if (profile.is_whole or profile.is_label) and not profile.is_time]


def _choose_keys(assignments: Table, outcomes: Table, options: ReadOptions) -> tuple[Profile, Profile]:
    users = _list_id_columns(assignments, options.user_column, "user_column")
    keys = _list_id_columns(outcomes, options.join_column, "join_column")
    if options.user_column is None:
        users = [
            profile
            for profile in users
            if profile.distinct_count >= profile.filled_count / 50 and not profile.has_hint(Hint.ARM)
        ]
        users = [profile for profile in users if profile.has_hint(Hint.USER)] or users
    pairs = []
    for user in users:
        ids = set(assignments.find_column(user.name).values)
        for key in keys:
            is_matched = [value in ids for value in key.column.values[:_MAX_PROBED_IDS]]
            if np.mean(is_matched) >= _MIN_MATCHED_SHARE or (
                any(is_matched) and (len(keys) == 1 or key.has_hint(Hint.USER))
            ):
                pairs.append((user, key))
    # Every table may have a row number called "id", so only a fuller name is enough.
    same_name = [
        (user, key) for user, key in pairs if simplify_name(user.name) == simplify_name(key.name) != "id"
    ]
    pairs = [pair for pair in same_name if pair[0].has_hint(Hint.USER)] or same_name or pairs
    if not pairs:
        raise InputError(
            f"No column of the joined table ({quote_list(outcomes.header, 8)}) holds the visitors of "
            f"{quote_list([user.name for user in users] or assignments.header, 8)}. Set user_column and "
            f"join_column.",
            "join",
        )
    if len(pairs) > 1:
        choices = [
            Choice(f"{user} matches {key}", {"user_column": user.reference, "join_column": key.reference})
            for user, key in pairs
        ]
        raise Ambiguity("Which columns identify the visitor in both tables?", choices)
    return pairs[0]
