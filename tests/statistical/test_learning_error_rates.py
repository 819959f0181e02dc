"""A quick version of the error rate and power in benchmarks/bench_learn.py."""

import numpy as np
import pytest

from bandits import learn_policy
from support.personalised_logs import simulate_traffic


@pytest.mark.parametrize(
    "options", [{}, {"is_revenue": True}, {"has_ramp": True, "arm_lifts": (0, 0.005, 0)}]
)
def test_a_gain_is_seldom_claimed_where_there_is_none(options):
    claims = [learn_policy(simulate_traffic(seed, 3000, **options).read_log()).pays for seed in range(20)]
    assert sum(claims) <= 2


def test_most_of_a_real_gain_is_found():
    visitors = simulate_traffic(1000, 20_000, effect=1)
    policies = [learn_policy(simulate_traffic(seed, 20_000, effect=1).read_log()) for seed in range(4)]
    gains = [visitors.compute_gain(policy.predict(visitors.to_csv())) for policy in policies]
    assert visitors.possible_gain == pytest.approx(0.02, abs=0.001)
    assert np.mean(gains) >= 0.8 * visitors.possible_gain and sum(policy.pays for policy in policies) >= 3
