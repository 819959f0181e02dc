"""Multi-armed bandit experiments that give the same numbers everywhere."""

from importlib import import_module
from typing import TYPE_CHECKING

from bandits.core.errors import InputError
from bandits.core.parameters import parameter
from bandits.engine.tasks import Cache
from bandits.environments.arms import Arms, Switch
from bandits.environments.custom.interface import Environment, EnvironmentState
from bandits.environments.custom.loading import load_environment, own_environment
from bandits.environments.delays import Delay
from bandits.experiment import Experiment
from bandits.policies import POLICIES, Arrivals, IndexPolicy, Policy, State
from bandits.policies.custom import load_rule, own_rule
from bandits.simulation.outcome import Outcome
from bandits.simulation.result import Result
from bandits.simulation.runner import run, stream
from bandits.stats.estimates import Estimate
from bandits.views.report import Report

if TYPE_CHECKING:
    from bandits.abtest import Analysis, Segments, analyse
    from bandits.agent import Agent, Choice
    from bandits.logs import Log, LogSchema, Question, infer_schema, read_log
    from bandits.off_policy.learning import LearnedPolicy, evaluate_policy, learn_policy
    from bandits.off_policy.replay import NoEstimate, ReplayOutcome, ReplayResult, replay, stream_replay
    from bandits.simulation.sweeps import Sweep, sweep
    from bandits.simulation.traces import Moment, Trace, trace
    from bandits.stats.importance import PolicyValue
else:
    # Imported on first use: most pages never read a log, and each module delays their first result.
    _LATER = (
        "simulation.sweeps",
        "simulation.traces",
        "logs",
        "agent",
        "abtest",
        "off_policy.replay",
        "off_policy.learning",
        "stats.importance",
    )

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'bandits' has no attribute {name!r}")
        modules = (import_module(f"bandits.{module}") for module in _LATER)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = "0.1.0"

__all__ = [
    "POLICIES",
    "Agent",
    "Analysis",
    "Arms",
    "Arrivals",
    "Cache",
    "Choice",
    "Delay",
    "Environment",
    "EnvironmentState",
    "Estimate",
    "Experiment",
    "IndexPolicy",
    "InputError",
    "LearnedPolicy",
    "Log",
    "LogSchema",
    "Moment",
    "NoEstimate",
    "Outcome",
    "Policy",
    "PolicyValue",
    "Question",
    "ReplayOutcome",
    "ReplayResult",
    "Report",
    "Result",
    "Segments",
    "State",
    "Sweep",
    "Switch",
    "Trace",
    "analyse",
    "evaluate_policy",
    "infer_schema",
    "learn_policy",
    "load_environment",
    "load_rule",
    "own_environment",
    "own_rule",
    "parameter",
    "read_log",
    "replay",
    "run",
    "stream",
    "stream_replay",
    "sweep",
    "trace",
]
