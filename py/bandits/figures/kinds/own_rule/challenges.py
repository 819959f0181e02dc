"""Challenges: beat one built-in rule over many problems, each with newly drawn arms."""

from dataclasses import dataclass
from typing import Any, Self

from bandits.core import validation
from bandits.core.errors import InputError
from bandits.core.formatting import format_count, format_estimate
from bandits.experiment import Experiment
from bandits.simulation.result import Result
from bandits.stats.estimates import Estimate

PROBLEM_COUNT = 200
_FIELD = "challenge"
_TABLE_KEYS = ("title", "setup", "hint", "arms", "rival", "rounds", "runs", "delay")


@dataclass(frozen=True)
class Challenge:
    title: str
    description: str
    hint: str
    arms: Any
    rival: str
    rounds: int
    runs: int = PROBLEM_COUNT
    delay: str = "instant"

    @classmethod
    def parse(cls, value: object) -> Self:
        """From the `challenge` table of an author's block."""
        table = validation.validate_mapping(value, "challenge", _TABLE_KEYS, _FIELD)
        for key in ("arms", "rival"):
            if key not in table:
                raise InputError(f"The challenge has no {key}.", _FIELD)
        challenge = cls(
            title=str(table.get("title", "The challenge")),
            description=str(table.get("setup", "")),
            hint=str(table.get("hint", "")),
            arms=table["arms"],
            rival=table["rival"],
            rounds=table.get("rounds", 1000),
            runs=table.get("runs", PROBLEM_COUNT),
            delay=table.get("delay", "instant"),
        )
        Experiment(**challenge.settings)  # validates the values
        return challenge

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments of its `Experiment`."""
        return {"policies": [self.rival]} | {
            key: getattr(self, key) for key in ("arms", "rounds", "runs", "delay")
        }


CHALLENGES = {
    "small-rates": Challenge(
        "Challenge 1: beat Thompson on click rates",
        "Each problem has five headlines, with click rates drawn between 0% and 10%.",
        "The gaps between these arms are a few hundredths. How large is your bonus after 100 pulls? "
        "Changing one number in the first example is enough.",
        {"random": 5, "high": 0.1},
        "thompson",
        2000,
    ),
    "swapping": Challenge(
        "Challenge 2: beat UCB1 when the arms swap",
        "Each problem has three arms with chances drawn between 0 and 1. "
        "Twice, the best and the worst trade places.",
        "A mean over all pulls is slow to notice a change. Keep your own estimate in state.memory, "
        "and in learn move it a tenth of the way toward each new reward.",
        {"random": 3, "switches": [{"round": 1001}, {"round": 2001}]},
        "ucb1",
        3000,
    ),
    "crowd": Challenge(
        "Challenge 3: beat ε-greedy on a crowd of arms",
        "Each problem has 60 arms with chances drawn between 0 and 1, and only 120 rounds.",
        "Trying every arm once spends half the rounds, and a score rule always does that. Subclass Policy "
        "and write choose: keep an arm that pays well, and try a new one only when it disappoints.",
        {"random": 60},
        "epsilon-greedy:first_pass=false",
        120,
    ),
}


def format_verdict(result: Result) -> str:
    """For a result with the user's rule first and the rival second. The comparison is paired by problem."""
    if result.progress < 1:
        return f"Judging over {format_count(result.experiment.runs, 'problem')}…"
    difference = result.difference(0, 1)
    is_ahead = difference.mean < 0
    if not difference.clear:
        verdict = "Too close to call."
    elif is_ahead:
        verdict = "Won!"
    else:
        verdict = "Not yet."
    margin = format_estimate(Estimate(abs(difference.mean), difference.se, difference.runs))
    return (
        f"{verdict} {result[0].policy.title} loses {margin} {'less' if is_ahead else 'more'} than "
        f"{result[1].policy.title}, averaged over {format_count(difference.runs, 'problem')}."
    )
