"""Whether a table holds one test or several. Pooled tests credit an arm with its test's audience."""

import re

import numpy as np

from bandits.logs.inference.ambiguity import Ambiguity, Choice
from bandits.logs.inference.draft import Draft
from bandits.logs.inference.profile import Profile
from bandits.logs.io.encoding import combine_codes, count_distinct
from bandits.logs.io.table import NONE
from bandits.logs.labels import get_natural_sort_key, quote_text
from bandits.logs.names import Hint
from bandits.logs.periods import is_split_heterogeneous

_TEST_LABEL = re.compile(r"(t|test|exp|experiment)[-_ ]?\d+|(test|exp|experiment)[-_ ].+", re.IGNORECASE)
_MAX_TABLE_CELLS = 2_000_000
_MAX_OFFERED_TESTS = 200
_OWN_ARMS, _SPLIT_DIFFERS = "each has its own arms", "the split differs between them"


def ask_about_tests(draft: Draft) -> None:
    if draft.options.test_column is not None or not draft.rows.is_exposure.any():
        return
    labels = [
        profile
        for profile in draft.list_unused()
        if (profile.is_whole or profile.is_label)
        and 1.5 * profile.distinct_count <= profile.filled_count
        and not (profile.is_time or profile.has_hint(Hint.USER))
    ]
    labels.sort(key=lambda profile: not profile.has_hint(Hint.TEST))
    reasons = {profile: reason for profile in labels if (reason := _explain_several_tests(draft, profile))}
    if not reasons:
        return
    by = draft.options.by
    split_column = draft.table.search_column(by) if by and by is not True else None
    if split_column is not None and split_column.name in [profile.name for profile in reasons]:
        draft.update(test_column=split_column.name)
        return
    (profile, reason), *others = reasons.items()
    choices = _list_single_tests(draft, profile)
    text = (
        f"{profile.describe()} may name {len(choices):,} tests, since {reason}. Tests are not pooled. Which "
        f"one?"
    )
    pooling = [Choice("it is all one test", {"test_column": NONE})]
    if reason == _SPLIT_DIFFERS and draft.rows.time is None:
        pooling.append(Choice(f"{profile} names periods of one test", {"time_column": profile.reference}))
    choices[10:10] = pooling
    if by:
        choices.insert(0, Choice(f"a result for each {profile}", {"test_column": profile.reference}))
    for other, _ in others[:3]:
        choices += _list_single_tests(draft, other)
    raise Ambiguity(text, choices[:_MAX_OFFERED_TESTS])


def _list_single_tests(draft: Draft, profile: Profile) -> list[Choice]:
    labels = draft.get_column(profile).labels
    codes = np.unique(draft.rows.select_exposures(labels.codes)).tolist()
    return [
        Choice(f"only {quote_text(label)} in {profile}", {"only": [f"{profile.reference}={label}"]})
        for label in sorted((labels.values[code] for code in codes), key=get_natural_sort_key)
    ]


def _explain_several_tests(draft: Draft, profile: Profile) -> str | None:
    schema, rows = draft.schema, draft.rows
    is_named = profile.has_hint(Hint.TEST) or all(map(_TEST_LABEL.fullmatch, profile.probe[:20]))
    is_key = profile.name in schema.key_columns
    if not is_named and schema.is_aggregated and profile.is_numeric and not is_key:
        return None
    codes, arm_count = draft.get_column(profile).labels.codes, len(rows.names)
    if (label_count := int(codes.max()) + 1) * arm_count > _MAX_TABLE_CELLS:  # thousands of arms
        is_nested = (
            count_distinct(combine_codes(codes, rows.arm)) < 1.2 * arm_count and arm_count >= 2 * label_count
        )
        return _OWN_ARMS if is_nested or is_named else None
    visitors = rows.tabulate_visitors(codes)
    visitors = visitors[visitors.any(1)][:, visitors.any(0)]
    # A column that follows the arm, such as the page shown, has one arm for each value.
    if len(visitors) < 2 or visitors[np.count_nonzero(visitors, 1) > 1].sum() < visitors.sum() / 2:
        return None
    missing = (np.outer(visitors.sum(1), visitors.sum(0)) / visitors.sum())[visitors == 0]
    if missing.sum() > max(visitors.sum() / 10, 20) and missing.mean() > 5:
        return _OWN_ARMS
    is_sheet = profile.name == draft.table.part_column_name and profile.column.title == "sheet"
    if is_named:
        return "each has all the arms"
    if is_key and is_split_heterogeneous(visitors):
        return _SPLIT_DIFFERS
    is_file = profile.name == draft.table.part_column_name and not is_sheet
    is_segment = profile.has_hint(Hint.SEGMENT, Hint.TIME) or profile.is_numeric or is_file
    return "each has its own totals" if is_key and not is_segment else None
