"""The claims of the front page's small figures and of the later lessons."""

import pytest

from bandits import InputError, figures
from bandits.experiment import KEYS
from bandits.figures.registry import list_kinds
from bandits.simulation import growth
from support.figures import flatten_nodes
from support.lessons import compute_page_result, evaluate_page_numbers
from support.pages import list_figures, load_page_figure, load_try_settings

on_two_seeds = pytest.mark.parametrize("seed", [0, 2027])


@on_two_seeds
def test_more_random_pulls_leave_fewer_runs_stuck(seed):
    results = (
        compute_page_result("index.md", "toll", seed=seed, **{"policy.0.epsilon": value})
        for value in (0, 0.2)
    )
    none, some = (growth.stuck(result, 0) for result in results)
    assert none.interval[0] > some.interval[1]


@on_two_seeds
def test_what_a_wrong_prior_costs(seed):
    result = compute_page_result("beliefs.md", "wrong-prior", seed=seed)
    assert result.difference(2, 0).low > 0 and result.difference(3, 0).low > 0
    assert result.regret(0).mean < 1.2 * result.regret(1).mean
    assert result[2].shares[-1, 0] < 0.5 and result[3].stuck.mean() > 0.15 > result[0].stuck.mean()


def test_greedy_comes_close_only_in_a_short_game():
    result, variables = compute_page_result("beliefs.md", "optimal"), evaluate_page_numbers("beliefs.md")
    assert result.regret("greedy").mean < 1.25 * result.regret("thompson").mean
    assert variables["greedy"] > 3 * variables["thompson"]


@pytest.mark.parametrize(("looks", "false_winner_rate"), [(1, 0.051), (5, 0.142), (28, 0.275)])
def test_peeking_matches_independent_values(looks, false_winner_rate):
    peeks = compute_page_result("winner.md", "peeking", looks=looks)
    assert peeks.textbook.winner_share == pytest.approx(
        false_winner_rate, abs=4 * (false_winner_rate / 1000) ** 0.5
    )
    assert peeks.any_look.winner_share < 0.03


def test_the_answers_on_peeking():
    variables = evaluate_page_numbers("winner.md")
    assert (
        0.05 < variables["twice"] < 0.1
        and variables["once"] > variables["sequential"] + 0.1
        and variables["threshold"] > 2.5
    )


@on_two_seeds
def test_the_least_regret_is_not_the_surest_answer(seed):
    even, halving, top_two, thompson = tasks = compute_page_result("winner.md", "pick", seed=seed)
    assert min(tasks, key=lambda task: task.regret.mean) is thompson
    assert top_two.error_rates[-1].interval[1] < thompson.error_rates[-1].interval[0]
    assert halving.error_rates[-1].interval[1] < even.error_rates[-1].interval[0]


def test_context():
    result, variables = compute_page_result("context.md", "context"), evaluate_page_numbers("context.md")
    assert result.regret(0).mean == pytest.approx(2 * result.regret(0, 150).mean, rel=0.05)
    assert variables["doubled_ucb"] == pytest.approx(2 * variables["ucb"], rel=0.05)
    assert variables["doubled_linucb"] < 1.5 * variables["five_features"] < variables["ten_features"]
    assert variables["without_bonus"] > 1.3 * variables["with_bonus"]


def test_the_adversary():
    variables, (figure, settings) = (
        evaluate_page_numbers("adversary.md"),
        load_try_settings("adversary.md", "Remove the opponent"),
    )
    assert figure.compute_final_result(settings).difference("exp3", "ucb1").low > 0
    assert variables["exp3"] < variables["bound"]
    assert variables["longer_exp3"] / variables["exp3"] == pytest.approx(2, abs=0.2)
    assert variables["longer_ucb"] / variables["ucb"] == pytest.approx(4, abs=0.05)
    assert (
        compute_page_result("adversary.md", "adversary", policies=["thompson"]).regret(0).high
        < variables["exp3"]
    )


@pytest.mark.parametrize(
    "page", ["index", "traps", "testbed", "growth", "beliefs", "context", "adversary", "lab"]
)
def test_no_two_lines_of_a_chart_look_or_read_alike(page):
    charts = []
    for figure_page, figure_id, _ in list_figures():
        if figure_page == f"{page}.md":
            figure, settings = load_page_figure(figure_page, figure_id)
            _, partial_result = next(figure.compute_results(settings))
            nodes = flatten_nodes(figure.build_view(settings, partial_result)["nodes"])
            charts += [node for node in nodes if node["type"] == "LineChart"]
    assert charts
    for chart in charts:
        lines = [line for line in chart["lines"] if line["label"]]
        colours = {line.get("colour") for line in lines}
        assert len({line["label"] for line in lines}) == len(colours) == len(lines), chart["title"]


@pytest.mark.parametrize("kind", list_kinds())
def test_every_key_is_explained_to_authors(kind):
    for key, field in figures.create_figure(kind).settings_type.get_fields().items():
        assert (
            field.private
            or key in KEYS
            or field.help
            or field.label
            or isinstance(field, figures.ChoiceField)
        ), key


def test_a_teachers_challenge_runs_its_starter_and_no_links_code():
    figure, starter = (
        figures.create_figure("own-rule"),
        "def score(mean, pulls, t):\n    return mean + 0.3 / pulls**0.5\n",
    )
    challenge = {"title": "Week 3", "arms": {"random": 4}, "rival": "uniform", "rounds": 50}
    initial = figure.parse_block_settings({"code": starter, "challenge": challenge})
    assert "Won!" in str(figure.build_view(initial, figure.compute_final_result(initial)))
    for link in (
        figure.encode_link(initial.with_value("code", "1/0")),
        'try.code = "1/0", starter = "1/0", approved = "1/0"',
    ):
        race = figure.compute_final_result(figure.resolve_link(initial, link))
        assert not race.has_own_rule and race.error is None and race.result.experiment.rounds == 50
    for broken, message in (({"arms": [0.1, 0.2]}, "no rival"), (challenge | {"rivals": 1}, "Did you mean")):
        with pytest.raises(InputError, match=message):
            figure.parse_block_settings({"challenge": broken})
