"""The same experiments in other Python packages."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from xbandits.algo import ucb
from xbandits.core import regret, rollout


def measure_pymab_seconds(arms, names, rounds, runs, repeats=1):
    """None if pymab lacks one of the policies. Its start-up is not counted."""
    script = Path(__file__).with_name("time_pymab.py")
    arguments = json.dumps([arms, list(names), rounds, runs, repeats])
    command = [sys.executable, "-m", "uv", "run", "--quiet", "--script", script, arguments]
    return json.loads(subprocess.check_output(command))


def run_xbandits_ucb1(means, rounds, runs):
    rewards = (np.random.default_rng(0).random((runs, rounds, len(means))) < means).astype(float)
    return regret.realized_rewards(rewards, rollout.play(rewards, ucb.initialize, ucb.select_arm, ucb.update))
