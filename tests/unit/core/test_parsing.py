"""The page, the command line and TOML read typed numbers alike."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandits import Experiment, InputError, figures
from bandits.core import parsing
from bandits_cli.app import dispatch_command


def apply_lab_controls(arms, values):
    lab = figures.create_figure("lab")
    return lab.apply_control_values(lab.parse_settings({"arms": [0.5] * arms}), values).to_data()


@pytest.mark.parametrize(
    ("arms", "kind", "text", "expected"),
    [
        (3, "fixed", "100,200,300", "fixed:100,200,300"),
        (2, "fixed", "1,500", "fixed:1,500"),
        (2, "fixed", "1,000", "fixed:1000"),
        (2, "fixed", "1,500; 2,500", "fixed:1500,2500"),
        (2, "batch", "1,500", "batch:1500"),
        (2, "loss", "0,25", "loss:0.25"),
        (3, "pareto", "0.2,1,1", "pareto:0.2,1,1"),
    ],
)
def test_a_delay_means_the_same_everywhere(capsys, arms, kind, text, expected):
    toml = f'arms = {[0.5] * arms}\npolicies = ["ucb1"]\ndelay = "{kind}:{text}"'
    assert str(Experiment.from_toml(toml).delay) == expected
    assert apply_lab_controls(arms, {"delay.kind": kind, "delay.values": text})["delay"] == expected
    options = f"run --arms {','.join(['0.5'] * arms)} -p ucb1 --rounds 9 --format json --delay".split()
    assert dispatch_command([*options, f"{kind}:{text}"]) == 0
    out, err = capsys.readouterr()
    assert f'"{expected}"' in out
    assert ("read as 2 values, 1 and 500" in err) == (expected == "fixed:1,500")


def test_a_list_of_the_wrong_length_is_not_taken_for_one_huge_number():
    with pytest.raises(InputError, match="3 values, but there are 4 arms"):
        apply_lab_controls(4, {"delay": "fixed:1", "delay.values": "100,200,300"})


def test_a_thousand_is_never_read_as_one():
    lab = figures.create_figure("lab")
    settings = lab.parse_settings({"policies": ["sliding-window-ucb", "ucb1"]})
    assert "window=1000" in lab.apply_control_values(settings, {"policy.0.window": "1,000"}).policies[0].spec
    with pytest.raises(InputError, match="could mean 1000 or 1"):
        lab.apply_control_values(settings, {"policy.1.c": "1,000"})
    with pytest.raises(InputError, match="could mean 4000 or 4"):
        lab.apply_control_values(settings, {"rounds": "4.000"})


@given(st.lists(st.integers(0, 10**7), min_size=2, max_size=5), st.sampled_from([",", ", ", " ", "; "]))
def test_whole_numbers_read_back(numbers, separator):
    assert parsing.split_numbers(separator.join(map(str, numbers)), "", integer=True) == list(
        map(str, numbers)
    )
    grouped = "; ".join(f"{number:,}" for number in numbers)
    assert parsing.split_numbers(grouped, "", integer=True) == list(map(str, numbers))
