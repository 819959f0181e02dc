"""The probability that each row's arm had. A column is believed only if it fits the arms' shares."""

import numpy as np

from bandits.core.arrays import Floats
from bandits.logs.builder.rows import Rows
from bandits.logs.inference.ambiguity import Ambiguity, Choice
from bandits.logs.inference.draft import Draft
from bandits.logs.inference.profile import Profile
from bandits.logs.io.table import NONE
from bandits.logs.labels import quote_text
from bandits.logs.names import Hint

_ALARM_Z = 4.5
_TOLERANCE = 0.05  # Logged propensities are often rounded or estimated.


def _choose_column(profile: Profile) -> Choice:
    return Choice(f"{profile} is the propensity", {"propensity_column": profile.reference})


_NO_PROPENSITY = Choice("there is no propensity", {"propensity_column": NONE})


def infer_propensity_column(draft: Draft) -> None:
    if (reference := draft.options.propensity_column) is not None:
        column = None if reference == NONE else draft.table.find_column(reference, "propensity_column").name
        draft.update(propensity_column=column, propensity_arm=draft.options.propensity_arm)
        return
    named = [profile for profile in draft.list_unused(1) if profile.has_hint(Hint.PROPENSITY)]
    if len(named) > 1:
        descriptions = ", ".join(profile.describe() for profile in named)
        text = f"Which column holds the propensity? It could be {descriptions}."
        raise Ambiguity(text, [*map(_choose_column, named), _NO_PROPENSITY])
    if named:
        draft.update(propensity_column=named[0].name, propensity_arm=draft.options.propensity_arm)


def check_propensities(draft: Draft) -> None:
    schema, rows = draft.schema, draft.rows.drop_bad_rows()
    if not rows.is_exposure.any():
        return
    if schema.propensity_column is None or rows.propensity is None:
        if draft.options.propensity_column is None and not schema.is_aggregated:
            _ask_about_unnamed_column(draft, rows)
        return
    profile, is_varying = (
        draft.get_profile(schema.propensity_column),
        _varies_within_arms(rows, rows.propensity),
    )
    if is_varying and schema.propensity_arm is None:
        _ask_about_one_arms_probability(rows, rows.propensity, profile)
    if _fits_shares(rows, rows.propensity, _TOLERANCE):
        return
    misfit = f"{profile.describe()} does not fit the arms' shares"
    if not is_varying:
        draft.update(propensity_column=None, propensity_arm=None)
        draft.notes.append(f"{misfit}, so it is not used.")
    elif draft.options.propensity_column is not None:
        draft.notes.append(f"{misfit}. That is sound only if some arms' rows are missing from the file.")
    else:
        use = Choice(
            f"{profile} is the propensity, but some arms are missing",
            {"propensity_column": profile.reference},
        )
        raise Ambiguity(f"{misfit}. Is it the probability that each row's arm had?", [_NO_PROPENSITY, use])


def _ask_about_unnamed_column(draft: Draft, rows: Rows) -> None:
    for profile in draft.list_unused():
        if (
            profile.is_numeric
            and not profile.is_whole
            and ((profile.numbers > 0) & (profile.numbers <= 1)).all()
        ):
            values = draft.get_column(profile).parse_numbers()
            if not ((values > 0) & (values <= 1)).all() or values.std() <= 0.1 * values.mean():
                continue
            if _varies_within_arms(rows, values) and _fits_shares(rows, values, _TOLERANCE):
                text = f"Is {profile.describe()} the probability that each row's arm had?"
                raise Ambiguity(text, [_choose_column(profile), _NO_PROPENSITY])


def _ask_about_one_arms_probability(rows: Rows, values: Floats, profile: Profile) -> None:
    """Observational studies log the probability of the treatment, whichever arm a row had."""
    arms = np.flatnonzero(np.bincount(rows.select_exposures(rows.arm))).tolist()
    if len(arms) != 2 or rows.select_exposures(values).max() == 1 or _fits_shares(rows, values, 0):
        return
    choices = [
        Choice(
            f"{profile} is the probability of {quote_text(rows.names[arm])}",
            {"propensity_column": profile.reference, "propensity_arm": rows.names[arm]},
        )
        for arm in arms
        if _fits_shares(rows, np.where(rows.arm == arm, values, 1 - values), 0)
    ]
    if choices:
        raise Ambiguity(
            f"{profile.describe()} fits the shares only as the probability of one arm. Is it that?", choices
        )


def _varies_within_arms(rows: Rows, values: Floats) -> bool:
    arms, values = rows.select_exposures(rows.arm), rows.select_exposures(values)
    any_value = np.zeros(len(rows.names))
    any_value[arms] = values
    return bool((any_value[arms] != values).any())


def _fits_shares(rows: Rows, values: Floats, tolerance: float) -> bool:
    """Weighted by 1 / propensity, each arm's events add up to about all the events."""
    arms, weight, values = (
        rows.select_exposures(rows.arm),
        rows.select_exposures(rows.weight),
        rows.select_exposures(values),
    )
    event_count, is_used = weight.sum(), np.bincount(arms, weight) > 0
    arm_count, limit = int(is_used.sum()), (1 + tolerance) * event_count
    # A floor can only lower the sums, and keeps a few tiny values from hiding an excess in noise.
    for floor in (1e-100, 0.02 / arm_count, 0.2 / arm_count):
        inverses = 1 / np.maximum(values, floor)
        sums, squares = (np.bincount(arms, weight * inverses**power)[is_used] for power in (1, 2))
        noise = np.sqrt(np.maximum(squares - sums**2 / event_count, 0))
        pooled_noise = np.sqrt(max(squares.sum() - sums.sum() ** 2 / event_count, 0) + event_count)
        if (
            sums > limit + _ALARM_Z * noise
        ).any() or sums.sum() > limit * arm_count + _ALARM_Z * pooled_noise:
            return False
    # Rare draws carry much of the sum and may not have come up, so a shortfall counts only without them.
    if values.min() * event_count < 50:
        return True
    shortfall_limit = (1 - 4 * tolerance) * event_count * arm_count - _ALARM_Z * np.sqrt(
        (weight / values**2).sum()
    )
    return bool((weight / values).sum() > shortfall_limit)
