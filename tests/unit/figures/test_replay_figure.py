import json

import pytest

import bandits
from bandits import InputError, figures
from bandits.figures.workspace import Workspace, current_workspace
from support.figures import flatten_nodes

QUICK_SETTINGS = {"policies": ["uniform", "ucb1"], "runs": 5}
EXPORT = b"userid,version,retention_1,retention_7\n" + b"1,secret-a,TRUE,FALSE\n2,=1+1,TRUE,TRUE\n" * 60


@pytest.fixture
def figure():
    with current_workspace.set(Workspace()):
        yield figures.create_figure("replay")


def upload_file(figure, content, **settings):
    return figure.parse_settings(
        figure.receive_files(figure.parse_settings(QUICK_SETTINGS | settings), [("secret.csv", content)])
    )


def find_nodes(figure, settings, *types):
    nodes = flatten_nodes(figure.build_view(settings, figure.compute_final_result(settings))["nodes"])
    return [node for node in nodes if node["type"] in types]


def list_warnings(figure, settings):
    return [note["text"] for note in find_nodes(figure, settings, "Note") if note["tone"] == "warning"]


def test_the_reader_is_asked_for_a_column_and_then_gets_the_librarys_result(figure):
    settings = upload_file(figure, EXPORT)
    assert find_nodes(figure, settings, "Table")[0]["rows"][0] == ["1", "secret-a", "TRUE", "FALSE"]
    answer = next(b["values"] for b in find_nodes(figure, settings, "Button") if "retention_7" in b["label"])
    assert "Which column holds the outcome?" in list_warnings(figure, settings)[0]

    settings = figure.apply_control_values(settings, answer | {"delay.kind": "fixed", "delay.values": "5"})
    expected = bandits.replay(bandits.read_log(EXPORT, reward_column=4), **QUICK_SETTINGS, delay="fixed:5")
    assert [node["text"] for node in find_nodes(figure, settings, "Sentence")] == [expected.verdict()]
    exports = figure.get_exports(settings, figure.compute_final_result(settings))
    assert exports["replay.csv"]() == expected.to_csv()


def test_a_link_holds_nothing_of_the_file(figure):
    link = figure.encode_link(
        figure.apply_control_values(upload_file(figure, EXPORT), {"log.reward_column": 4})
    )
    link_text = json.dumps(figures.links.decode_link("replay", link))
    assert "secret" not in link_text and "column" not in link_text
    other = figures.create_figure("replay")
    with current_workspace.set(Workspace()):
        assert "never a log" in list_warnings(other, other.resolve_link(other.parse_settings({}), link))[0]


def test_a_file_that_is_no_table_leaves_the_last_one_in_place(figure):
    settings = figure.apply_control_values(upload_file(figure, EXPORT), {"log.reward_column": 4})
    with pytest.raises(InputError, match="picture"):
        figure.receive_files(settings, [("photo.png", b"\x89PNG\r\n")])
    assert figure.compute_final_result(settings).log.events == 120


def test_a_log_too_small_shows_what_was_read_and_the_reason_but_no_estimate(figure):
    settings = upload_file(figure, b"arm,reward\nA,1\nB,0\n")
    assert "too small to tell" in list_warnings(figure, settings)[0]
    assert [node["caption"] for node in find_nodes(figure, settings, "Table", "LineChart")] == [
        "The first rows of your file",
        "The arms in the log",
    ]


def test_revenue_gets_rules_that_take_it(figure):
    settings = upload_file(
        figure, b"arm,revenue\n" + b"A,0\nB,25\nA,10\nB,0\n" * 30, policies=["thompson", "dats"]
    )
    outcomes = figure.compute_final_result(settings).replay
    assert [outcome.name for outcome in outcomes] == ["gaussian-thompson", "dats"]


def test_each_arms_own_delay_follows_a_change_of_log(figure):
    settings = figure.apply_control_values(
        figure.parse_settings(QUICK_SETTINGS), {"delay.kind": "fixed", "delay.separate": True}
    )
    assert str(settings.delay) == "fixed:100,100,100,100,100"
    assert figure.compute_final_result(
        upload_file(figure, EXPORT.replace(b"retention_1", b"x"), delay=str(settings.delay))
    ).replay


def test_partial_views_and_single_runs_can_be_shown(figure):
    settings = figure.parse_settings({"source": "news", "runs": 1})
    progress, partial = next(figure.compute_results(settings))
    nodes = list(
        flatten_nodes(json.loads(json.dumps(figure.build_view(settings, partial), allow_nan=False))["nodes"])
    )
    assert progress < 1
    assert [len(node["lines"]) for node in nodes if node["type"] == "LineChart"] == [4 + 1]


def test_the_labs_claim_that_close_rates_cannot_be_told_apart(figure):
    result = figure.compute_final_result(figure.parse_settings({"source": "headlines-4"})).replay
    assert [outcome.lift.clear for outcome in result] == [False] * 4
    assert "too small to tell" in result.verdict()


def test_the_page_and_the_library_give_one_verdict_by_default(figure):
    content = b"arm,visitors,conversions\nA,3000,90\nB,3000,170\n"
    settings = figure.parse_settings(figure.receive_files(figure.parse_settings({}), [("test.csv", content)]))
    verdict = bandits.replay(bandits.read_log(content)).verdict()
    assert [node["text"] for node in find_nodes(figure, settings, "Sentence")] == [verdict]
    assert "Thompson would have earned" in verdict
