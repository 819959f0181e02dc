"""The planned length against the real analysis. benchmarks/bench_planner_power.py uses many more tests."""

import pytest

from bandits.planner import Design, find_sample_size
from support.planner_trials import measure_power

TEST_COUNT = 150


@pytest.mark.parametrize("rates", ["3%, 3.9%", "3%, 3.2%, 2.9%, 4.6%, 3%"])
def test_analyse_achieves_the_planned_power(rates):
    design = Design(rates, visitors=2200)
    size = find_sample_size(design)
    standard_error = (size.power * (1 - size.power) / TEST_COUNT) ** 0.5
    assert measure_power(design, size, TEST_COUNT) == pytest.approx(size.power, abs=3 * standard_error)
