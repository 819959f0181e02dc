"""A user's own environment, through the public interface."""

import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import bandits
from bandits import Environment, Experiment, InputError, Result, own_environment, run
from bandits.core.user_code.errors import UserCodeError
from bandits.stats.estimates import estimate_mean
from bandits_cli import main
from support.results import assert_same_record

SEASONS_SOURCE = """\
import numpy as np
import bandits

class Seasons(bandits.Environment):
    arms = 3
    period: float = bandits.parameter(40, minimum=1)

    def compute_means(self, state):
        return 0.5 + 0.3 * np.cos(2 * np.pi * (state.t / self.period + np.arange(3) / 3))
"""


def build_source(body, method="compute_means(self, state)", attributes="arms = 3"):
    """An environment whose `body` is at line 6."""
    return (
        f"import bandits, numpy as np\nclass Mine(bandits.Environment):\n  {attributes}\n"
        f"  def compute_means(self, state): return [0.1, 0.2, 0.3]\n  def {method}:\n    {body}\n"
    )


class Swap(Environment):
    arms = 2

    def compute_means(self, state):
        return [0.8, 0.3] if state.t < 51 else [0.3, 0.8]


def test_regret_agrees_with_the_equivalent_built_in_arms():
    own, built_in = (
        run(Experiment(arms, ["ucb1"], 100, 600)).regret(0)
        for arms in (Swap, {"means": [0.8, 0.3], "switches": [{"round": 51}]})
    )
    assert abs(own.mean - built_in.mean) < 4 * np.hypot(own.se, built_in.se)


def test_means_can_depend_on_the_pulls_and_on_memory():
    class Tiring(Environment):
        arms = 2

        def start(self, state):
            state.memory.paid = state.zeros()

        def compute_means(self, state):
            return 1 / (1 + state.pulls + state.memory.paid)

        def draw_rewards(self, state, means):
            return means

        def update(self, state, choice, reward):
            state.memory.paid[np.arange(state.runs), choice] += reward

    class FirstArm(bandits.Policy):
        def choose(self, state):
            return np.zeros(state.runs)

    trace = bandits.trace(Experiment(Tiring(), [FirstArm()], 3, 1))
    assert trace.rewards == pytest.approx([1, 1 / 3, 3 / 13])
    assert trace.regret[-1] == pytest.approx(2 / 3 + 10 / 13)
    assert trace.at(3).means == pytest.approx([3 / 13, 1])


def test_a_contextual_rule_sees_the_context():
    class Tastes(Environment):
        arms, features = 2, 1

        def compute_means(self, state):
            return state.context * [1, -1]

        def draw_rewards(self, state, means):
            return means + 0.1 * state.normal()

    result = run(Experiment(Tastes(), ["ucb1", "linucb"], 200, 10))
    assert result.regret("ucb1").low > 5 * result.regret("linucb").high


def test_draws_are_independent_across_calls_and_hooks_and_shared_by_policies():
    draws = []

    class Recording(Environment):
        arms = 2

        def compute_means(self, state):
            draws.extend([state.uniform(), state.uniform()])
            return [0.5, 0.5]

        def draw_rewards(self, state, means):
            draws.append(state.uniform())
            return draws[-1]

    for policy in ("greedy", "uniform"):
        run(Experiment(Recording(), [policy], 2, 500))
    first_policy, second_policy = np.reshape(draws, (2, 6, 1000))
    assert np.array_equal(first_policy, second_policy)
    assert np.abs(np.corrcoef(first_policy) - np.eye(6)).max() < 4 / 1000**0.5
    assert abs(estimate_mean(first_policy.ravel()).mean - 0.5) < 0.02


def test_source_a_file_and_several_processes_give_the_same_record(tmp_path):
    (tmp_path / "seasons.py").write_text(SEASONS_SOURCE)
    experiment = Experiment(own_environment(SEASONS_SOURCE, settings="period=9"), ["thompson"], 60, 6)
    from_file = experiment.replace(arms=bandits.load_environment(tmp_path / "seasons.py").replace(period=9))
    with ProcessPoolExecutor(2) as executor:
        assert_same_record(run(experiment)[0], run(from_file, executor, pieces=3)[0])


def test_a_sweep_varies_its_parameters_and_those_of_the_policies():
    experiment = Experiment(own_environment(SEASONS_SOURCE), ["ucb1"], 50, 4)
    for setting, changes in [
        ("period", {"arms": own_environment(SEASONS_SOURCE, settings="period=2")}),
        ("ucb1.c", {"policies": ["ucb1:c=2"]}),
        ("delay", {"delay": "fixed:2"}),
    ]:
        (row,) = bandits.sweep(experiment, setting, [2]).rows()
        assert row["regret"] == pytest.approx(run(experiment.replace(**changes)).regret(0).mean)


def test_a_saved_result_loads_but_its_environment_never_runs():
    result = run(Experiment(own_environment(SEASONS_SOURCE, settings="period=9"), ["thompson"], 20, 3))
    loaded = Result.from_json(result.to_json())
    assert loaded.rows() == result.rows()
    assert str(loaded.report()) == str(result.report())
    with pytest.raises(InputError, match=r"'my_environment.py:period=9' is an own environment.*--arms"):
        run(loaded.experiment)
    with pytest.raises(InputError, match="never runs by itself"):
        Experiment({"environment": "seasons.py"}, ["ucb1"])


def test_the_command_line_loads_an_environment_file(tmp_path, capsys):
    path = tmp_path / "seasons.py"
    path.write_text(SEASONS_SOURCE)
    arguments = ["run", "--arms", f"{path}:period=9", "-p", "ucb1", "--rounds", "30", "--runs", "3"]
    assert main([*arguments, "--format", "csv"]) == 0
    expected = run(Experiment(own_environment(SEASONS_SOURCE, settings="period=9"), ["ucb1"], 30, 3))
    assert capsys.readouterr().out == expected.to_csv()
    assert main([*arguments, "--save", str(path)]) == 2
    assert path.read_text() == SEASONS_SOURCE


def test_bounded_policies_need_a_declared_reward_range():
    source = build_source("return means", "draw_rewards(self, state, means)")
    with pytest.raises(InputError, match=r"set `reward_range = \(0, 1\)`"):
        Experiment(own_environment(source), ["thompson"])
    bounded = own_environment(source.replace("arms = 3", "arms, reward_range = 3, (0, 1)"))
    assert run(Experiment(bounded, ["thompson"], 5, 2)).reached == 5


DRAW_REWARDS, DRAW_CONTEXT = "draw_rewards(self, state, means)", "draw_context(self, state)"
FAULTY_SOURCES = [
    ("x = 1", None, "There is no environment here"),
    ("import bandits\nclass Mine(bandits.Environment): arms = 2", None, "needs a method compute_means"),
    (build_source("pass", attributes="pass"), None, "needs its number of arms"),
    (build_source("pass", attributes="arms = 1"), None, "arms must be at least 2"),
    (build_source("pass", DRAW_CONTEXT), None, "needs the number of features"),
    (build_source("pass", DRAW_REWARDS, "arms, reward_range = 3, 1"), None, "reward_range must be"),
    (build_source("[0.1, 0.2, 0.3]"), 6, "Is a `return` missing?"),
    (build_source("return [0.1, 0.2]"), 6, "has shape (2,), but it needs shape (5, 3) or (3,)"),
    (build_source("return [0.1, state.t / 4, 0]"), 6, "in round 5: Arm B's mean is 1.25"),
    (build_source("return state.pulls / state.pulls"), 6, "Arm A's mean is nan"),
    (build_source("state.pulls[0] += 1"), 6, "Work on a .copy()"),
    (build_source("return state.puls"), 6, "state has no attribute 'puls'. Did you mean 'pulls'?"),
    (build_source("return state.uniform(0)"), 6, "columns must be at least 1"),
    (build_source("return float(input())"), 6, "input() is not available"),
    (build_source("1 / 0", "start(self, state)"), 6, "ZeroDivisionError"),
    (
        build_source("self.last = choice", "update(self, state, choice, reward)") + "    1 / 0",
        7,
        "in round 1",
    ),
    (build_source("return means / 0", DRAW_REWARDS), 6, "Arm A's reward is inf"),
    (build_source("return means * 9", DRAW_REWARDS, "arms, reward_range = 3, (0, 1)"), 6, "from 0 to 1"),
    (build_source("return [np.nan]", DRAW_CONTEXT, "arms, features = 3, 1"), 6, "The context holds nan"),
]


@pytest.mark.parametrize(
    ("source", "line", "expected_text"), FAULTY_SOURCES, ids=lambda value: str(value)[-25:]
)
def test_an_error_is_reported_at_the_users_line(source, line, expected_text):
    with pytest.raises(UserCodeError) as caught:
        run(Experiment(own_environment(source), ["ucb1"], 10, 5))
    error = pickle.loads(pickle.dumps(caught.value))  # as it returns from another process
    assert expected_text in str(error)
    assert (error.line, error.field) == (line, "arms")
    assert str(error).startswith("my_environment.py")
