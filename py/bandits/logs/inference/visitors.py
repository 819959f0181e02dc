"""Which column identifies a visitor, and whether visitors or rows were randomised."""

from dataclasses import dataclass

import numpy as np

from bandits.logs.builder.rows import Rows
from bandits.logs.builder.visitors import Visitors
from bandits.logs.inference.ambiguity import Ambiguity, Choice
from bandits.logs.inference.draft import Draft
from bandits.logs.inference.profile import Profile
from bandits.logs.inference.stray_rows import NULL_LIKE_ARMS
from bandits.logs.io.encoding import count_distinct
from bandits.logs.io.table import NONE
from bandits.logs.names import Hint
from bandits.logs.periods import find_periods

_MIN_ID_COUNT = 20  # With fewer values, a column names kinds of visitors.
_ALARM_Z = 4.5
_ROWS_ARE_VISITORS = Choice("each row counts separately", {"user_column": NONE})


def _choose_column(profile: Profile) -> Choice:
    return Choice(f"each {profile} counts once", {"user_column": profile.reference})


def infer_inherited_arms(draft: Draft) -> None:
    """In a stream of events, only the row that shows an arm names it. Later rows are that visitor's too."""
    schema, rows = draft.schema, draft.rows
    if schema.is_aggregated or schema.join_column or draft.options.user_column == NONE or rows.has_arm.all():
        return
    arms = draft.table.find_column(schema.arm_column)
    is_rewarded = np.nan_to_num(rows.reward) != 0
    is_orphan = arms.is_null & is_rewarded
    if (
        2 * np.count_nonzero(is_orphan) <= np.count_nonzero(is_rewarded)
        or count_distinct(rows.select_exposures(rows.arm)) < 2
    ):
        return
    # "None" may be an arm, of which a few visitors saw another.
    min_matched_share = 0.5 if arms.match_values(NULL_LIKE_ARMS)[is_orphan].any() else 0

    def links_outcomes(profile: Profile) -> bool:
        visitors = Visitors.from_rows(rows, draft.get_column(profile))
        is_loyal = visitors.find_crossover_rows(rows).sum() <= 0.1 * rows.is_exposure.sum()
        return bool(is_loyal and (visitors.first_row_of_each_row[is_orphan] >= 0).mean() > min_matched_share)

    if schema.user_column is not None:
        ids = [draft.get_profile(schema.user_column)]
    else:
        ids = [profile for profile in draft.list_unused(_MIN_ID_COUNT) if not profile.is_time]
    linking_ids = list(filter(links_outcomes, ids))
    if named := [profile for profile in linking_ids if schema.user_column or profile.has_hint(Hint.USER)]:
        draft.update(
            user_column=min(named, key=lambda profile: profile.distinct_count).name, inherit_arm=True
        )
    elif linking_ids:
        raise Ambiguity(
            "Most rows with an outcome name no arm. Which column ties them to the visitor who saw one?",
            [*map(_choose_column, linking_ids), _ROWS_ARE_VISITORS],
        )


@dataclass(frozen=True)
class _Crossovers:
    """How many visitors saw several arms, against how many would have if each row had been randomised."""

    visitor_count: int
    observed_count: int
    expected_count: float

    @classmethod
    def from_rows(cls, rows: Rows, visitors: Visitors) -> _Crossovers:
        sizes = np.bincount(rows.select_exposures(visitors.codes))
        shares = np.bincount(rows.select_exposures(rows.arm)) / sizes.sum()
        distinct_sizes, frequencies = np.unique(sizes[sizes > 1], return_counts=True)
        expected_count = float(frequencies @ (1 - (shares[:, None] ** distinct_sizes).sum(0)))
        observed_count = count_distinct(visitors.codes[visitors.find_crossover_rows(rows)])
        return cls(int(np.count_nonzero(sizes)), observed_count, expected_count)

    @property
    def is_common(self) -> bool:
        is_as_by_chance = (
            10 * self.observed_count > self.visitor_count and self.observed_count > 0.7 * self.expected_count
        )
        return is_as_by_chance or 2 * self.observed_count > self.visitor_count


def infer_user_column(draft: Draft) -> None:
    schema = draft.schema
    if schema.is_aggregated or schema.user_column is not None or draft.options.user_column is not None:
        return
    ids = [
        profile
        for profile in draft.list_unused()
        if (profile.is_whole or profile.is_label) and not (profile.is_time or profile.is_sparse)
    ]
    ids = [
        profile for profile in ids if profile.distinct_count >= min(_MIN_ID_COUNT, profile.filled_count / 5)
    ]
    if not (named := [profile for profile in ids if profile.has_hint(Hint.USER)]):
        _ask_about_unnamed_ids(draft, ids)
        return
    # A visitor has several sessions.
    profile = (
        named[0]
        if len(named) == 1
        else min(named, key=lambda profile: draft.get_column(profile).id_codes.max())
    )
    if draft.get_column(profile).is_unique or not _are_rows_randomised(draft, profile):
        draft.update(user_column=profile.name)
    else:
        draft.notes.append(
            f"Visitors in {profile} saw several arms at random, so each row counts as one event."
        )


def _are_rows_randomised(draft: Draft, profile: Profile) -> bool:
    rows = draft.rows
    if not rows.is_exposure.any():
        return False
    visitors = Visitors.from_rows(rows, draft.get_column(profile))
    if not _Crossovers.from_rows(rows, visitors).is_common:
        return False
    if rows.propensity is not None:
        return True
    periods = np.zeros_like(rows.arm)
    if rows.time is not None:
        periods = find_periods(rows.time, rows.arm, rows.weight, has_batches=False)
    # If rows were randomised, a later row repeats its visitor's first arm as often as that arm's share.
    counts = rows.tabulate_visitors(periods)
    first_rows = visitors.first_row_of_each_row
    later_rows = np.flatnonzero(rows.is_exposure & (first_rows != np.arange(len(first_rows))))
    first_arms = rows.arm[first_rows[later_rows]]
    chances = counts[periods[later_rows], first_arms] / counts.sum(1)[periods[later_rows]]
    excess = np.count_nonzero(rows.arm[later_rows] == first_arms) - chances.sum()
    if excess > _ALARM_Z * np.sqrt((chances * (1 - chances)).sum()):
        return False
    if periods.any():
        raise Ambiguity(
            f"The split changed, and many visitors in {profile} saw several arms. Were visitors randomised, "
            f"or rows?",
            [_choose_column(profile), _ROWS_ARE_VISITORS],
        )
    return True


def _ask_about_unnamed_ids(draft: Draft, profiles: list[Profile]) -> None:
    """Values that recur, and almost always with the same arm, are ids whatever the column is called."""
    for profile in profiles:
        if profile.distinct_count < max(_MIN_ID_COUNT, profile.filled_count / 50):
            continue
        column = draft.get_column(profile)
        if column.is_unique or not draft.rows.is_exposure.any():
            continue
        crossovers = _Crossovers.from_rows(draft.rows, Visitors.from_rows(draft.rows, column))
        if 4 * crossovers.observed_count + 5 < crossovers.expected_count:
            raise Ambiguity(
                f"Values of {profile.describe()} recur with the same arm. Does it identify visitors?",
                [_choose_column(profile), _ROWS_ARE_VISITORS],
            )
