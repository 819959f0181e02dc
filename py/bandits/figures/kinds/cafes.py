"""Twenty lunches at four cafés: a short game that answers before Python has loaded."""

from collections.abc import Iterator, Mapping
from typing import ClassVar, override

from bandits.core.formatting import format_number
from bandits.figures import Node, Sentence
from bandits.figures.kinds.play import PlayFigure, PlaySettings
from bandits.figures.kinds.play.game import Game
from bandits.simulation.result import Result
from bandits.simulation.runner import run


class CafesFigure(PlayFigure):
    is_small = True
    arm_count, round_count = 4, 20
    wording: ClassVar[Mapping[str, str]] = {
        "theme": "cafes",
        "verb": "Eat at",
        "arm": "Café ",
        "coin": "good lunch",
        "coins": "good lunches",
        "pull": "day",
        "paid": "was good",
        "unpaid": "was poor",
        "record": "good",
        "pays": "good",
        "start": "Tap a café to eat there.",
    }

    @override
    def compute_results(self, settings: PlaySettings) -> Iterator[tuple[float, Result]]:
        experiment = self.create_game(settings.game_number).experiment
        yield 1.0, run(experiment.replace(policies=["thompson"], runs=1))

    @override
    def build_footer(self, game: Game, pulls: str, result: Result) -> list[Node]:
        if len(pulls) < self.round_count:
            return []
        regret = game.compute_regret(game.parse_pulls(pulls))[-1]
        return [
            Sentence(
                f"Against eating at {game.best_arm_name} every day, your choices cost "
                f"{format_number(regret)} good lunches. "
                f"A rule called Thompson sampling lost {format_number(result.regret(0).mean)}."
            )
        ]


FIGURE = CafesFigure
