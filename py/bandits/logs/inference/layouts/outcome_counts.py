"""A row for each arm and outcome, with the number of visitors who had it."""

from itertools import permutations

from bandits.logs.builder.totals import MIN_GROUP_SIZE
from bandits.logs.inference.candidates import Candidates
from bandits.logs.inference.layouts.reading import Reading
from bandits.logs.inference.profile import Profile
from bandits.logs.names import Hint
from bandits.logs.schema import Layout

_MAX_OUTCOMES = 10


def fits_outcome_counts(candidates: Candidates, arm: Profile, outcome: Profile, count: Profile) -> bool:
    is_categorical = 2 <= outcome.distinct_count <= (_MAX_OUTCOMES if outcome.is_label else 2)
    if not is_categorical or count in (arm, outcome):
        return False
    return candidates.find_grid(arm, outcome, count, by_outcome=True).has_row_per_value(outcome)


def detect_outcome_counts(candidates: Candidates) -> list[Reading]:
    explicit_roles = candidates.explicit_roles
    if "impressions" in explicit_roles:
        counts = [count] if (count := explicit_roles["impressions"]) else []
    else:
        counts = [
            profile
            for profile in candidates.measures
            if profile.is_whole and profile.maximum >= MIN_GROUP_SIZE
        ]
        counts = [profile for profile in counts if not profile.is_rate and not profile.has_hint(Hint.MONEY)]
    readings = [
        Reading(Layout.OUTCOME_COUNTS, arm, outcome, count, is_convincing=True)
        for arm, outcome in candidates.pairs
        for count in counts
        if fits_outcome_counts(candidates, arm, outcome, count)
    ]
    if readings or len(candidates.measures) != 1 or {"arm", "reward"} & explicit_roles.keys():
        return readings
    # With one column of counts, any two columns of labels could be the arm and the outcome.
    labels = [profile for profile in candidates.free if profile.is_label and not profile.has_hint(Hint.USER)][
        :4
    ]
    return [
        Reading(Layout.OUTCOME_COUNTS, arm, outcome, count)
        for arm, outcome in permutations(labels, 2)
        for count in counts
        if fits_outcome_counts(candidates, arm, outcome, count)
    ]
