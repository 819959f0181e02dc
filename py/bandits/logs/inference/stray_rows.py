"""Rows that may be no arm's: sums and averages of other rows, stray labels, and unreadable rows."""

import re
from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.formatting import format_count
from bandits.logs.builder.rows import Fault, FaultKind, Rows
from bandits.logs.builder.visitors import find_visitors, mark_unordered_crossovers
from bandits.logs.inference.ambiguity import Ambiguity, Choice
from bandits.logs.inference.draft import Draft
from bandits.logs.inference.outcomes import list_success_choices
from bandits.logs.inference.profile import Profile
from bandits.logs.io.table import NONE
from bandits.logs.labels import normalise_label, quote_list, quote_text
from bandits.logs.names import Hint, has_hint
from bandits.logs.schema import DatedBy, Layout

NULL_LIKE_ARMS = ("none", "na", "nil", "-")
_MAX_STRAY_ROWS, _MIN_STRAY_RATIO = 5, 50
_MAX_STRAY_LABELS = 10


@dataclass(frozen=True, eq=False)
class _LabelTotals:
    """The totals of the rows with each label of one column."""

    labels: list[str]
    row_counts: Floats
    visitors: Floats
    rewards: Floats

    @classmethod
    def from_column(cls, draft: Draft, profile: Profile) -> _LabelTotals:
        rows, labels = draft.rows, draft.get_column(profile).labels
        is_mean = rows.variance is not None or draft.schema.layout is Layout.OUTCOME_COUNTS
        rewards = rows.reward * rows.weight if is_mean else rows.reward
        # A row of sums may have a blank arm, for which it is already left out.
        sums = (
            np.bincount(labels.codes, np.nan_to_num(values)).astype(np.float64)
            for values in (rows.weight, rewards)
        )
        return cls(list(labels.values), np.bincount(labels.codes).astype(np.float64), *sums)

    def is_fraction_of_all(self, code: int, denominator: int) -> bool:
        parts = np.array([self.visitors[code], self.rewards[code]])
        return bool(
            np.allclose(denominator * parts, [self.visitors.sum(), self.rewards.sum()], rtol=1e-9, atol=0)
        )


def find_summary_rows(draft: Draft) -> None:
    """Only a label that says so, or none at all, is enough to leave out a row that equals the others' sum."""
    schema = draft.schema
    if not schema.is_aggregated:
        _find_total_among_events(draft)
        return
    names = [
        schema.arm_column,
        *(profile.name for profile in draft.list_unused() if not profile.is_numeric or profile.is_counter),
    ]
    # Subtotals hide the grand total until they are gone, and the other way round.
    while any(_exclude_summary_label(draft, name, can_ask=False) for name in names):
        pass
    for name in names:
        _exclude_summary_label(draft, name, can_ask=True)


def _is_settled(draft: Draft, column: str, label: str) -> bool:
    stated = (*draft.schema.keep.get(column, ()), *draft.schema.only.get(column, ()))
    return normalise_label(label) in map(normalise_label, stated)


def _exclude_summary_label(draft: Draft, name: str, *, can_ask: bool) -> bool:
    profile, is_arm = draft.get_profile(name), name == draft.schema.arm_column
    totals = _LabelTotals.from_column(draft, profile)
    label_count = np.count_nonzero(totals.visitors)
    for code, label in enumerate(totals.labels):
        is_named = has_hint(label, Hint.AGGREGATE)
        could_be_sum = 3.01 * totals.visitors[code] >= totals.visitors.sum()
        if not (is_named or could_be_sum) or _is_settled(draft, name, label):
            continue
        is_sum = label_count > 2 and totals.is_fraction_of_all(code, 2)
        # Beside subtotals, the grand total is a third of everything.
        is_sum |= (
            totals.row_counts[code] == 1
            and totals.row_counts.sum() > 6
            and totals.is_fraction_of_all(code, 3)
            and bool(draft.schema.key_columns or draft.list_unused())
        )
        if not is_arm and re.search(r"\d", label):  # A day can equal the days before it by chance.
            continue
        # A total of unique visitors need not add up, but it exceeds each of its parts.
        is_largest = totals.visitors[code] >= 1.3 * np.delete(totals.visitors, code).max(initial=0)
        is_certain = has_hint(label, Hint.TOTAL) and (is_largest or not is_arm or not totals.visitors[code])
        is_certain |= is_sum and (is_named or not label or (profile.is_time and not is_arm))
        if is_certain:
            draft.extend_filter("exclude", name, [label])
            return True
        if can_ask and (is_sum or is_named):
            reason = "equals the sum of the other rows" if is_sum else "may summarise other rows"
            _ask_about_labels(
                profile, [label], f"{quote_text(label)} in {profile} {reason}.", is_likely_data=not is_named
            )
    if can_ask and is_arm:
        _ask_about_average(draft, profile, totals)
    return False


def _ask_about_average(draft: Draft, profile: Profile, totals: _LabelTotals) -> None:
    code = int(draft.rows.arm[-1])
    label, visitors, rewards = (
        totals.labels[code],
        np.delete(totals.visitors, code),
        np.delete(totals.rewards, code),
    )
    if len(visitors) < 2 or not np.ptp(visitors) > 2 or _is_settled(draft, profile.name, label):
        return
    if (
        abs(totals.visitors[code] - visitors.mean()) <= 0.5
        and abs(totals.rewards[code] - rewards.mean()) <= 0.5
    ):
        text = f"{quote_text(label)} in {profile} equals the average of the other rows."
        _ask_about_labels(profile, [label], text, is_likely_data=False)


def _ask_about_labels(profile: Profile, labels: list[str], text: str, *, is_likely_data: bool) -> None:
    conditions = [f"{profile.reference}={label}" for label in labels]
    choices = [
        Choice(f"keep {quote_list(labels)}", {"keep": conditions}),
        Choice(f"leave out {quote_list(labels)}", {"exclude": conditions}),
    ]
    raise Ambiguity(f"{text} Is that part of the test?", choices if is_likely_data else choices[::-1])


def _find_total_among_events(draft: Draft) -> None:
    name = draft.schema.arm_column
    labels = draft.table.find_column(name).labels
    for code, label in enumerate(labels.values):
        is_named = has_hint(label, Hint.TOTAL) and not _is_settled(draft, name, label)
        if is_named and np.count_nonzero(labels.codes == code) == 1:
            draft.extend_filter("exclude", name, [label])


def find_null_like_arms(draft: Draft) -> None:
    """In a test of discounts, "None" is an arm, and has an arm's traffic."""
    rows = draft.rows
    if not (codes := [code for code, name in enumerate(rows.names) if name.casefold() in NULL_LIKE_ARMS]):
        return
    visitors = np.bincount(rows.arm, np.nan_to_num(rows.weight))
    smallest_arm = min(visitors[np.unique(rows.arm[rows.is_exposure])].tolist(), default=0)
    if not draft.schema.inherit_arm and (
        names := [rows.names[code] for code in codes if 10 * visitors[code] >= smallest_arm]
    ):
        draft.extend_filter("keep", draft.schema.arm_column, names)


def ask_about_stray_arms(draft: Draft) -> None:
    schema, rows = draft.schema, draft.rows
    if schema.is_aggregated or schema.propensity_column is not None or len(rows.names) < 3:
        return
    counts = np.bincount(rows.select_exposures(rows.arm), minlength=len(rows.names))
    regular_counts = counts[counts > _MAX_STRAY_ROWS]
    if len(regular_counts) < 2:
        return
    is_stray = (
        (counts > 0) & (counts <= _MAX_STRAY_ROWS) & (_MIN_STRAY_RATIO * counts <= regular_counts.min())
    )
    if len(rows.arm) > 20:  # A row that holds the sum of the rewards is stray however few the others are.
        sums = np.bincount(rows.arm, np.nan_to_num(rows.reward), len(rows.names))
        is_stray |= (counts == 1) & (sums > 1) & np.isclose(2 * sums, sums.sum(), rtol=1e-6)
    labels = [rows.names[code] for code in np.flatnonzero(is_stray).tolist()]
    labels = [label for label in labels if not _is_settled(draft, schema.arm_column, label)]
    if labels := labels[:_MAX_STRAY_LABELS]:
        profile = draft.get_profile(schema.arm_column)
        text = f"{profile} holds {quote_list(labels)} in very few rows."
        _ask_about_labels(profile, labels, text, is_likely_data=False)


def ask_about_bad_rows(draft: Draft) -> None:
    """Leaving rows out could bias the rates, so it takes the user's consent."""
    _ask_about_faults(draft, draft.rows)


def ask_about_unordered_visitors(draft: Draft) -> None:
    if (visitors := find_visitors(draft.rows)) is not None:
        _ask_about_faults(draft, mark_unordered_crossovers(draft.rows, visitors))


def _ask_about_faults(draft: Draft, rows: Rows) -> None:
    if draft.schema.skip_bad_rows or not (faults := rows.active_faults):
        return
    bad_count = int(np.count_nonzero(rows.is_bad))
    remedies = [choice for fault in faults for choice in _list_remedies(draft, fault)]
    skip = Choice(f"leave out {format_count(bad_count, 'bad row')}", {"skip_bad_rows": True})
    is_last_resort = 5 * bad_count > np.count_nonzero(rows.is_kept) or any(
        "success" in remedy.options for remedy in remedies
    )
    raise Ambiguity(
        f"{format_count(bad_count, 'row')} cannot be read. {rows.describe_bad_rows()}",
        [*remedies, skip] if is_last_resort else [skip, *remedies],
    )


def _list_remedies(draft: Draft, fault: Fault) -> list[Choice]:
    """The readings under which these rows would be good."""
    schema, column = draft.schema, fault.column
    match fault.kind:
        case FaultKind.VALUE if (
            column and column.name != schema.arm_column and (fault.rows & column.is_null).any()
        ):
            return [Choice("a blank means 0", {"blank_is_zero": True})]
        case FaultKind.NOT_BINARY if column:
            # Some tools code the two outcomes as 1 and 2.
            is_coded = len(column.values) == 2 and draft.rows.reward.all()
            return [
                *(list_success_choices(column) if is_coded else []),
                Choice("the values are amounts", {"amounts": True}),
            ]
        case FaultKind.COUNT if fault.rows.mean() > 0.5:
            return [Choice("each row is one event", {"impressions_column": NONE})]
        case FaultKind.TOO_MANY_SUCCESSES if schema.time_column and draft.options.dated_by is None:
            return [Choice("conversions are dated when they happen", {"dated_by": DatedBy.CONVERSION.value})]
        case FaultKind.PROPENSITY:
            return [Choice(f"{column} is no propensity", {"propensity_column": NONE})]
        case FaultKind.DUPLICATE:
            return [Choice("count every row, and ignore the times", {"time_column": NONE})]
    return []
