"""The lab's Inside view has readable axes and exports its beliefs."""

import csv
import re

import pytest

import bandits
from bandits import figures
from bandits.environments.scenarios import SCENARIOS
from support.figures import flatten_nodes


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_inside_keeps_every_rules_axis_near_the_rewards(scenario):
    lab, rules = (
        figures.create_figure("lab"),
        [*bandits.POLICIES, "discounted-ucb:gamma=0.5", "sliding-window-ucb:window=5"],
    )
    if scenario == "context":
        rules = [name for name, kind in bandits.POLICIES.items() if not kind.unbounded_alternative]
    for start in range(0, len(rules), 8):
        chosen = {"scenario": scenario, "policies": rules[start : start + 8], "rounds": 250, "view": "inside"}
        settings = lab.apply_control_values(lab.parse_settings({}), chosen)
        run = lab.compute_final_result(settings)
        for t in (1, 3, 60, 110, 250):
            nodes = list(flatten_nodes(lab.build_view(settings.with_value("round", t), run)["nodes"]))
            assert nodes
            for node in nodes:
                assert node["type"] != "RowChart" or node["x"]["maximum"] <= 20
                assert not re.search(
                    r"[\d,]{17}",
                    node.get("text", "") + str([r["text"] for r in node.get("rows", ()) if "text" in r]),
                )


def test_insides_csv_has_the_beliefs():
    lab = figures.create_figure("lab")
    settings = lab.parse_settings(
        {"view": "inside", "rounds": 30, "delay": "instant", "policies": ["ucb1", "thompson"]}
    )
    rows = list(
        csv.DictReader(
            lab.get_exports(settings, run := lab.compute_final_result(settings))["inside.csv"]().splitlines()
        )
    )
    assert float(rows[19]["upper_B"]) == pytest.approx(run.traces[0].at(20).beliefs["upper"][1])
    assert rows[19]["draw_A"] == "" != rows[49]["draw_A"]
