import inspect
import pickle

import numpy as np
import pytest

import bandits
from bandits import Experiment, InputError, own_rule
from bandits.core.user_code import output_capture
from bandits.core.user_code.errors import UserCodeError
from bandits.core.user_code.loading import uses_external_rng
from bandits.core.user_code.output_capture import OutputCapture
from support.results import assert_same_record

UCB_SOURCE = (
    "import numpy as np\ndef score(mean, pulls, t):\n    return mean + 0.5 * np.sqrt(np.log(t) / pulls)\n"
)
EXPERIMENT_CHANGES = [
    {},
    {"ties": "first"},
    {"delay": "pareto:0.5"},
    {"delay": "batch:20", "arms": {"random": 4, "drift": 0.01}},
]


def run_policies(*policies, **changes):
    settings = {"arms": [0.6, 0.5, 0.4], "rounds": 150, "runs": 5} | changes
    return bandits.run(Experiment(policies=policies, **settings))


def build_score_source(body):
    """A rule whose body starts at line 3."""
    return f"import math, numpy as np\ndef score(mean, pulls, t):\n    {body}\n"


def build_class_source(body, base="Policy", method="choose"):
    """A rule whose body starts at line 4."""
    header = f"import bandits, numpy as np\nclass Mine(bandits.{base}):\n"
    return f"{header}  def {method}(self, state):\n    {body}\n"


@pytest.mark.parametrize("problem", EXPERIMENT_CHANGES)
def test_a_score_function_pulls_exactly_what_the_built_in_rule_does(problem):
    assert_same_record(*run_policies(own_rule(UCB_SOURCE), "ucb1:c=0.5", **problem))


@pytest.mark.parametrize("problem", [{}, {"delay": "pareto:0.5"}])
@pytest.mark.parametrize("name", bandits.POLICIES)
def test_validation_changes_nothing_for_any_built_in_policy(name, problem):
    guarded, built_in = run_policies(own_rule(bandits.POLICIES[name]), name, rounds=60, **problem)
    np.testing.assert_array_equal(guarded.run_regret, built_in.run_regret)


def test_a_function_a_file_and_source_are_one_rule(tmp_path):
    def compute_ucb(mean, pulls, t):
        return mean + 0.5 * np.sqrt(np.log(t) / pulls)

    (tmp_path / "rule.py").write_text(UCB_SOURCE.replace("\n", "\r\n"), "utf-8-sig")
    function, file, source = run_policies(
        own_rule(compute_ucb), bandits.load_rule(tmp_path / "rule.py"), own_rule(UCB_SOURCE)
    )
    assert_same_record(function, file)
    assert_same_record(function, source)
    assert [function.name, file.name, source.name] == ["compute_ucb", str(tmp_path / "rule.py"), "my_rule.py"]


def test_a_rule_that_claims_to_support_fast_forward_is_still_called_every_round():
    rounds = []

    class FastForwardable(bandits.POLICIES["ucb1"]):
        def score(self, mean, pulls, t):
            rounds.append(int(t))
            return super().score(mean, pulls, t)

    run_policies(own_rule(FastForwardable), arms=[0.9, 0.1], rounds=5000, runs=1)
    assert rounds == list(range(1, 5001))


def test_parameters_need_no_decorator_and_survive_pickling():
    code = (
        "from __future__ import annotations\nimport bandits, numpy as np\n"
        "class Base(bandits.IndexPolicy):\n    c: float = bandits.parameter(1, minimum=0)\n"
        "class Mine(Base):\n    title = 'Mine'\n"
        "    def score(self, mean, pulls, t): return mean + self.c * np.sqrt(np.log(t) / pulls)\n"
    )
    rule = pickle.loads(pickle.dumps(own_rule(code).replace(c=0.5)))
    assert (rule.spec, rule.label) == ("my_rule.py:c=0.5", "Mine (c=0.5)")
    assert_same_record(*run_policies(rule, "ucb1:c=0.5"))
    with pytest.raises(InputError, match="must be at least 0, not -1"):
        own_rule(code, settings="c=-1")


def test_mutating_the_arguments_does_not_affect_the_engine():
    mutating_source = (
        UCB_SOURCE.replace("    return", "    best =") + "    pulls += 7\n    mean[:] = 0\n    return best\n"
    )
    assert_same_record(*run_policies(own_rule(mutating_source), "ucb1:c=0.5"))


def test_mutating_the_state_or_the_arrivals_does_not_affect_the_engine():
    class Mutating(bandits.POLICIES["ucb1"]):
        def learn(self, state, arrivals):
            state.t, state.sums = 0, state.zeros()
            state.pulls.base[:] = 99
            arrivals.cell[:], arrivals.reward[:] = 0, 5

    assert_same_record(*run_policies(own_rule(Mutating), "ucb1"))


def test_globals_are_reset_so_a_second_run_repeats_the_first():
    rule = own_rule(
        "calls = []\ndef score(mean, pulls, t):\n    calls.append(t)\n    return mean * (len(calls) < 99)"
    )
    assert_same_record(run_policies(rule)[0], run_policies(rule)[0])


def test_nothing_that_a_rule_is_given_holds_the_true_means():
    means, visible_numbers = [0.612345, 0.512345, 0.412345], []

    def collect_numbers(value, depth=0):
        if isinstance(value, np.ndarray | float):
            visible_numbers.extend(np.ravel(value).tolist())
        elif depth < 4 and isinstance(value, dict | list | tuple):
            for item in value.values() if isinstance(value, dict) else value:
                collect_numbers(item, depth + 1)
        elif depth < 4 and hasattr(value, "__dict__") and not inspect.isroutine(value):
            collect_numbers(vars(value), depth + 1)

    class Inspecting(bandits.POLICIES["greedy"]):
        def learn(self, state, arrivals):
            if state.t == 3:
                collect_numbers([self, state, arrivals])

    run_policies(own_rule(Inspecting), arms=means)
    assert visible_numbers
    assert set(visible_numbers).isdisjoint(means)


FAULTY_SOURCES = [
    ("def score(mean, pulls, t)\n    return mean", 1, "SyntaxError: expected ':'"),
    ("x = 1\nimport no_such_module", 2, "No module named 'no_such_module'"),
    ("x = 1", None, "There is no rule here"),
    ("def score(mean): return mean", None, "three arguments"),
    (build_class_source("pass", method="start"), None, "Mine needs a method choose"),
    (build_class_source("pass", "IndexPolicy", "start"), None, "Mine needs a method score"),
    (
        build_class_source("pass") + "class Other(bandits.Policy): pass",
        None,
        "more than one rule here: Mine and Other",
    ),
    ("def score(mean, pulls, t):\n    return np.sqrt(mean)", 2, "import numpy as np"),
    (build_score_source("return maen"), 3, "Did you mean 'mean'?"),
    (build_score_source("return mean + 1 / (t - 9)"), 3, "in round 9: ZeroDivisionError"),
    (build_score_source("return mean + math.sqrt(pulls)"), 3, "Use np.sqrt"),
    (build_score_source("return max(mean, pulls)"), 3, "np.maximum"),
    (build_score_source("return mean / pulls.sum(1)"), 3, "keepdims=True"),
    (build_score_source("mean + 1"), 3, "Is a `return` missing?"),
    (build_score_source("return 1"), 3, "is a single number, but it needs shape (5, 3)"),
    (build_score_source("x = mean[0]\n    return x"), 4, "has shape (3,), but it needs shape (5, 3)"),
    (build_score_source("return 'best'"), 3, "must hold real numbers"),
    (build_score_source("return np.sqrt(mean - [0, 2, 0])"), 3, "in round 4: Arm B's score is NaN"),
    (build_score_source("raise SystemExit"), 3, "asked Python to exit"),
    (build_score_source("return score(mean, pulls, t)"), 3, "RecursionError"),
    (build_class_source("return state.mean[0]", "IndexPolicy", "scores"), 4, "has shape (3,)"),
    (build_class_source("state.sums[0] += 1"), 4, "Work on a .copy()"),
    (build_class_source("return state.best(state.means)"), 4, "cannot see the true means"),
    (build_class_source("return state.best(state.sums / state.pulls)"), 4, "score is NaN"),
    (
        build_class_source("return state.memory.last"),
        4,
        "state.memory has no attribute 'last'. Set it in `start` first",
    ),
    (
        build_class_source("return state.best(state.count)"),
        4,
        "state has no attribute 'count'. Did you mean 'counts'?",
    ),
    (build_class_source("return state.best()"), 4, "TypeError: state.best() missing"),
    (
        build_score_source("return mean * float(input('c? '))"),
        3,
        "input() is not available during a simulation",
    ),
    (build_score_source("return [[1, 2], [3]]"), 3, "must hold real numbers"),
    (build_class_source("return np.argmax(state.mean)"), 4, "needs shape (5,)"),
    (build_class_source("return np.full(state.runs, 3)"), 4, "It chose arm 3, but the arms are 0 to 2"),
    (build_class_source("return np.full(state.runs, -1)"), 4, "It chose arm -1"),
    (build_class_source("return np.full(state.runs, np.nan)"), 4, "It chose arm nan"),
    (build_class_source("return state.sample(state.zeros())"), 4, "one above 0 in each run"),
    (build_class_source("return state.best(state.beta(state.sums, 1))"), 4, "at least 1"),
    (
        build_class_source("return state.best(state.mean)\n  def note(self, state, choice): return choice"),
        5,
        "(5, any)",
    ),
]


@pytest.mark.parametrize(
    ("code", "line", "expected_text"),
    FAULTY_SOURCES,
    ids=[expected_text for *_, expected_text in FAULTY_SOURCES],
)
def test_an_error_is_reported_at_the_users_line(code, line, expected_text):
    with pytest.raises(UserCodeError) as caught:
        run_policies(own_rule(code))
    error = pickle.loads(pickle.dumps(caught.value))  # as it comes back from another process
    assert expected_text in str(error)
    assert error.line == line
    assert str(error).startswith(f"my_rule.py, line {line}" if line else "my_rule.py: ")
    assert "\n" not in str(error)


def test_an_error_in_a_function_names_its_line_in_this_file():
    with pytest.raises(UserCodeError) as caught:
        run_policies(own_rule(lambda mean, pulls, t: mean[99]))
    assert caught.value.line == inspect.currentframe().f_lineno - 1


def test_infinite_scores_are_allowed_and_so_is_a_nan_before_scores_count():
    rule = own_rule(
        build_score_source("return np.where([0, 0, 1], np.inf, mean + np.sqrt(np.log(np.log(t))))")
    )
    assert run_policies(rule)[0].record.last_pulls.tolist() == [[1, 1, 148]] * 5


def test_printing_is_capped_and_goes_to_standard_error(capsys):
    run_policies(own_rule("print('loaded')\n" + build_score_source("print('round', t); return mean")))
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("loaded\nround 4\nround 5\n")
    assert err.endswith(output_capture.TRUNCATION_NOTICE)
    assert err.count("\n") == output_capture.MAX_LINES + 1


def test_one_huge_line_is_capped_too():
    printer = OutputCapture(echo=False)
    printer("x" * 10**6, end="")
    assert printer.text == "x" * output_capture.MAX_CHARACTERS + "\n" + output_capture.TRUNCATION_NOTICE


@pytest.mark.parametrize(
    "code", ["import random", "np.random.rand()", "from numpy import random", "from numpy.random import rand"]
)
def test_an_external_rng_is_detected(code):
    assert uses_external_rng(code)
    assert not uses_external_rng(f"random = {code!r}  # {code}")


@pytest.mark.parametrize(
    ("policy", "expected_text"), [("my_rule.py", "never runs"), (max, "bandits.own_rule")]
)
def test_an_experiment_runs_no_code_by_itself(policy, expected_text):
    with pytest.raises(InputError, match=expected_text):
        Experiment([0.1, 0.2], [policy])


class ConstantArm(bandits.Policy):
    """No dataclass, so any two of these compare equal."""

    def __init__(self, arm):
        self.arm = arm

    def choose(self, state):
        return np.full(state.runs, self.arm)


def test_two_instances_of_a_plain_class_keep_their_own_results():
    first, second = run_policies(ConstantArm(0), ConstantArm(2))
    assert (first.shares[-1].tolist(), second.shares[-1].tolist()) == ([1, 0, 0], [0, 0, 1])


def test_a_class_given_straight_to_an_experiment_is_guarded_and_keeps_its_parameters():
    class Rooted(bandits.IndexPolicy):
        shift: float = bandits.parameter(1)

        def score(self, mean, pulls, t):
            return np.sqrt(mean + self.shift)

    assert_same_record(*run_policies(Rooted(), "greedy"))
    assert run_policies(Rooted, Rooted(shift=2)).experiment.names == ("Rooted", "Rooted:shift=2")
    with pytest.raises(InputError, match="score is NaN"):
        run_policies(Rooted(shift=-2))
    with pytest.raises(InputError, match="chose arm -1"):
        run_policies(ConstantArm(-1))


def test_a_class_with_parameters_needs_no_decorator():
    class Cautious(bandits.IndexPolicy):
        width: float = bandits.parameter(1, minimum=0)

        def score(self, mean, pulls, t):
            return mean + self.width / pulls

    assert bandits.run(bandits.Experiment([0, 1], [Cautious(width=2)], 9))[0].name == "Cautious:width=2"
    with pytest.raises(InputError, match="Did you mean 'width'"):
        Cautious(widht=2)
    with pytest.raises(InputError, match=r"written `\*\*`"):
        bandits.run(bandits.Experiment([0, 1], [bandits.own_rule(lambda mean, pulls, t: mean ^ 2)], 9))


def test_numeric_defaults_of_a_score_function_are_parameters():
    source = UCB_SOURCE.replace("t):", "t, C=1, note='x'):").replace("0.5", "C")
    rule = own_rule(source, settings="C=0.5")
    assert [entry.name for entry in rule.parameters] == ["C"]
    assert_same_record(*run_policies(rule, "ucb1:c=0.5"))
    assert rule.replace(C=2**0.5).label == "my_rule.py (C=1.414)"


def test_a_parameter_error_names_the_users_rule_and_no_internal_class():
    with pytest.raises(InputError, match="Unknown parameter of score 'c'"):
        own_rule(UCB_SOURCE, settings="c=1")


def test_replace_keeps_the_other_parameters_of_an_instance():
    class Shifted(bandits.IndexPolicy):
        c: float = bandits.parameter(1)
        d: float = bandits.parameter(1)

        def score(self, mean, pulls, t):
            return mean + self.c / (pulls + self.d)

    rule = own_rule(Shifted(c=2, d=3))
    assert rule.replace(d=5).get_changed_parameters() == {"c": 2, "d": 5}
    assert rule.replace(c=1).replace(d=5).get_changed_parameters() == {"d": 5}
