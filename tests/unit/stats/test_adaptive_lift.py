import numpy as np
import pytest

from bandits.stats.adaptive_lift import RewardSums, WeightedLiftEstimator, estimate_naive_lift


def test_the_naive_lift_equals_the_textbook_formula():
    conversions = np.array([10.0, 80])
    lift = estimate_naive_lift(RewardSums(np.array([100.0, 400]), conversions, conversions))
    assert (lift.values, lift.standard_errors) == pytest.approx((0.1, (0.09 / 100 + 0.16 / 400) ** 0.5))


def test_the_running_sums_equal_the_formula_over_single_visitors():
    rng, estimator, scores, weights = np.random.default_rng(0), WeightedLiftEstimator(1), [], []
    for batch_size in (30, 1, 200, 0, 77):
        shares, predictions = rng.dirichlet([2, 2, 2]), rng.random(2)
        is_chosen = rng.choice(3, batch_size, p=shares)[:, None] == np.arange(2)
        is_converted = (rng.random(batch_size) < 0.4)[:, None]
        gamma = predictions + np.where(is_chosen, (is_converted - predictions) / shares[:2], 0)
        scores += list(gamma[:, 1] - gamma[:, 0])
        weights += [np.sqrt(shares[0] * shares[1])] * batch_size
        conversions = (is_chosen & is_converted).sum(0)[None]
        sums = RewardSums(is_chosen.sum(0)[None], conversions, conversions)
        estimator.add_batch(batch_size, shares[None, :2], predictions[None], sums)
    h, expected_lift = np.array(weights), np.average(scores, weights=weights)
    expected_error = np.sqrt((h**2 * (np.array(scores) - expected_lift) ** 2).sum()) / h.sum()
    lift = estimator.estimate_lift()
    assert [*lift.values, *lift.standard_errors] == pytest.approx([expected_lift, expected_error], rel=1e-10)
