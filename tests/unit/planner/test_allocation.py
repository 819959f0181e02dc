"""The simulated bandit's shares, against Beta draws."""

import numpy as np
import pytest

from bandits.planner import Plan, compare, simulation
from bandits.stats.allocation import apply_share_floor, approximate_best_rate_probabilities


@pytest.mark.parametrize(
    ("rates", "visitors", "floor", "max_error"),
    [
        ("3%, 3.3%", 4000, 0.05, 0.01),
        ("3%, 3.3%, 3.3%, 2%", 40_000, 0, 0.03),
        ("3%, 4%", 10, 0.05, 0.04),
        ("0.1%, 0.2%, 0.1%", 300, 0, 0.04),
        ("50%, 60%, 97%, 99%", 10, 0, 0.04),
        ("1 2 3 4 5 6 7 8 9 10", 50, 0.05, 0.04),
    ],
)
def test_probabilities_match_beta_draws_on_the_counts_that_tests_reach(
    monkeypatch, rates, visitors, floor, max_error
):
    rng, errors = np.random.default_rng(0), []

    def record_errors(visitor_counts, conversions):
        for n, s, actual in zip(
            visitor_counts,
            conversions,
            approximate_best_rate_probabilities(visitor_counts, conversions),
            strict=True,
        ):
            best = rng.beta(1 + s, 1 + n - s, (40_000 if len(n) < 10 else 10_000, len(n))).argmax(1)
            errors.append(np.abs(np.bincount(best, minlength=len(n)) / len(best) - actual).max())
        return approximate_best_rate_probabilities(visitor_counts, conversions)

    monkeypatch.setattr(simulation, "approximate_best_rate_probabilities", record_errors)
    compare(Plan(rates, visitors, 10, floor=floor, runs=3))
    assert len(errors) == 27 and max(errors) < max_error


def test_shares_keep_the_floor_and_sum_to_one():
    visitor_counts, conversions = np.full((2, 3), 1e4), np.array([[100.0, 900, 100], [100, 100, 100]])
    assert apply_share_floor(
        approximate_best_rate_probabilities(visitor_counts, conversions), 0.05
    ) == pytest.approx(np.array([[0.05, 0.9, 0.05], [1 / 3] * 3]))
    assert (apply_share_floor(approximate_best_rate_probabilities(visitor_counts, conversions), 0) > 0).all()
