"""Reading settings from text boxes, blocks and links."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bandits import POLICIES, Experiment, figures, run
from bandits.core import formatting
from bandits.core.errors import InputError
from bandits.figures import FloatField, FloatListField, IntegerField, Line, downsample_indices, links
from bandits.views.nodes import to_data
from support.figures import flatten_nodes

PLAIN_DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=6), inner, max_size=2),
    max_leaves=5,
)
BLOCK = {"arms": [0.6, 0.4], "policies": ["epsilon-greedy", "ucb1:c=0.5"], "rounds": 50, "runs": 5}


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [
        (FloatField(0), " 0,25 ", 0.25),
        (FloatField(0), "−1.5", -1.5),
        (IntegerField(0), "20,000", 20_000),
        (IntegerField(0), "1 000 000", 10**6),
        (IntegerField(0), "1e6", 10**6),
        (FloatListField([]), "0.6,0.5, 0.4,", [0.6, 0.5, 0.4]),
        (FloatListField([]), "[0.6 0.5]", [0.6, 0.5]),
        (FloatListField([]), "0,6; 0,5", [0.6, 0.5]),
        (FloatListField([]), "0,6, 0,5", [0.6, 0.5]),
        (FloatListField([]), "1, 0", [1, 0]),
        (FloatListField([]), "1,0", [1, 0]),
    ],
)
def test_typed_numbers_are_read_as_people_write_them(field, text, value):
    assert field.parse_value(text, "It") == value


@pytest.mark.parametrize("text", ["", "1,5", "2.5", "nan", "inf", "-1", True, 10**400, 2**53, [1]])
def test_what_is_not_an_integer_is_refused(text):
    with pytest.raises(InputError, match="The seed must be a whole number"):
        IntegerField(0).parse_value(text, "The seed")


@pytest.mark.parametrize(("kind", "block"), [("simulator", {}), ("experiment", BLOCK)])
@given(data=st.data(), value=PLAIN_DATA)
def test_any_value_is_taken_or_refused_with_a_message(kind, block, data, value):
    figure = figures.create_figure(kind)
    key = data.draw(st.sampled_from([*figure.settings_type.get_fields(), "policy.1.c", "policy.9.c"]))
    with suppress(InputError):
        settings = figure.apply_control_values(figure.parse_settings(block), {key: value})
        assert figure.resolve_link({}, figure.encode_link(settings), settings) == settings


def test_an_error_names_its_setting():
    for settings, field, message in [({"epsilom": 0}, "epsilom", "'epsilon'"), ({"runs": 0}, "runs", "Runs")]:
        with pytest.raises(InputError, match=message) as raised:
            figures.render_figure("simulator", settings)
        assert raised.value.field == field
    with pytest.raises(InputError, match="Did you mean 'simulator'"):
        figures.create_figure("simulater")


def test_a_version_1_link_keeps_its_meaning():
    link = (
        "1.eJw1jNsKAjEMRP9lnsMSV0Xor4gsxaZuoRdpLD6I_24W9WnOJMN5Iabb6AIHTWVk_2gdBLlryq3C8TTvCdcNjoTe"
        "Rg0KNzOztVGNdxuqSIA7_RZwdeRM8L3Y4GwO4ulwIcQuui7fc_RZhRDE0vTmWNtzKeLr__n-AOfqMUs"
    )
    settings = figures.create_figure("simulator").resolve_link({}, link)
    assert (settings.epsilon, settings.rounds, settings.means) == (0.23, 2000, [0.2, 0.4])


def test_an_attribute_and_its_stored_key_are_independent():
    class Settings(figures.FigureSettings):
        run_count: int = figures.setting("runs", IntegerField(100, 1))
        cursor: int | None = figures.setting("round", IntegerField(None, view_only=True))

    settings = Settings.from_data({"runs": "2,000"}).with_value("round", 3)
    assert settings == Settings(run_count=2000, cursor=3)
    assert (settings.to_data(), settings.get_computation_inputs()) == (
        {"runs": 2000, "round": 3},
        {"runs": 2000},
    )
    with pytest.raises(InputError, match="Unknown setting 'run_count'"):
        Settings.from_data({"run_count": 1})
    with pytest.raises(AttributeError, match="cannot assign"):
        settings.run_count = 1


def test_punctuation_after_a_pasted_link_is_ignored():
    figure = figures.create_figure("simulator")
    settings = figure.parse_settings({"seed": 12345})
    assert figure.resolve_link({}, f"{figure.encode_link(settings)}).") == settings


def test_a_link_spells_out_default_parameters():
    view = figures.render_figure("experiment", BLOCK)
    assert "epsilon=0.1" in links.decode_link("experiment", view["link"])["policies"][0]


@given(position=st.integers(0, 150), inserted=st.text(max_size=3))
@example(position=150, inserted="")
def test_a_corrupted_link_never_gives_other_settings(position, inserted):
    figure = figures.create_figure("simulator")
    settings = figure.parse_settings({"seed": 12345})
    link = figure.encode_link(settings)
    for corrupted in (link[:position] + inserted, link[:position] + inserted + link[position + 1 :]):
        with suppress(InputError):
            assert figure.resolve_link({}, corrupted) == settings


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("2.abc", "newer version"),
        (links.encode_link("lab", {}), "another kind"),
        (links.encode_link("simulator", {"arms": "0" * links.MAX_BYTES}), "damaged"),
        ("try.epsilon = ", "damaged"),
    ],
    ids=["version", "kind", "size", "pairs"],
)
def test_a_link_that_cannot_be_used_says_why(link, message):
    with pytest.raises(InputError, match=message):
        figures.create_figure("simulator").resolve_link({}, link)


def test_a_figure_imports_no_other_kind():
    script = "import sys, bandits.figures as f; f.create_figure('simulator'); print(*sys.modules)"
    source = Path(figures.__file__).parents[2]
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=source, text=True).split()
    assert [name for name in loaded if ".kinds." in name] == ["bandits.figures.kinds.simulator"]


@given(size=st.integers(1, 5000), log=st.booleans())
def test_downsampling_keeps_both_ends_and_few_points(size, log):
    indices = downsample_indices(np.arange(1, size + 1), log=log)
    assert (indices[0], indices[-1]) == (0, size - 1)
    assert len(indices) <= 200
    assert (np.diff(indices) > 0).all()


def test_what_json_cannot_hold_becomes_null():
    line = to_data(Line("A", np.arange(2), np.array([np.nan, 1.5]), colour=np.int64(3)))
    assert json.dumps(line) == '{"label": "A", "x": [0, 1], "y": [null, 1.5], "colour": 3, "style": "line"}'


def test_numbers_are_formatted_alike_on_every_platform():
    assert [formatting.format_number(value) for value in (1234.56, -0.01, -2, np.nan)] == [
        "1,234.6",
        "0.0",
        "−2.0",
        "–",
    ]
    assert [formatting.format_signed(value) for value in (2, 0.01, -2)] == ["+2.0", "0.0", "−2.0"]
    assert formatting.format_percent(0.125 + 1e-16) == formatting.format_percent(0.125 - 1e-16)


def test_the_default_figure_takes_an_experiment_file_as_it_is(capsys):
    experiment = Experiment(**BLOCK, delay="fixed:3", ties="first", at=[10, 50])
    nodes = list(flatten_nodes(figures.render_figure(None, experiment.to_dict())["nodes"]))
    sliders = {node["label"]: node["value"] for node in nodes if node["type"] == "Slider"}
    assert sliders == {"ε-greedy: ε": 0.1, "UCB1: c": 0.5}
    sentence, code = (next(n["text"] for n in nodes if n["type"] == kind) for kind in ("Sentence", "Code"))
    exec(code, {})
    assert capsys.readouterr().out.strip() == sentence == run(experiment).verdict()


def test_a_slider_changes_one_of_two_policies_of_one_type():
    figure = figures.create_figure()
    settings = figure.apply_control_values(
        figure.parse_settings(BLOCK | {"policies": ["ucb1:c=1", "ucb1:c=2"]}), {"policy.1.c": 0.3}
    )
    nodes = figure.build_view(settings, figure.compute_final_result(settings))["nodes"]
    lines = next(node for node in nodes if node["type"] == "LineChart")["lines"]
    assert [line["label"] for line in lines] == ["UCB1 (c = 1)", "UCB1 (c = 0.3)"]
    assert lines[0]["colour"] != lines[1]["colour"]


@pytest.mark.parametrize("policy", POLICIES)
def test_the_default_figure_shows_any_rule_even_for_one_run(policy):
    view = figures.render_figure(None, {"arms": {"random": 3}, "policies": [policy], "rounds": 5, "runs": 1})
    table = next(node for node in view["nodes"] if node["type"] == "Table")
    assert table["columns"] == ["Rule", "Best arm", "Regret"]
    assert "nan" not in json.dumps(table["rows"])
