"""Play it yourself. The view carries each arm's rewards, so that a tap needs no answer from Python."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar, override

from bandits.core.errors import InputError
from bandits.core.formatting import format_list, format_percent
from bandits.figures import (
    Controls,
    Custom,
    Entry,
    Figure,
    FigureSettings,
    Group,
    IntegerField,
    Node,
    TextField,
    setting,
)
from bandits.figures.kinds.play.game import ARM_COUNT, ROUND_COUNT, Game
from bandits.figures.kinds.play.review import build_review
from bandits.simulation.result import Result
from bandits.simulation.runner import run

MAX_GAME_NUMBER = 999_999
_PREFETCHED_GAME_COUNT = 3  # so that "New game" also works while Python loads
_ARM_COLOURS = (5, 6, 4, 7)  # distinct from the policies' colours


class PlaySettings(FigureSettings):
    game_number: int = setting("game", IntegerField(1, 1, MAX_GAME_NUMBER, label="The game number"))
    pulls: str = setting(
        "pulls",
        TextField("", ROUND_COUNT, label="The pulls", view_only=True, help="The pulls so far, as letters"),
    )


class PlayFigure(Figure[PlaySettings, Result]):
    settings_type = PlaySettings
    arm_count, round_count = ARM_COUNT, ROUND_COUNT
    wording: ClassVar[Mapping[str, str]] = {
        "theme": "machines",
        "verb": "Pull",
        "arm": "",
        "coin": "coin",
        "coins": "coins",
        "pull": "pull",
        "paid": "paid a coin",
        "unpaid": "paid nothing",
        "record": "paid",
        "pays": "pays",
        "start": "Tap an arm, or press 1, 2, 3.",
    }

    def create_game(self, number: int) -> Game:
        return Game(number, self.arm_count, self.round_count)

    @override
    def validate_settings(self, settings: PlaySettings) -> PlaySettings:
        names = self.create_game(settings.game_number).arm_names
        if not set(settings.pulls) <= set(names):
            message = f"The pulls must be made of the letters {format_list(names)}, not {settings.pulls!r}."
            raise InputError(message, "pulls")
        return replace(settings, pulls=settings.pulls[: self.round_count])

    @override
    def apply_control(self, settings: PlaySettings, key: str, value: Any) -> PlaySettings:
        if key == "game":
            settings = replace(settings, pulls="")
        return settings.with_value(key, value)

    @override
    def compute_results(self, settings: PlaySettings) -> Iterator[tuple[float, Result]]:
        yield 1.0, run(self.create_game(settings.game_number).experiment)

    @override
    def build_nodes(self, settings: PlaySettings, result: Result) -> list[Node]:
        game = self.create_game(settings.game_number)
        numbers = [
            (game.number + offset - 1) % MAX_GAME_NUMBER + 1 for offset in range(1 + _PREFETCHED_GAME_COUNT)
        ]
        arms = zip(game.arm_names, _ARM_COLOURS, strict=False)
        props = {
            "rounds": self.round_count,
            "pulls": settings.pulls,
            "words": dict(self.wording),
            "arms": [{"name": name, "colour": colour} for name, colour in arms],
            "deals": [_serialize_game(self.create_game(number)) for number in numbers],
        }
        return [Custom("play", props, key="pulls"), *self.build_footer(game, settings.pulls, result)]

    def build_footer(self, game: Game, pulls: str, result: Result) -> list[Node]:
        """The nodes below the board."""
        help = "Everyone who types the same number gets the same arms and the same luck."
        entry = Entry("game", "Game number", str(game.number), keyboard="numeric", wide=True, help=help)
        review = build_review(game, pulls, result) if len(pulls) == self.round_count else []
        return [*review, Group("Choose a game", [Controls([entry])], folded=True)]

    @override
    def is_cheap(self, settings: PlaySettings) -> bool:
        return True


def _serialize_game(game: Game) -> dict[str, Any]:
    return {
        "game": game.number,
        "tape": ["".join(map(str, rewards)) for rewards in game.rewards.tolist()],
        "truths": [{"text": format_percent(mean), "best": mean == max(game.means)} for mean in game.means],
    }


FIGURE = PlayFigure
