"""A site author's rules and environments in a figure."""

import pytest

import bandits
from bandits.figures import create_figure
from bandits.figures.author_code import AuthorCode
from bandits.figures.workspace import Workspace, current_workspace
from support.course import AUTHOR_FILES, write_author_code
from support.figures import flatten_nodes

BLOCK = {"arms": "seasons.py:period=50", "policies": ["curious.py:c=2", "ucb1"], "rounds": 120, "runs": 4}


@pytest.fixture
def figure(tmp_path, monkeypatch):
    write_author_code(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(next(tmp_path.glob("*.whl")))
    with current_workspace.set(Workspace(AuthorCode(AUTHOR_FILES))):
        yield create_figure()


def test_controls_links_and_the_python_script_keep_the_authors_code(figure):
    initial = figure.parse_block_settings(BLOCK | {"controls": ["environment.period"]})
    changed = figure.apply_control_values(initial, {"policy.0.c": 0.5, "vary.environment.period": 20})
    settings = figure.resolve_link(initial, figure.encode_link(changed))
    assert settings.to_data()["arms"] == "seasons.py:period=20"
    assert settings.to_data()["policies"][0] == "curious.py:c=0.5"

    result = figure.compute_final_result(settings)
    nodes = flatten_nodes(figure.build_view(settings, result)["nodes"])
    namespace = {}
    exec(next(node["text"] for node in nodes if node["type"] == "Code"), namespace)
    assert namespace["result"].rows() == result.rows()


def test_the_lab_names_the_authors_environment_and_offers_no_arms_editor(figure):
    lab = create_figure("lab")
    settings = lab.parse_block_settings(BLOCK | {"view": "inside"})
    nodes = list(flatten_nodes(lab.build_view(settings, lab.compute_final_result(settings))["nodes"]))
    assert f"arms pay as {settings.arms.environment.title} says." in str(nodes)
    assert [node["key"] for node in nodes if node.get("key", "").startswith("arms.")] == []


def test_a_link_cannot_run_a_file_that_the_author_did_not_list(figure, tmp_path):
    (tmp_path / "other.py").write_text(AUTHOR_FILES["curious.py"])
    with pytest.raises(bandits.InputError, match="never runs by itself"):
        figure.resolve_link(figure.parse_block_settings(BLOCK), 'try.policies = ["other.py"]')
