"""The lab's actions apply in every scenario."""

import pytest

from bandits import InputError, figures
from bandits.environments.scenarios import SCENARIOS


def test_going_gaussian_works_in_every_scenario_and_a_sweep_of_nothing_is_refused():
    lab = figures.create_figure("lab")
    for scenario in SCENARIOS:
        settings = lab.parse_settings(
            lab.apply_action(
                lab.apply_control_values(lab.parse_settings({}), {"scenario": scenario}), "go-gaussian"
            )
        )
        assert not settings.arms.binary
    with pytest.raises(InputError, match="Unknown setting to vary 'gaps'"):
        lab.parse_settings({"sweep": "gaps"})
