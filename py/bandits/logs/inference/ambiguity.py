"""How a step of the inference says that several readings fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Choice:
    label: str
    options: Mapping[str, Any]
    """The reading options that settle the matter this way."""


class Ambiguity(Exception):
    """The likeliest choice comes first. A single choice is one that needs the user's consent."""

    def __init__(self, text: str, choices: Sequence[Choice]) -> None:
        super().__init__(text)
        self.text, self.choices = text, list(choices)
