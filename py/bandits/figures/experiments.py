"""For figures that run an experiment: its controls, its stream of results and its exports."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, override

from bandits.core.errors import InputError
from bandits.core.formatting import format_count
from bandits.core.parameters import format_parameter_value
from bandits.core.validation import format_short
from bandits.experiment import Experiment
from bandits.figures.controls import Button, Choice, Entry, Option, Slider, Toggle
from bandits.figures.experiment_settings import ExperimentSettings, PolicySettings, normalize_round
from bandits.figures.figure import SLICE_SECONDS, Exports, Figure
from bandits.figures.labelled_validation import validate_parameter_value
from bandits.figures.settings import FigureSettings
from bandits.figures.workspace import get_workspace
from bandits.policies import Policy
from bandits.simulation.result import Result
from bandits.simulation.runner import stream_all
from bandits.views.blocks import Code

POLICY_KEY_PREFIX = "policy."
NEXT_SEED_ACTION = "next-seed"

# A browser steps through about this many rounds in a third of a second.
_MAX_CHEAP_ROUNDS = 12_000
# The number of cells (runs × arms) that doubles the cost of a round.
_CELLS_PER_ROUND_COST = 400


class ExperimentFigure[S: FigureSettings](Figure[S, Result]):
    """A figure of one experiment."""

    @abstractmethod
    def build_experiment(self, settings: S) -> Experiment: ...

    @override
    def validate_settings(self, settings: S) -> S:
        self.build_experiment(settings)
        return settings

    @override
    def compute_results(self, settings: S) -> Iterator[tuple[float, Result]]:
        return simulate(self.build_experiment(settings))

    @override
    def get_exports(self, settings: S, result: Result) -> Exports:
        return {} if self.is_small else get_experiment_exports(result)

    @override
    def is_cheap(self, settings: S) -> bool:
        return is_cheap_experiment(self.build_experiment(settings))


def is_cheap_experiment(experiment: Experiment) -> bool:
    round_cost = 1 + experiment.runs * experiment.arms.count / _CELLS_PER_ROUND_COST
    return len(experiment.policies) * experiment.rounds * round_cost <= _MAX_CHEAP_ROUNDS


def validate_experiment[S: ExperimentSettings](settings: S) -> S:
    """For `Figure.validate_settings`: checks that the parts of the experiment fit together."""
    settings.build_experiment()
    return replace(settings, round=normalize_round(settings.round, settings.rounds))


def simulate(experiment: Experiment) -> Iterator[tuple[float, Result]]:
    """For `Figure.compute_results`. A policy whose result on this problem is cached is not run again."""
    return ((progress, result) for progress, (result,) in simulate_all([experiment]))


def simulate_all(experiments: Sequence[Experiment]) -> Iterator[tuple[float, list[Result]]]:
    workspace = get_workspace()
    tasks = [task for experiment in experiments for task in workspace.cache.get_tasks(experiment)]
    for results in stream_all(experiments, workspace.cache, SLICE_SECONDS):
        workspace.active_tasks = tasks
        yield sum(result.progress for result in results) / len(results), results


def build_parameter_control(
    policy: Policy, name: str, key: str, label: str = "", **style: Any
) -> Toggle | Entry | Slider:
    """The control for one parameter of a policy. Without `label` it has the parameter's label and help."""
    parameter = next(parameter for parameter in policy.parameters if parameter.name == name)
    value = policy.get_parameter_value(name)
    help = None if label else parameter.help
    label = label or parameter.label
    if parameter.is_boolean:
        return Toggle(key, label, bool(value), help=help)
    if not isinstance(value, int | float) or parameter.default is None:
        return Entry(key, label, format_parameter_value(value), help=help)
    minimum, maximum, step = parameter.slider
    text = f"{value:,}" if parameter.is_integer else format_short(value)
    return Slider(
        key, label, value, min(minimum, value), max(maximum, value), step, text=text, help=help, **style
    )


def get_policy_key(index: int, name: str) -> str:
    """The control key for the parameter `name` of the policy at `index`."""
    return f"{POLICY_KEY_PREFIX}{index}.{name}"


def apply_policy_control[S: PolicySettings](settings: S, key: str, value: Any) -> S:
    """For `Figure.apply_control`: "policy.1.c" sets c of the second policy. Other keys are settings."""
    if not key.startswith(POLICY_KEY_PREFIX):
        return settings.with_value(key, value)
    if isinstance(value, str):
        value = value.strip() or "auto"
    policies = list(settings.policies)
    for index, policy in enumerate(policies):
        for parameter in policy.parameters:
            if key == get_policy_key(index, parameter.name):
                validate_parameter_value(policy, parameter.name, value)
                policies[index] = policy.replace(**{parameter.name: value})
                return replace(settings, policies=tuple(policies))
    raise InputError(f"No rule here has the parameter {key!r:.40}.", "policies")


def build_count_choice(key: str, label: str, value: int, options: Sequence[int]) -> Choice:
    """Segments for rounds or runs. A `value` that is not among the `options` is added."""
    return Choice(key, label, value, [Option(count, f"{count:,}") for count in sorted({*options, value})])


def build_count_entry(key: str, label: str, value: int) -> Entry:
    return Entry(key, label, f"{value:,}", keyboard="numeric")


def build_seed_entry(seed: int) -> Entry:
    return Entry("seed", "Seed", str(seed), keyboard="numeric")


def build_next_seed_button() -> Button:
    """It sends an action and not a seed, so that each of several quick clicks counts."""
    return Button("Other luck", NEXT_SEED_ACTION)


def get_experiment_exports(result: Result) -> Exports:
    """For `Figure.get_exports`: every recorded round as CSV, and the experiment file for `bandits run`."""
    experiment = result.experiment

    def render_regret_csv() -> str:
        return result.to_csv([t for t in experiment.checkpoints.tolist() if t <= result.reached])

    return {"regret.csv": render_regret_csv, "experiment.toml": experiment.to_toml}


def get_recorded_round(experiment: Experiment, round: int | None) -> int:
    """The last checkpoint at or before `round`."""
    checkpoints = experiment.checkpoints
    return int(checkpoints[checkpoints.searchsorted(round or experiment.rounds, side="right") - 1])


def build_python_code(experiment: Experiment, round: int | None = None) -> Code:
    """A script that reproduces the result."""
    data = experiment.to_dict()
    omitted = {"version": data["version"], "ties": "random", "delay": "instant"}
    expressions = {key: _format_literal(value) for key, value in data.items() if value != omitted.get(key)}
    expressions["policies"] = f"[{', '.join(_format_spec(spec, 'load_rule') for spec in experiment.specs)}]"
    if environment := experiment.arms.environment:
        expressions["arms"] = _format_spec(environment.summary.spec, "load_environment")
    arguments = [f"    {key}={expression}," for key, expression in expressions.items()]
    verdict_round = get_recorded_round(experiment, round) if round else ""
    lines = ["import bandits", "", "experiment = bandits.Experiment(", *arguments, ")"]
    lines += ["result = bandits.run(experiment)", f"print(result.verdict({verdict_round}))"]
    return Code("\n".join(lines))


def _format_literal(value: object) -> str:
    return repr(value).replace("'", '"')


def _format_spec(spec: str, loader_name: str) -> str:
    """A spec as a Python expression. One that names a file becomes a call that loads it."""
    name, _, settings = spec.partition(":")
    if not name.endswith(".py"):
        return _format_literal(spec)
    return f"bandits.{loader_name}({_format_literal(name)}, {_format_literal(settings)})"


def format_method_caption(experiment: Experiment, mark: str = "line") -> str:
    """States that the data is synthetic, and what each `mark` of the chart and its error show."""
    source = f"Synthetic data from seed {experiment.seed}."
    if experiment.runs == 1:
        return (
            f"{source} Each {mark} is a single run, so it has no error band. Every rule gets the same luck."
        )
    return (
        f"{source} Each {mark} is the mean of {format_count(experiment.runs, 'run')}, in which every rule "
        "gets the same luck. Bands and ± show 95% intervals."
    )
