import pytest

from bandits import InputError
from bandits.planner import Plan


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"visitors": 3}, "from 100 to 1,000,000,000 visitors in all, not 84"),
        ({"visitors": 10**8}, "from 100 to 1,000,000,000 visitors"),
        ({"days": 366}, "at most 365"),
        ({"days_after": 3651}, "at most 3,650"),
        ({"runs": 10_001}, "at most 10,000"),
        ({"days": 200, "update_hours": 1}, "4,800 updates, and the limit is 2,500"),
        ({"rates": "2 3 4", "floor": 0.4}, "3 variants cannot each keep a minimum share of 40%"),
        ({"rates": "90 95", "trend": 0.2}, "above 100%"),
        ({"rates": "10 0.5%", "trend": -0.2}, "below 0%"),
        ({"alpha": 5}, "alpha must be from .* got 5"),
        ({"power": "100%"}, "power must be from 0.5 to 0.99, or from 50% to 99%; got '100%'"),
        ({"correlation": 1}, "correlation must be at most 0.99"),
        ({"order_values": [1, 2, 3]}, "one for each of the 2 variants; got 3"),
    ],
)
def test_plans_past_a_limit_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        Plan(**{"rates": "3%, 3.3%", "visitors": 4000, "days": 28} | changes)


def test_a_trend_moves_all_rates_by_the_same_points():
    plan = Plan("3%, 4%", 100, 10, trend=0.2)
    assert [*plan.rates_at(0), *plan.rates_at(1)] == pytest.approx([0.027, 0.037, 0.033, 0.043])
