"""How often replay's intervals hold the truth, over fresh logs. The truth is a direct simulation."""

from dataclasses import dataclass

import numpy as np

import bandits
from bandits.logs import Feature


@dataclass(frozen=True)
class CoverageTrial:
    """Arrays have shape (logs, policies)."""

    errors: np.ndarray
    margins: np.ndarray

    @property
    def is_covered(self):
        return np.abs(self.errors) <= self.margins

    @property
    def relative_widths(self):
        """For each policy, against an interval that knew the true spread of the estimates."""
        return self.margins.mean(axis=0) / (1.96 * self.errors.std(axis=0))


def generate_log(rates, events, splits, rng):
    """Each event's logger is one of `splits`. With several, the log records its propensities."""
    propensities = np.array(splits)[rng.integers(len(splits), size=events)]
    arms = (rng.random((events, 1)) > propensities.cumsum(axis=1)[:, :-1]).sum(axis=1)
    clicks = rng.random(events) < np.array(rates)[arms]
    return bandits.Log.from_events(
        arms, clicks, propensities[np.arange(events), arms] if len(splits) > 1 else None
    )


def run_coverage_trials(rates, events, policies, *, logs, splits=None, delay="instant", true_runs=2000):
    """A trial of the mean reward's interval, and one of the lift's."""
    splits = splits or [[1 / len(rates)] * len(rates)]
    rng = np.random.default_rng(0)
    results = [
        bandits.replay(generate_log(rates, events, splits, rng), policies, seed=seed, delay=delay)
        for seed in range(logs)
    ]
    round_count = max(result.matches for result in results)
    simulation = bandits.run(
        bandits.Experiment(rates, policies, round_count, true_runs, seed=logs, delay=delay)
    )
    true_means = np.array(
        [
            [np.interp(result.matches, outcome.rounds, outcome.reward.mean) for outcome in simulation]
            for result in results
        ]
    )
    log_means = np.array([[result.log.counts @ rates / events] for result in results])

    def build_trial(field, true_values):
        estimates = [[getattr(outcome, field) for outcome in result] for result in results]
        means = np.array([[estimate.mean for estimate in row] for row in estimates])
        return CoverageTrial(
            means - true_values, np.array([[estimate.margin for estimate in row] for row in estimates])
        )

    return build_trial("mean_reward", true_means), build_trial("lift", true_means - log_means)


SEGMENT_RATES = np.array([[0.5, 0.2, 0.3], [0.2, 0.5, 0.3]])
"""Each segment's rate on each arm. The best single arm earns 0.35, and the best policy 0.5."""


def generate_segment_log(event_count, rng, *, rates=SEGMENT_RATES, splits=None, has_propensities=False):
    """Visitors in two segments. `splits` holds each segment's probabilities of the arms."""
    splits = np.full(rates.shape, 1 / rates.shape[1]) if splits is None else np.array(splits)
    segments = rng.integers(2, size=event_count)
    arms = (rng.random((event_count, 1)) > splits[segments].cumsum(axis=1)[:, :-1]).sum(axis=1)
    return bandits.Log.from_arrays(
        list("ABC"),
        arms,
        (rng.random(event_count) < rates[segments, arms]).astype(float),
        np.ones(event_count),
        splits[segments, arms] if has_propensities else None,
        features={"device": Feature(segments.astype(float), ("phone", "laptop"))},
    )
