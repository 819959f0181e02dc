"""A count with a mean and a standard deviation, or with a sum and a sum of squares."""

import re
from itertools import product

from bandits.core.errors import InputError
from bandits.logs.inference.candidates import Candidates
from bandits.logs.inference.layouts.reading import Reading
from bandits.logs.inference.profile import Profile
from bandits.logs.labels import quote_text
from bandits.logs.names import Hint
from bandits.logs.schema import Layout

_STATISTIC_WORDS = re.compile(
    r"mean|avg|average|standard|deviation|stddev|stdev|std|sd|sum|of|squares?|sq|total|[\W_]"
)


def detect_summaries(candidates: Candidates) -> list[Reading]:
    explicit_roles = candidates.explicit_roles
    if "impressions" in explicit_roles and explicit_roles["impressions"] is None:
        return []
    squares = [profile for profile in candidates.measures if profile.has_hint(Hint.SQUARES)]
    sds = [
        profile
        for profile in candidates.measures
        if profile.has_hint(Hint.SD) and "err" not in profile.name.casefold()
    ]
    if "sd" in explicit_roles or "squares" in explicit_roles:
        sds, squares = (
            [profile] if (profile := explicit_roles.get(role)) else [] for role in ("sd", "squares")
        )
    elif explicit_roles.get("mean") and not sds:
        sds = [profile for profile in candidates.measures if not profile.has_hint(Hint.SIZE)]
    readings = [
        *(
            reading
            for sd in sds
            for reading in _pair_columns(candidates, Layout.SUMMARIES, sd, Hint.MEAN, sds)
        ),
        *(
            reading
            for column in squares
            for reading in _pair_columns(candidates, Layout.SUMS, column, Hint.SUM, squares)
        ),
    ]
    if not explicit_roles.get("sd"):
        for reading in readings:
            _validate_sd_column(reading)
    if not readings and any(explicit_roles.get(role) for role in ("mean", "sd", "squares")):
        raise InputError(
            "Summaries need an arm, a count, and either a mean with its sd or a sum with its sum of squares. "
            "Name them with arm_column, impressions_column, mean_column and sd_column.",
            "mean_column",
        )
    return [
        reading for reading in readings if _get_stem(reading.reward) == _get_stem(reading.spread)
    ] or readings


def _validate_sd_column(reading: Reading) -> None:
    """Reading a standard error or a variance as the standard deviation would give a false winner."""
    spread = reading.spread
    if spread is None or reading.layout is not Layout.SUMMARIES:
        return
    if spread.has_hint(Hint.STANDARD_ERROR):
        statistic, formula = "a standard error", "the standard error times the square root of the count"
    elif spread.has_hint(Hint.VARIANCE) and not spread.has_hint(Hint.SD):
        statistic, formula = "a variance", "the square root of the variance"
    else:
        return
    raise InputError(
        f"{quote_text(spread.name)} is named like {statistic}, but summaries need the standard deviation. "
        f"Add a column 'sd' with {formula}. If this column is the standard deviation, set sd_column.",
        "sd_column",
    )


def _get_stem(profile: Profile | None) -> str:
    """The name without the statistic's: "revenue" for "mean_revenue" and for "revenue_sd"."""
    return "" if profile is None else _STATISTIC_WORDS.sub("", profile.name.casefold())


def _pair_columns(
    candidates: Candidates, layout: Layout, spread: Profile, hint: Hint, spreads: list[Profile]
) -> list[Reading]:
    explicit_roles = candidates.explicit_roles
    others = [profile for profile in candidates.measures if profile not in spreads]
    counts = [profile for profile in others if profile.is_whole and profile.has_hint(Hint.SIZE)]
    counts = counts or [
        profile for profile in [*others, *candidates.disguised_counts] if profile.is_large_count
    ]
    if count := explicit_roles.get("impressions"):
        counts = [count]
    others = [profile for profile in others if not profile.has_hint(Hint.SIZE)]
    named = [
        profile
        for profile in candidates.free
        if profile.has_hint(hint) and profile not in (*spreads, *counts)
    ]
    centres = [profile for profile in named if profile in others] or named or others
    if centre := explicit_roles.get("mean") or explicit_roles.get("reward"):
        is_stated = centre is explicit_roles.get("mean") or spread in explicit_roles.values()
        centres = (
            [centre] if is_stated or centre.has_hint(hint) or _get_stem(centre) == _get_stem(spread) else []
        )
    return [
        Reading(layout, arm, centre, count, spread, is_convincing=True)
        for arm, centre, count in product(candidates.arms, centres, counts)
        if len({arm, centre, count, spread}) == 4
        and (arm.is_label or arm.has_hint(Hint.ARM) or "arm" in explicit_roles)
        and (spread in explicit_roles.values() or candidates.find_grid(arm, centre, count, spread).is_full)
    ]


def detect_unnamed_summaries(candidates: Candidates) -> list[Reading]:
    """A large count beside exactly two other numbers, one of them fractional, whatever their names."""
    readings = []
    for arm, count in product(candidates.arms, candidates.measures):
        others = [profile for profile in candidates.measures if profile not in (arm, count)]
        if (
            (
                len(others) == 2
                and arm.is_label
                and count.is_large_count
                and not all(profile.is_whole for profile in others)
            )
            and candidates.find_grid(arm, count, *others).is_full
            and not any(profile.is_rate for profile in others)
        ):
            readings += [
                Reading(Layout.SUMMARIES, arm, mean, count, sd) for mean, sd in (others, others[::-1])
            ]
    for reading in readings:
        _validate_sd_column(reading)
    return readings
