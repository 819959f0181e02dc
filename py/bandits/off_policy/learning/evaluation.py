"""Scores a fixed function of the features on a log (Dudík, Langford and Li 2011)."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bandits.core import limits
from bandits.core.arrays import Floats
from bandits.core.errors import InputError, build_unknown_name_error
from bandits.core.scheduler import run_to_completion
from bandits.core.validation import validate_integer, validate_number
from bandits.logs import Log
from bandits.logs.encoding import list_feature_values
from bandits.off_policy.learning.dataset import FOLD_COUNT, build_dataset
from bandits.off_policy.learning.overlap import validate_overlap, validate_target_overlap
from bandits.stats.importance import PolicyValue, estimate_policy_values
from bandits.stats.ridge import fit_arm_models

type TargetPolicy = Callable[[dict[str, Any]], object]

_SUM_TOLERANCE = 1e-3


def evaluate_policy(log: Log, policy: TargetPolicy, *, seed: int = 0) -> PolicyValue:
    """The mean reward that a policy would have earned, by IPS, SNIPS and the doubly robust estimator.

    Args:
        log: A log that the policy was not learned from.
        policy: Takes one visitor's features as a dict, and returns an arm, or a mapping from arms to their
            probabilities. A blank is NaN in a numeric feature, and None in a categorical one.
        seed: Decides the folds of the doubly robust estimator's model.

    Raises:
        NoEstimate: If the log is too small, or its logger gave the policy's arms no chance.

    Examples:
        >>> from bandits.off_policy.learning.samples import build_offer_log
        >>> value = evaluate_policy(build_offer_log(), lambda row: "discount" if row["age"] < 40 else "plain")
        >>> value.doubly_robust_se < 0.01
        True
    """
    if not callable(policy):
        raise InputError(f"policy must be a function of a visitor's features; got {policy!r:.40}.", "policy")
    dataset = build_dataset(log, validate_integer(seed, "seed", 0, limits.MAX_SEED), "evaluate_policy")
    log, sums = dataset.log, run_to_completion(dataset.sum_products())
    if log.propensity is None:
        validate_overlap(dataset, sums)
    # The target is fixed, so a fold's model may use all the other folds.
    other_products, other_weighted = (
        sums.products.sum(0) - sums.products,
        sums.weighted.sum(0) - sums.weighted,
    )
    models = [
        fit_arm_models(other_products[fold], other_weighted[fold], dataset.column_groups)
        for fold in range(FOLD_COUNT)
    ]
    weights, logged_predictions, target_predictions = np.empty((3, len(log.arm)))
    for block in dataset.iterate_blocks():
        start, stop = int(block.rows.min()), int(block.rows.max()) + 1
        probabilities = _call_policy(policy, log, start, stop)
        for fold, model in enumerate(models):
            events = slice(block.bounds[fold, 0], block.bounds[fold, -1])
            rows = block.rows[events]
            predictions = block.matrix[:-1, events].T @ model.coefficients.T + log.mean_reward
            weights[rows] = probabilities[rows - start, log.arm[rows]] * dataset.inverse_propensities[rows]
            logged_predictions[rows] = predictions[np.arange(len(rows)), log.arm[rows]]
            target_predictions[rows] = (probabilities[rows - start] * predictions).sum(1)
    validate_target_overlap(weights)
    scores = target_predictions + weights * (log.reward - logged_predictions)
    (value,) = estimate_policy_values(
        np.zeros_like(log.arm), log.weight, log.reward, weights, scores, np.zeros(1)
    )
    return value


def _call_policy(policy: TargetPolicy, log: Log, start: int, stop: int) -> Floats:
    """Each arm's probability for those rows, shape (rows, arms)."""
    columns = {
        name: list_feature_values(feature, slice(start, stop)) for name, feature in log.features.items()
    }
    arm_indices = {name: index for index, name in enumerate(log.names)}
    probabilities = np.zeros((stop - start, len(log.names)))
    for row in range(stop - start):
        result = policy({name: values[row] for name, values in columns.items()})
        is_random = isinstance(result, Mapping)
        for arm, probability in result.items() if isinstance(result, Mapping) else [(result, 1.0)]:
            if str(arm) not in arm_indices:
                raise build_unknown_name_error("arm from policy", arm, log.names, "policy")
            probabilities[row, arm_indices[str(arm)]] = (
                validate_number(probability, "A probability from policy", 0, 1, "policy")
                if is_random
                else 1.0
            )
    totals = probabilities.sum(1)
    if np.abs(totals - 1).max() > _SUM_TOLERANCE:
        total = totals[np.abs(totals - 1).argmax()]
        raise InputError(f"The probabilities from policy must add up to 1; got {total:g}.", "policy")
    return probabilities
