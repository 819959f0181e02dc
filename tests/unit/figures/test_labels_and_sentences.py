"""A figure's labels are distinct, and its sentences agree with its tables."""

import re

from hypothesis import given
from hypothesis import strategies as st

import bandits
from bandits import figures
from bandits.policies.series_styles import assign_styles
from support.figures import flatten_nodes


def find_nodes(kind, node_type, **settings):
    return [
        node
        for node in flatten_nodes(figures.render_figure(kind, settings)["nodes"])
        if node["type"] == node_type
    ]


def test_equal_arms_give_growth_a_reason():
    assert (
        "no rule has any regret" in find_nodes("growth", "Sentence", arms=[0.5, 0.5], rounds=1000)[0]["text"]
    )


def test_lines_and_their_labels_differ():
    rules = bandits.Experiment([0, 1], [f"ucb1:c={1 - 10.0**-n}" for n in range(1, 9)]).policies
    assert (
        len({style["colour"] for style in assign_styles(rules)}) == len({rule.label for rule in rules}) == 8
    )
    table = find_nodes("lab", "Table", view="sweep", sweep="ucb1.c", values=[0.99999, 1], rounds=20, runs=2)[
        -1
    ]
    assert table["columns"] == ["Rule", "0.99999", "1"]
    gradients = [
        f"gradient:step_size={size},baseline={base}" for base in ("true", "false") for size in (0.1, 0.4)
    ]
    sliders = list(find_nodes("testbed", "Slider", policies=gradients, runs=10, rounds=10))
    assert sliders and not any("#" in slider["label"] for slider in sliders)


@given(st.integers(0, 999), st.integers(20, 200))
def test_a_sentence_rounds_as_its_table_does(seed, rounds):
    view = figures.render_figure(
        "lab", {"seed": seed, "rounds": rounds, "delay": "instant", "policies": ["uniform", "greedy"]}
    )
    view_nodes = list(flatten_nodes(view["nodes"]))
    table = str(next(node["rows"] for node in view_nodes if node["type"] == "Table"))
    sentence = next(node["text"] for node in view_nodes if node["type"] == "Sentence")
    amounts = re.findall(r"[\d.]+ ± [\d.]*\d", sentence)
    assert amounts
    assert [amount for amount in amounts if amount not in table] == []
