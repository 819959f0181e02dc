"""The lesson "When a test lies": each cause deceives the calculator, and not the analysis."""

import pytest

from bandits import InputError, rng
from bandits.figures import create_figure
from bandits.figures.kinds.false_winner import scenarios
from support.pages import load_page_figure, load_try_settings

PAGE = "false-winners.md"


@pytest.mark.parametrize(
    ("figure_id", "link_text", "min_count"),
    [
        ("ramp", "Start B at 10%", 35),
        ("late", "Let them wait up to a week", 35),
        ("orders", "Give A rare, huge orders", 10),
    ],
)
def test_a_cause_deceives_only_the_calculator(figure_id, link_text, min_count):
    figure, harmless_settings = load_page_figure(PAGE, figure_id)
    harmless = figure.compute_final_result(harmless_settings)
    flawed = figure.compute_final_result(load_try_settings(PAGE, link_text)[1])
    # At 5%, a count above 7 of 50 has a probability of 0.3%.
    assert harmless.calculator.count <= 7 and flawed.calculator.count >= min_count
    assert harmless.analysis.count <= 3 and flawed.analysis.count <= 3


def test_late_conversions_deceive_a_comparison_within_each_day():
    test = scenarios.LateConversions(7, lift=0).simulate_test(
        rng.derive_keys(0, rng.Stream.LOG, range(1), 2)[0]
    )
    rates = (test.rewards / test.visitors)[scenarios.RAMP_DAY : scenarios.RAMP_DAY + 3]
    assert rates[:, 0].min() > scenarios.BASE_RATE > rates[:, 1].max()
    assert test.log.events == (scenarios.DAY_COUNT - 7) * scenarios.VISITORS_PER_DAY


def test_a_strength_outside_the_scenarios_range_is_refused():
    with pytest.raises(InputError, match=r"strength must be at most 0\.9, not 7"):
        create_figure("false-winner").parse_settings({"cause": "ramp", "strength": 7})
