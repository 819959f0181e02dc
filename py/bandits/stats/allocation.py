"""Thompson sampling as shares of a batch. They are the probabilities used, so propensities are known."""

import numpy as np

from bandits.core.arrays import Bools, Floats
from bandits.stats.best_arm import approximate_max_probabilities

_MIN_SHARE = 1e-12  # without a floor, shares must still be safe to divide by
_ADVISED_FLOOR = 0.05


def approximate_best_rate_probabilities(visitors: Floats, conversions: Floats) -> Floats:
    """Each arm's probability of the highest Beta(1 + conversions, 1 + failures) draw. Shapes (runs, arms).

    Taking arcsin √x of every draw keeps their order and makes them nearly normal, even with no conversions.
    """
    # Rounded, because arcsin's last bit varies by platform and would select another entry of a table.
    centres = np.arcsin(np.sqrt((conversions + 0.75) / (visitors + 1.5))).round(9)
    return approximate_max_probabilities(centres, 0.5 / np.sqrt(visitors + 2))


def approximate_best_mean_probabilities(means: Floats, standard_deviations: Floats) -> Floats:
    """Each arm's probability of the highest normal draw. Shapes (runs, arms)."""
    unit = standard_deviations.max(1, keepdims=True)
    scaled_means = ((means - means[:, :1]) / unit).round(9)
    return approximate_max_probabilities(scaled_means, (standard_deviations / unit).round(9) + 1e-9)


def apply_share_floor(probabilities: Floats, floor: float) -> Floats:
    """Give every arm the `floor`, and split the rest by the `probabilities` of being best."""
    floor = max(floor, _MIN_SHARE)
    return floor + max(0, 1 - floor * probabilities.shape[-1]) * probabilities


def advise_shares(probabilities: Floats, is_active: Bools, is_untested: Bools) -> Floats:
    """The next split of one test. Inactive arms get nothing, and untested arms at most an even share.

    An untested arm's probability of being best comes from the flat prior, not from its data.
    """
    active_count = int(np.count_nonzero(is_active))
    probabilities, is_untested = probabilities[is_active], is_untested[is_active]
    capped = np.where(is_untested, np.minimum(probabilities, 1 / active_count), probabilities)
    if not is_untested.all():
        tested = np.where(is_untested, 0, probabilities + _MIN_SHARE)
        probabilities = capped + (1 - capped.sum()) * tested / tested.sum()
    shares = np.zeros(len(is_active))
    shares[is_active] = apply_share_floor(probabilities, min(_ADVISED_FLOOR, 0.5 / active_count))
    return shares
