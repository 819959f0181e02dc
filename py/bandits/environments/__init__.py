"""What a policy plays against: arms, their rewards and contexts, and when the rewards arrive."""

from bandits.environments.adversary import AdversarialEnvironment
from bandits.environments.arms import Arms
from bandits.environments.base import BatchEnvironment
from bandits.environments.drifting import DriftingEnvironment
from bandits.environments.linear import LinearEnvironment
from bandits.environments.reactive import ReactiveEnvironment
from bandits.environments.stationary import SimulatedRewards, StationaryEnvironment


def create_environment(arms: Arms, seed: int, runs: range) -> BatchEnvironment:
    if arms.environment:
        return ReactiveEnvironment(arms.environment, seed, runs)
    if arms.environment_summary:
        raise arms.environment_summary.build_not_runnable_error()
    if arms.linear:
        return LinearEnvironment(arms, seed, runs)
    if arms.adversary:
        return AdversarialEnvironment(arms, seed, runs)
    if not arms.stationary:
        return DriftingEnvironment(arms, seed, runs)
    means = arms.draw_initial_means(seed, runs)
    return StationaryEnvironment(means, SimulatedRewards(arms, seed, runs), binary=arms.binary)
