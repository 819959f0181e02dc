"""Best-arm identification: how often a policy, stopped at a given round, recommends a wrong arm."""

import numpy as np

from bandits.engine.stepping import Stepper
from bandits.experiment import Experiment
from bandits.stats.estimates import Estimate, Share, estimate_mean

_EVALUATION_COUNT = 20
_CELLS_PER_SLICE = 100_000  # rounds × runs × arms


class BestArmIdentification:
    """One policy's runs. Each recommends the active arm with the highest posterior mean.

    Attributes:
        rounds: The evenly spaced rounds at which the recommendations are evaluated.
        error_rates: The runs with a wrong recommendation, for each of `rounds` reached.
        regret: The regret at the last of `rounds` reached.
    """

    def __init__(self, experiment: Experiment) -> None:
        self._stepper = Stepper.from_experiment(experiment, experiment.policies[0], range(experiment.runs))
        self._rounds_per_slice = max(1, _CELLS_PER_SLICE // (experiment.runs * experiment.arms.count))
        multiples = experiment.rounds * np.arange(1, _EVALUATION_COUNT + 1, dtype=np.int64)
        self.rounds = np.unique(np.ceil(multiples / _EVALUATION_COUNT).astype(np.int64))
        self.error_rates: list[Share] = []
        self.regret: Estimate[float] | None = None

    @property
    def progress(self) -> float:
        return self._stepper.progress

    def advance(self) -> None:
        state, environment = self._stepper.state, self._stepper.environment
        evaluation_round = int(self.rounds[len(self.error_rates)])
        round_count = min(self._rounds_per_slice, evaluation_round - state.t)
        history = self._stepper.advance(round_count, checkpoints=self.rounds)
        regret = environment.compute_totals(history).regret
        if state.t < evaluation_round:
            return
        scores = (state.sums + 1) / (state.counts + 2) if state.binary else state.mean
        active_arms = self._stepper.learner.policy.get_active_arms(state)
        if active_arms is not None:
            scores = np.where(active_arms, scores, -np.inf)
        is_best = environment.get_best_mask(evaluation_round).reshape(state.runs, -1)
        is_correct = is_best[np.arange(state.runs), state.best(scores)]
        self.error_rates.append(Share(int(np.count_nonzero(~is_correct)), state.runs))
        self.regret = estimate_mean(regret[-1])
