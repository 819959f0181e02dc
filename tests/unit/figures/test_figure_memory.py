"""The garbage collector counts objects and not their bytes, so arrays in a cycle accumulate in the worker."""

import gc

import pytest

from bandits import POLICIES, Cache, figures
from bandits.figures.workspace import get_workspace


@pytest.mark.parametrize(
    "problem",
    [
        {"arms": [0.6, 0.4], "policies": list(POLICIES), "rounds": 60},
        {"arms": [0.6, 0.4], "policies": ["greedy", "ucb1"], "rounds": 20_000},
        {"arms": {"random": 3, "drift": 0.01}, "policies": ["thompson"], "rounds": 60, "delay": "pareto:1"},
    ],
    ids=["stepping", "fast-forward", "nonstationary"],
)
def test_computing_a_figure_leaves_no_reference_cycle(problem, monkeypatch):
    monkeypatch.setattr(get_workspace(), "cache", Cache())  # evicting older entries would add garbage
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        figures.render_figure("experiment", problem | {"runs": 3, "seed": 404})
        gc.collect()
        leaked_types = {type(item) for item in gc.garbage if type(item).__module__.startswith("bandits")}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert leaked_types == set()
