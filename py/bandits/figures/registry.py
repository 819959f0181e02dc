"""The kinds of figure. Blocks and links store a kind's name, so it must never change."""

from importlib import import_module
from types import ModuleType

from bandits.core.errors import build_unknown_name_error

DEFAULT_KIND = "experiment"

# Maps each kind to its module in `bandits.figures.kinds`, which sets FIGURE to the figure's class.
_MODULE_NAMES = {
    "analyse": "analyse",
    "cafes": "cafes",
    "decay": "decay",
    "drift": "drift",
    "estimate": "running_mean",
    "experiment": "experiment",
    "false-winner": "false_winner",
    "growth": "growth",
    "lab": "lab",
    "learn": "learn",
    "mind": "beliefs",
    "optimal": "optimal",
    "own-rule": "own_rule",
    "parameter-study": "parameter_study",
    "peeking": "peeking",
    "pick": "identification",
    "pile": "regret_breakdown",
    "planner": "planner",
    "play": "play",
    "published": "published",
    "replay": "replay",
    "runs": "run_spread",
    "scale": "scale",
    "simulator": "simulator",
    "single-run": "single_run",
    "sweep": "sweep",
    "testbed": "testbed",
}


def list_kinds() -> list[str]:
    return list(_MODULE_NAMES)


def import_kind(kind: str) -> ModuleType:
    """Imports only this kind's module, so that a page loads no other figure's code."""
    if kind not in list_kinds():
        raise build_unknown_name_error("figure", kind, list_kinds(), "figure")
    return import_module(f"bandits.figures.kinds.{_MODULE_NAMES[kind]}")
