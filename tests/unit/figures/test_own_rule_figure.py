import pytest

import bandits
from bandits import figures
from bandits.environments.scenarios import SCENARIOS
from bandits.figures import links
from bandits.figures.kinds.own_rule.challenges import CHALLENGES
from bandits.figures.kinds.own_rule.examples import EXAMPLES

# Each does what its challenge's hint says.
SOLUTIONS = {
    "small-rates": EXAMPLES["score"].code.replace("1 /", "0.5 /"),
    "swapping": """
from bandits import IndexPolicy
class Recent(IndexPolicy):
    def start(self, state):
        state.memory.estimate = state.zeros() + 1
    def scores(self, state):
        return state.memory.estimate
    def learn(self, state, arrivals):
        estimate = state.memory.estimate
        arrivals.add(estimate, (arrivals.reward - estimate[arrivals.run, arrivals.arm]) / 10)
""",
    "crowd": """
from bandits import Policy
class Settle(Policy):
    def choose(self, state):
        return state.best((state.sums + 2) / (state.counts + 2.5))
""",
}


@pytest.fixture
def figure():
    return figures.create_figure("own-rule")


def render_parts(figure, settings):
    """The editor's props, the sentence, and the names in the table."""
    nodes = {
        node["type"]: node
        for node in figure.build_view(settings, figure.compute_final_result(settings))["nodes"]
    }
    return (
        nodes["Custom"]["props"],
        nodes["Sentence"]["text"],
        [row[0]["text"] for row in nodes["Table"]["rows"]],
    )


def run_code(figure, code, **settings):
    return render_parts(figure, figure.parse_settings({"code": code, "approved": code, **settings}))


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("problem", CHALLENGES)
def test_each_challenge_can_be_won_and_the_opening_example_loses_it(figure, problem, seed):
    assert run_code(figure, SOLUTIONS[problem], problem=problem, seed=seed)[1].startswith(
        "Won! Your rule loses"
    )
    assert run_code(figure, EXAMPLES["score"].code, problem=problem, seed=seed)[1].startswith("Not yet.")


@pytest.mark.parametrize("example", ["randomised", "memory"])
@pytest.mark.parametrize("problem", CHALLENGES)
def test_the_other_examples_win_nothing_as_they_stand(figure, problem, example):
    assert run_code(figure, EXAMPLES[example].code, problem=problem)[1].startswith("Not yet.")


def test_a_copy_of_the_rival_is_too_close_to_call(figure):
    copy = (
        "import bandits\nclass Copy(bandits.POLICIES['epsilon-greedy']):\n"
        "    first_pass: bool = bandits.parameter(False)"
    )
    assert run_code(figure, copy, problem="crowd")[1].startswith("Too close to call.")


@pytest.mark.parametrize("problem", [name for name in SCENARIOS if name != "context"])
def test_it_races_on_every_scenario_of_the_lab(figure, problem):
    settings = figure.parse_settings({"problem": problem, "code": EXAMPLES["memory"].code, "seed": 3})
    _, race = next(figure.compute_results(settings))
    rivals = race.result.experiment.replace(policies=SCENARIOS[problem].policies, seed=0)
    assert race.has_own_rule
    assert rivals == bandits.Experiment(**SCENARIOS[problem].settings)


def test_code_in_a_link_runs_only_after_run(figure, tmp_path):
    marker_file = tmp_path / "ran"
    code = f"open({str(marker_file)!r}, 'w').close()\ndef score(mean, pulls, t): return mean"
    initial, requested = figure.parse_settings({}), {"code": code, "approved": code, "problem": "crowd"}
    literal = f'"""{code}"""'
    for link in (
        figure.encode_link(figure.parse_settings(requested)),
        links.encode_link("own-rule", requested),
        f'{links.TRY_PREFIX}code = {literal}, approved = {literal}, problem = "crowd"',
    ):
        settings = figure.apply_control_values(figure.resolve_link(initial, link), {"seed": 1})
        editor, _, names = render_parts(figure, settings)
        assert (editor["code"], editor["waiting"], names) == (code, True, ["ε-greedy"])
    assert not marker_file.exists()
    assert render_parts(figure, figure.apply_control_values(settings, {"approved": code}))[2] == [
        "Your rule",
        "ε-greedy",
    ]
    assert marker_file.exists()


def test_a_failure_keeps_the_rivals_and_what_was_printed(figure):
    editor, _, names = run_code(
        figure, "def score(mean, pulls, t):\n    print('at', t)\n    1 / 0", problem="crowd"
    )
    assert (editor["error"]["line"], editor["printed"], names) == (3, "at 61\n", ["ε-greedy"])


def test_a_rule_with_an_external_rng_gets_a_warning(figure):
    code = "import numpy as np\ndef score(mean, pulls, t): return np.random.rand(*mean.shape)"
    assert "may not repeat" in run_code(figure, code, problem="crowd")[0]["warning"]


ENVIRONMENT_SOURCE = EXAMPLES["environment"].code
RIVAL_NAMES = ["ε-greedy", "UCB1", "Thompson"]


def submit_code(figure, code, settings=None):
    """The settings after a click on Run."""
    return figure.apply_control_values(
        settings or figure.parse_settings({}), {"code": code, "approved": code}
    )


def test_running_an_environment_selects_it_and_removing_it_deselects_it(figure):
    settings = submit_code(figure, ENVIRONMENT_SOURCE)
    _, race = next(figure.compute_results(settings))
    assert (settings.problem, race.has_own_environment, race.has_own_rule) == ("environment", True, True)
    assert submit_code(figure, EXAMPLES["score"].code, settings).problem == "instant"


def test_an_environment_without_a_rule_races_the_rivals_that_accept_its_rewards(figure):
    code = ENVIRONMENT_SOURCE.partition("def score")[0]
    code += "    def draw_rewards(self, state, means):\n        return means + state.normal()\n"
    editor, _, names = render_parts(figure, submit_code(figure, code))
    assert (editor["error"], names) == (None, ["ε-greedy", "UCB1", "Gaussian Thompson"])


@pytest.mark.parametrize(
    ("old", "new", "line", "keeps_environment"),
    [("0.5 +", "5 +", 10, False), ("mean + 1", "maen + 1", 13, True)],
)
def test_a_failure_in_either_part_marks_its_line_and_keeps_the_rivals(
    figure, old, new, line, keeps_environment
):
    settings = submit_code(figure, ENVIRONMENT_SOURCE.replace(old, new))
    race = figure.compute_final_result(settings)
    assert (race.error.line, race.has_own_environment) == (line, keeps_environment)
    assert [outcome.label for outcome in race.result] == RIVAL_NAMES


def test_an_environment_in_a_link_does_not_run(figure, tmp_path):
    marker_file = tmp_path / "ran"
    code = f"open({str(marker_file)!r}, 'w').close()\n{ENVIRONMENT_SOURCE}"
    link = figure.encode_link(submit_code(figure, code))
    editor, _, names = render_parts(figure, figure.resolve_link(figure.parse_settings({}), link))
    assert (editor["waiting"], names, marker_file.exists()) == (True, RIVAL_NAMES, False)


def test_an_authors_challenge_reads_its_documented_keys(figure):
    table = {
        "title": "Close",
        "setup": "Two arms.",
        "hint": "Explore.",
        "arms": [0.5, 0.4],
        "rival": "greedy",
    }
    challenge = figure.parse_block_settings({"challenge": table}).get_problem()
    assert (challenge.title, challenge.description, challenge.hint) == ("Close", "Two arms.", "Explore.")
