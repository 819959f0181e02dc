"""Run the user's code against the built-in rules. A failure in that code leaves the rivals' results."""

from collections.abc import Iterator
from dataclasses import dataclass

from bandits.core.user_code.errors import ErrorBoundary, UserCodeError
from bandits.core.user_code.loading import execute_source
from bandits.core.user_code.output_capture import OutputCapture
from bandits.environments.custom.loading import OwnEnvironment
from bandits.experiment import Experiment
from bandits.figures import experiments
from bandits.figures.kinds.own_rule.challenges import Challenge
from bandits.figures.kinds.own_rule.settings import OWN_ENVIRONMENT, OwnRuleSettings, declares_environment
from bandits.policies import Policy, parse_policy
from bandits.policies.custom import OwnRule
from bandits.policies.custom.source import find_rule
from bandits.simulation.result import Result

FILENAME = "my_rule.py"


@dataclass(frozen=True)
class Race:
    """The user's rule comes first in `result`. It is absent if it has failed, or may not run yet."""

    result: Result
    output: str = ""
    error: UserCodeError | None = None

    @property
    def has_own_rule(self) -> bool:
        return isinstance(self.result[0].policy, OwnRule)

    @property
    def has_own_environment(self) -> bool:
        return self.result.experiment.arms.environment is not None

    @property
    def rival_experiment(self) -> Experiment:
        experiment = self.result.experiment
        return experiment.replace(policies=experiment.policies[1:]) if self.has_own_rule else experiment


def build_rival_experiment(
    settings: OwnRuleSettings, environment: OwnEnvironment | None = None
) -> Experiment:
    """The experiment without the user's rule."""
    problem = settings.get_problem()
    experiment = Experiment(**problem.settings, seed=settings.seed)
    if isinstance(problem, Challenge):
        return experiment
    if environment is None:
        return experiment.replace(policies=settings.policies)
    rivals = [_adapt_to_rewards(policy, environment) for policy in settings.policies]
    return experiment.replace(arms=environment, policies=rivals)


def _adapt_to_rewards(policy: Policy, environment: OwnEnvironment) -> Policy:
    lowest, highest = environment.reward_range
    if policy.unbounded_alternative and (lowest < 0 or highest > 1):
        return parse_policy(policy.unbounded_alternative)
    return policy


def stream_race(settings: OwnRuleSettings) -> Iterator[tuple[float, Race]]:
    output = OutputCapture(echo=False)
    uses_environment = settings.problem == OWN_ENVIRONMENT and settings.may_run_code
    first_error: UserCodeError | None = None
    # Each attempt uses less of the user's code: all of it, then only the environment, then none.
    attempts = [(settings.may_run_code, uses_environment), (False, uses_environment), (False, False)]
    for with_rule, with_environment in dict.fromkeys(attempts):
        try:
            capture = OutputCapture(echo=False) if first_error else output
            experiment = _build_experiment(settings, capture, with_rule, with_environment)
            for progress, result in experiments.simulate(experiment):
                yield progress, Race(result, output.text, first_error)
            return
        except UserCodeError as error:
            if not (with_rule or with_environment):
                raise
            first_error = first_error or error


def _build_experiment(
    settings: OwnRuleSettings, output: OutputCapture, with_rule: bool, with_environment: bool
) -> Experiment:
    environment = OwnEnvironment(settings.code, FILENAME, output_capture=output) if with_environment else None
    rivals = build_rival_experiment(settings, environment)
    if not with_rule or _has_only_environment(settings.code):
        return rivals
    title = "Example rule" if settings.is_example else "Your rule"
    rule = OwnRule(settings.code, FILENAME, output_capture=output, default_title=title)
    return rivals.replace(policies=[rule, *rivals.policies])


def _has_only_environment(code: str) -> bool:
    """This executes `code`."""
    if not declares_environment(code):
        return False
    boundary = ErrorBoundary(FILENAME, FILENAME, "code")
    return boundary.call(lambda: find_rule(execute_source(code, FILENAME, OutputCapture(echo=False)))) is None
