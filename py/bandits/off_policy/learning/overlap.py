"""Checks that the logger gave each arm a chance with every kind of visitor.

If it did, an arm's events, weighted by 1 / propensity, add up to the whole log, and so does each feature.
"""

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.formatting import format_percent
from bandits.logs import quote_text
from bandits.off_policy.errors import NoEstimate
from bandits.off_policy.learning.dataset import Dataset, ProductSums
from bandits.stats.distributions import compute_normal_quantile

_ALPHA = 1e-4  # the probability of refusing a randomised log
_MIN_IMBALANCE = 0.05  # in root mean squares of the column; a smaller one is tolerated in a log of any size
_MIN_COVERAGE = 0.25  # bounds the correction of the variance, so that an absent arm is still refused
_MAX_CERTAIN_SHARE = 0.01  # of events with the propensity 1
_ADVICE = "Log a period in which every arm has a chance with everyone, as with an Agent's min_probability."


def validate_overlap(dataset: Dataset, sums: ProductSums) -> None:
    """Raises `NoEstimate` unless every policy can be scored on the log."""
    log = dataset.log
    if log.propensity is not None and (share := float((log.propensity >= 1).mean())) > _MAX_CERTAIN_SHARE:
        raise NoEstimate(
            f"No estimate: in {format_percent(share)} of the events the propensity is 1, so the logger gave "
            f"the other arms no chance. {_ADVICE}"
        )
    products = sums.products.sum((0, 1))
    totals, squares = products[0, :-1], np.diagonal(products)[:-1]
    differences = sums.weighted.sum(0)[:, :-1] - totals
    # An arm that never met a level shows no variance there, so it gets at least its average variance.
    variances = np.maximum(sums.variances[:, :-1], sums.variances[:, :1] * squares / log.events)
    # An arm with too few events by chance also understates its variance, by the same factor.
    coverages = 1 + differences[:, :1] / log.events
    variances = variances / np.clip(coverages, _MIN_COVERAGE, 1)
    imbalances = _measure_imbalances(differences, variances, np.sqrt(squares * log.events))
    if not imbalances.any():
        return
    if imbalances[:, 0].any():
        arm = int(imbalances[:, 0].argmax())
        raise _build_coverage_error(quote_text(log.names[arm]), 1 + differences[arm, 0] / log.events)
    arm, column = divmod(int(imbalances.argmax()), imbalances.shape[1])
    name, feature = quote_text(log.names[arm]), quote_text(dataset.encoder.columns[column - 1].feature)
    if log.propensity is None:
        raise NoEstimate(
            f"No estimate: who got {name} depends on {feature}, and the log has no propensities, so some "
            f"visitors may have had no chance of it. Add each event's propensity; or, if {feature} was "
            "measured after the arm was shown, leave it out."
        )
    raise NoEstimate(
        f"No estimate: for some values of {feature}, the logger gave {name} no chance, or another than the "
        f"propensities say. {_ADVICE}"
    )


def validate_target_overlap(weights: Floats) -> None:
    """Raises `NoEstimate` unless the importance weights of a target policy have a mean of about 1."""
    difference, variance = np.array([weights.mean() - 1]), np.array([weights.var() / len(weights)])
    if _measure_imbalances(difference, variance, np.ones(1)).any():
        raise _build_coverage_error("the arms that this policy picks", float(weights.mean()))


def _measure_imbalances(differences: Floats, variances: Floats, scales: Floats) -> Floats:
    """Each difference relative to its scale, or 0 if it is small or within chance."""
    critical_value = -compute_normal_quantile(_ALPHA / 2 / differences.size)
    is_imbalanced = np.abs(differences) > np.maximum(
        critical_value * np.sqrt(variances), _MIN_IMBALANCE * scales
    )
    return np.where(is_imbalanced, np.abs(differences) / np.maximum(scales, 1), 0.0)


def _build_coverage_error(subject: str, coverage: float) -> NoEstimate:
    weighted = (
        f"Weighted by their propensities, those events stand for {format_percent(coverage)} of the visitors."
    )
    if coverage > 1:
        return NoEstimate(f"No estimate: the propensities of {subject} are too low to be right. {weighted}")
    return NoEstimate(
        f"No estimate: for some visitors, the logger gave {subject} no chance, or almost none. "
        f"{weighted} {_ADVICE}"
    )
