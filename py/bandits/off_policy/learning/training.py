"""Fits a policy, and measures its gain by progressive validation (Blum, Kalai and Langford 1999)."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bandits.core import limits
from bandits.core.arrays import Floats
from bandits.core.errors import InputError, build_unknown_name_error
from bandits.core.scheduler import map_progress, run_to_completion
from bandits.core.validation import validate_integer, validate_number
from bandits.logs import Log
from bandits.logs.linear_rule import LinearRule
from bandits.off_policy.errors import NoEstimate
from bandits.off_policy.learning.dataset import FOLD_COUNT, Dataset, build_dataset
from bandits.off_policy.learning.overlap import validate_overlap
from bandits.off_policy.learning.policy import LearnedPolicy
from bandits.stats.estimates import Estimate
from bandits.stats.ridge import ArmModels, fit_arm_models


@dataclass(frozen=True)
class _Validation:
    gain: Estimate[float]
    single_arm_value: float


def learn_policy(log: Log, costs: Mapping[str, float] | None = None, *, seed: int = 0) -> LearnedPolicy:
    """Learn which arm to show to which visitor, and whether that beats the best single arm.

    Args:
        log: A log with features, from `read_log(..., features=[...])`.
        costs: What it costs to show an arm once, in the reward's units. An arm that is not named is free.
        seed: Decides the split of the visitors into folds.

    Raises:
        NoEstimate: If the log is too small, or its logger gave some arm no chance with some visitors.

    Examples:
        >>> from bandits.off_policy.learning.samples import build_offer_log
        >>> learned = learn_policy(build_offer_log())
        >>> learned.gain.low > 0
        True
        >>> learned.predict({"age": 60, "device": "desktop", "past_orders": 0})
        'free shipping'
    """
    return run_to_completion(stream_learning(log, costs, seed=seed))


def stream_learning(
    log: Log, costs: Mapping[str, float] | None = None, *, seed: int = 0
) -> Generator[float, None, LearnedPolicy]:
    """`learn_policy`, which yields the fraction done."""
    if isinstance(log, Log) and not log.features:
        raise InputError(
            "The log has no features. Name the columns that describe the visitor, with --features A,B "
            "or read_log(..., features=[...]).",
            "features",
        )
    dataset = build_dataset(log, validate_integer(seed, "seed", 0, limits.MAX_SEED), "learn")
    arm_costs = _parse_costs(costs or {}, dataset.log.names)
    if not dataset.encoder.columns:
        raise NoEstimate(
            "No estimate: every feature is constant, blank, or different for nearly every visitor."
        )
    sums = yield from map_progress(dataset.sum_products(), lambda fraction: 0.4 * fraction)
    validate_overlap(dataset, sums)
    products, weighted = sums.products.cumsum(0), sums.weighted.cumsum(0)
    models = []  # models[k] has seen the folds up to k
    for fold in range(FOLD_COUNT):
        models.append(fit_arm_models(products[fold], weighted[fold], dataset.column_groups))
        yield 0.4 + 0.2 * (fold + 1) / FOLD_COUNT
    sign = -1.0 if log.lower_is_better else 1.0
    validation = yield from map_progress(
        _validate_models(dataset, models, sign, arm_costs), lambda fraction: 0.6 + 0.4 * fraction
    )
    final = models[-1]
    coefficients = final.coefficients.copy()
    coefficients[:, 0] += dataset.log.mean_reward
    rule = LinearRule(
        dataset.encoder, coefficients, sign, arm_costs, products[-1][:, :-1, :-1], final.residual_variance
    )
    return LearnedPolicy(
        log=dataset.log,
        rule=rule,
        gain=validation.gain,
        best_arm=dataset.log.names[int((sign * final.means - arm_costs).argmax())],
        single_arm_value=validation.single_arm_value,
        notes=(*log.notes, *dataset.notes),
    )


def _parse_costs(costs: Mapping[str, float], names: Sequence[str]) -> Floats:
    if not isinstance(costs, Mapping):
        raise InputError(f"costs must map arms to numbers; got {costs!r:.40}.", "costs")
    arm_costs = np.zeros(len(names))
    for arm, cost in costs.items():
        if str(arm) not in names:
            raise build_unknown_name_error("arm", arm, names, "costs")
        arm_costs[names.index(str(arm))] = validate_number(cost, f"The cost of {arm!r:.40}", field="costs")
    return arm_costs


def _validate_models(
    dataset: Dataset, models: Sequence[ArmModels], sign: float, costs: Floats
) -> Generator[float, None, _Validation]:
    """Scores each fold with the model of the earlier folds alone, by the doubly robust estimator.

    Cross-fitting would make the folds' scores dependent, and so the interval too narrow.
    """
    log = dataset.log
    counts, gains, squares, model_variances, single_values = np.zeros((5, FOLD_COUNT))
    for block in dataset.iterate_blocks():
        for fold in range(1, FOLD_COUNT):
            model, events = models[fold - 1], slice(block.bounds[fold, 0], block.bounds[fold, -1])
            rows, matrix = block.rows[events], block.matrix[:, events]
            logged_arms, weights, indices = (
                log.arm[rows],
                dataset.inverse_propensities[rows],
                np.arange(len(rows)),
            )
            predictions = matrix[:-1].T @ model.coefficients.T
            corrections = sign * weights * (matrix[-1] - predictions[indices, logged_arms])
            net_predictions = sign * predictions - costs
            policy_arms, single_arm = net_predictions.argmax(1), int((sign * model.means - costs).argmax())
            is_policy_arm, is_single_arm = logged_arms == policy_arms, logged_arms == single_arm
            single_scores = net_predictions[:, single_arm] + np.where(is_single_arm, corrections, 0)
            differences = (
                net_predictions[indices, policy_arms]
                + np.where(is_policy_arm, corrections, 0)
                - single_scores
            )
            counts[fold] += len(rows)
            gains[fold] += differences.sum()
            squares[fold] += differences @ differences
            model_variances[fold] += (
                models[-1].residual_variance * (weights[is_policy_arm != is_single_arm] ** 2).sum()
            )
            single_values[fold] += single_scores.sum()
        yield block.progress
    # A later fold's model is closer to the final one, so it weighs more.
    fold_weights = np.sqrt(np.arange(FOLD_COUNT))
    fold_weights /= fold_weights @ counts
    sample_variance = fold_weights**2 @ (squares - gains**2 / np.maximum(counts, 1))
    # Where the two policies seldom differ, those events may hold no success, and so seem free of noise.
    variance = max(sample_variance, fold_weights**2 @ model_variances)
    gain = Estimate(float(fold_weights @ gains), float(np.sqrt(variance)), int(counts.sum()))
    return _Validation(gain, sign * float(fold_weights @ single_values) + log.mean_reward)
