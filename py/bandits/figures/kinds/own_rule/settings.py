"""The settings of the editor's figure, and the problems and examples that they select."""

import ast
from typing import Any
from zlib import crc32

from bandits.core.errors import InputError
from bandits.environments.scenarios import SCENARIOS, Scenario
from bandits.figures import ChoiceField, Field, TextField, setting
from bandits.figures.experiment_settings import PolicySettings, policies_setting, round_setting, seed_setting
from bandits.figures.kinds.own_rule.challenges import CHALLENGES, Challenge
from bandits.figures.kinds.own_rule.examples import EXAMPLES, Example
from bandits.policies import Policy

type Problem = Scenario | Challenge

MAX_CODE_LENGTH = 20_000
DEFAULT_PROBLEM = "instant"
AUTHORS_CHALLENGE = "challenge"
OWN_ENVIRONMENT = "environment"

# The context scenario is excluded, because its rewards suit neither the examples nor the default rivals.
_PROBLEMS: dict[str, Problem] = {
    key: problem for key, problem in (SCENARIOS | CHALLENGES).items() if key != "context"
}
# Its default arms are used only while the user's environment may not run, or has failed.
_ENVIRONMENT_PROBLEM = Scenario(
    "Your environment", "The arms are those of the environment in your code.", "", rounds=2000
)


class OwnRuleSettings(PolicySettings):
    code: str = setting(
        "code",
        TextField(
            EXAMPLES["score"].code,
            MAX_CODE_LENGTH,
            label="The rule",
            user_owned=True,
            help="The code to start from",
        ),
    )
    # The code that the user has pressed Run on. Being private, it cannot come from a link.
    approved: str = setting("approved", TextField("", MAX_CODE_LENGTH, private=True))
    starter: str = setting("starter", TextField("", MAX_CODE_LENGTH, private=True))
    challenge: dict[str, Any] | None = setting(
        "challenge", Field(None, private=True, help="A table that sets [your own challenge](#a-challenge)")
    )
    problem: str = setting(
        "problem", ChoiceField(DEFAULT_PROBLEM, [*_PROBLEMS, AUTHORS_CHALLENGE, OWN_ENVIRONMENT])
    )
    policies: tuple[Policy, ...] = policies_setting(["epsilon-greedy", "ucb1", "thompson"])
    seed: int = seed_setting()
    round: int | None = round_setting()

    def get_problems(self) -> dict[str, Problem]:
        problems: dict[str, Problem] = {}
        if declares_environment(self.code):
            problems[OWN_ENVIRONMENT] = _ENVIRONMENT_PROBLEM
        if self.challenge is not None:
            problems[AUTHORS_CHALLENGE] = Challenge.parse(self.challenge)
        return problems | _PROBLEMS

    def get_problem(self) -> Problem:
        problems = self.get_problems()
        if self.problem not in problems:
            raise InputError(f"This figure has no {self.problem} of its own.", "problem")
        return problems[self.problem]

    def get_examples(self) -> dict[str, Example]:
        """A starter's key is the checksum of its text, so that each starter has its own stored draft."""
        if not self.starter:
            return EXAMPLES
        return {f"starter:{crc32(self.starter.encode())}": Example("Starter", self.starter)}

    @property
    def is_example(self) -> bool:
        return any(self.code == example.code for example in self.get_examples().values())

    @property
    def may_run_code(self) -> bool:
        return self.code == self.approved or self.is_example


def declares_environment(code: str) -> bool:
    """Whether `code` has a subclass of `Environment`. It is parsed, never executed."""
    try:
        module = ast.parse(code)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return False
    return any(
        getattr(base, "id", None) == "Environment" or getattr(base, "attr", None) == "Environment"
        for statement in module.body
        if isinstance(statement, ast.ClassDef)
        for base in statement.bases
    )
