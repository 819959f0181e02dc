"""A count of visitors beside the number or share of them who converted."""

from collections.abc import Iterable

from bandits.logs.inference.candidates import MAX_CANDIDATES, Candidates
from bandits.logs.inference.layouts.reading import Reading
from bandits.logs.inference.profile import Profile
from bandits.logs.names import Hint
from bandits.logs.schema import Layout

_MIN_ROWS_FOR_VISITORS = 30
_MAX_COUNT_PER_VISITOR = 1_000


def detect_totals(candidates: Candidates) -> list[Reading]:
    if "impressions" in candidates.explicit_roles:
        count = candidates.explicit_roles["impressions"]
        pairs = [
            (arm, reward) for arm, reward in candidates.pairs if reward.is_numeric or not reward.filled_count
        ]
        return [
            _propose(candidates, arm, reward, count, is_convincing=True) for arm, reward in pairs if count
        ]
    return _propose_all(candidates, candidates.pairs)


def detect_other_totals(candidates: Candidates) -> list[Reading]:
    """Those whose successes are in a column that is not among the likely outcomes."""
    others = [
        profile for profile in candidates.measures[:MAX_CANDIDATES] if profile not in candidates.outcomes
    ]
    pairs = [(arm, reward) for arm in candidates.arms for reward in others if reward is not arm]
    return [
        reading
        for reading in _propose_all(candidates, pairs)
        if reading.is_convincing
        and reading.count
        and candidates.find_grid(reading.arm, reading.reward, reading.count).is_full
    ]


def _propose_all(candidates: Candidates, pairs: Iterable[tuple[Profile, Profile]]) -> list[Reading]:
    readings = []
    for arm, reward in pairs:
        for count in (*candidates.disguised_counts, *candidates.measures) if reward.is_numeric else ():
            if count in (arm, reward):
                continue
            judge = _judge_count if count in candidates.measures else _judge_disguised_count
            if (is_convincing := judge(candidates, arm, reward, count)) is not None:
                readings.append(_propose(candidates, arm, reward, count, is_convincing=is_convincing))
    return readings


def _judge_disguised_count(
    candidates: Candidates, arm: Profile, reward: Profile, count: Profile
) -> bool | None:
    could_count = (reward.is_whole or reward.maximum <= 1) and not reward.is_binary
    if could_count and reward.is_at_most(count) and candidates.find_grid(arm, reward, count).is_full:
        return not count.has_hint(Hint.USER)
    return None


def _judge_count(candidates: Candidates, arm: Profile, reward: Profile, count: Profile) -> bool | None:
    """Whether `count` convincingly counts the visitors behind `reward`, or None if it cannot."""
    if not count.is_whole or count.is_rate or count.is_binary or count.has_hint(Hint.MONEY):
        return None
    if reward.has_hint(Hint.MONEY, Hint.SIZE):
        return None

    def is_grid() -> bool:
        return candidates.find_grid(arm, reward, count).is_full

    if reward.is_rate or not reward.is_whole:
        is_share = reward.is_rate or reward.maximum <= 1
        return (
            "reward" in candidates.explicit_roles if is_share and count.is_large_count and is_grid() else None
        )
    is_named, is_impressions = count.has_hint(Hint.SIZE), count.has_hint(Hint.IMPRESSIONS)
    if not (is_impressions or count.has_hint(Hint.FAILURE) or reward.is_at_most(count)):
        return None
    if reward.is_binary and not is_impressions:
        return is_named if count.is_large_count and not candidates.has_visitors and is_grid() else None
    if (count.is_large_count or is_named) and is_grid():
        has_few_arms = arm.has_repeats or arm.distinct_count <= 50
        return has_few_arms or arm.has_hint(Hint.ARM) or "arm" in candidates.explicit_roles
    if is_named:
        return not candidates.has_visitors
    has_few_rows = arm.filled_count <= 50 * arm.distinct_count
    is_possible = (
        count.is_large_count and not candidates.has_visitors and (has_few_rows or reward.median_count > 1)
    )
    return False if is_possible else None


def _propose(
    candidates: Candidates, arm: Profile, reward: Profile, count: Profile, *, is_convincing: bool
) -> Reading:
    if reward.is_rate or (not reward.is_whole and reward.maximum <= 1):
        is_percentage = "%" in reward.column.title or reward.maximum > 1
        layout = Layout.PERCENTAGES if is_percentage else Layout.RATES
    elif count.has_hint(Hint.FAILURE):
        layout = Layout.FAILURES
    elif is_count_per_visitor(candidates, arm, reward, count):
        layout = Layout.EVENTS
    else:
        layout = Layout.TOTALS
    return Reading(layout, arm, reward, count, is_convincing=is_convincing)


def is_count_per_visitor(candidates: Candidates, arm: Profile, reward: Profile, count: Profile) -> bool:
    """Whether each row is one visitor, whose page views are then no independent trials but a denominator."""
    if candidates.explicit_roles.get("user"):
        return True
    if candidates.find_grid(arm, reward, count).is_full:
        return False
    ids = [profile for profile in candidates.profiles if profile is not count and profile.has_hint(Hint.USER)]
    if count.has_hint(Hint.HEADCOUNT):
        return False
    has_many_rows = arm.filled_count >= _MIN_ROWS_FOR_VISITORS * arm.distinct_count
    return (bool(ids) or has_many_rows) and count.median_count < _MAX_COUNT_PER_VISITOR
