"""The quantities that a sweep can report. Each has one value for each run, at the last round."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.errors import InputError, build_unknown_name_error
from bandits.experiment import Experiment
from bandits.simulation.outcome import Outcome


@dataclass(frozen=True)
class Measure:
    """`key` names the measure in arguments and columns, and `noun` names it in a sentence."""

    key: str
    noun: str
    better: Literal["lower", "higher"] | None
    compute: Callable[[Outcome], Floats]
    is_fraction: bool = False


def _get_regret(outcome: Outcome) -> Floats:
    regret: Floats = outcome.run_regret[-1]
    return regret


def _compute_mean_reward(outcome: Outcome) -> Floats:
    return np.asarray(outcome.record.reward[-1] / outcome.rounds[-1])


def _compute_best_share(outcome: Outcome) -> Floats:
    return np.asarray(outcome.record.best_pulls[-1] / outcome.rounds[-1])


def _compute_arm_share(arm: int, outcome: Outcome) -> Floats:
    return np.asarray(outcome.record.last_pulls[:, arm] / outcome.rounds[-1])


def _compute_stuck(outcome: Outcome) -> Floats:
    return outcome.stuck.astype(np.float64)


def _compute_lost_best(outcome: Outcome) -> Floats:
    if (lost_best := outcome.lost_best) is None:
        return np.zeros(outcome.runs)
    return lost_best.astype(np.float64)


REGRET = Measure("regret", "regret", "lower", _get_regret)
_REWARD = Measure("reward", "reward per round", "higher", _compute_mean_reward)
_BEST_SHARE = Measure(
    "best_share", "share of pulls on a best arm", "higher", _compute_best_share, is_fraction=True
)
_STUCK = Measure("stuck", "share of stuck runs", "lower", _compute_stuck, is_fraction=True)
_LOST_BEST = Measure(
    "lost_best", "share of runs that dropped the best arm", "lower", _compute_lost_best, is_fraction=True
)
_MAX_LISTED_MEASURES = 10  # in an error message


def list_recorded_measures(experiment: Experiment) -> list[Measure]:
    """Return the measures of `experiment` that do not name an arm."""
    measures = [REGRET, _REWARD, _BEST_SHARE, _LOST_BEST]
    if experiment.arms.stationary:
        measures.append(_STUCK)
    return measures


def find_measure(experiment: Experiment, key: str) -> Measure:
    """Return the measure named `key`, in any letter case. Raises if `experiment` does not record it."""
    normalised_key = str(key).strip().lower().replace("-", "_")
    measures = list_recorded_measures(experiment)
    for arm, name in enumerate(experiment.arms.names):
        compute = partial(_compute_arm_share, arm)
        measures.append(
            Measure(f"share_{name}", f"share of pulls on {name}", None, compute, is_fraction=True)
        )
    for measure in measures:
        if measure.key.lower() == normalised_key:
            return measure
    if normalised_key == _STUCK.key:
        raise InputError("The measure 'stuck' needs arms whose means do not change.", "measure")
    known_keys = [measure.key for measure in measures[:_MAX_LISTED_MEASURES]]
    raise build_unknown_name_error("measure", key, known_keys, "measure")
