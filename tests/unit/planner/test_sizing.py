import pytest

from bandits.planner import Design, Plan, estimate_power, find_detectable_lift, find_sample_size, how_long

DESIGN = Design("3%, 3.6%", 2000)


def test_the_length_is_the_first_that_reaches_the_power():
    size = find_sample_size(DESIGN)
    assert estimate_power(DESIGN, size.days - 1).fraction < 0.8 <= size.power
    assert size.horizon == 2000 * size.days
    assert f"needs {size.days} days, or a horizon of {size.horizon:,} visitors" in how_long(DESIGN)


def test_a_horizon_lies_between_one_look_and_no_horizon():
    plan = Plan("3%, 3.6%", 2000, 28)
    assert plan.days_needed(planned=True) == plan.textbook_days
    assert plan.textbook_days < find_sample_size(plan).days < plan.days_needed(planned=False)


@pytest.mark.parametrize("changes", [{"alpha": "1%"}, {"power": 0.9}, {"order_values": 60}])
def test_a_stricter_or_noisier_test_is_longer(changes):
    assert find_sample_size(Design("3%, 3.6%", 2000, **changes)).days > 1.2 * find_sample_size(DESIGN).days


def test_a_covariate_shortens_the_test_by_its_squared_correlation():
    unadjusted, adjusted = (
        find_sample_size(Design("3%, 3.3%", 500, correlation=rho)).days for rho in (0, 0.7)
    )
    assert adjusted / unadjusted == pytest.approx(1 - 0.7**2, abs=0.04)


def test_the_detectable_lift_has_the_required_power():
    lift = find_detectable_lift(Design("3%, 9%, 1%", 4000), 14)
    power = estimate_power(Design([0.03, 0.03 * (1 + lift), 0.03], 4000), 14).fraction
    assert 0.8 <= power < 0.82


def test_a_worse_variant_is_sized_to_show_the_loss():
    assert "to show that B is worse than A" in how_long(Design("3.6%, 3%", 2000))


def test_lifts_that_cannot_be_found_get_no_number():
    assert find_sample_size(Design("3%, 3%", 2000)) is None
    assert "too small to find" in how_long(Design([0.03, 0.03 + 1e-9], 2000))
    assert find_detectable_lift(Design("90%, 95%", 10), 2) is None
    assert find_detectable_lift(Design("0%, 5%", 1000), 20) is None
