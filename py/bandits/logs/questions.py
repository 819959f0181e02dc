"""The question that a table with several readings raises."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from bandits.core.errors import InputError
from bandits.logs.schema import LogSchema

MAX_LISTED_ANSWERS = 12

type OptionFormatter = Callable[[Mapping[str, Any]], str]


class Answer(NamedTuple):
    """One way to read the table."""

    label: str
    options: Mapping[str, Any]
    """The arguments to add to `read_log`."""
    preview: str = ""
    """The arms and totals that it gives."""
    schema: LogSchema | None = None


def _format_arguments(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


class Question(InputError):
    """The table can be read in several ways. Read it again with the `options` of one of the `answers`.

    Each answer also has a `label`, a `preview` of the arms and totals that it gives, and its `schema`.
    """

    def __init__(self, text: str, answers: Sequence[Answer]) -> None:
        self.text, self.answers = text, list(answers)
        message = " ".join([text, *self.list_previews(), self.format_options(_format_arguments)])
        super().__init__(message, next(iter(answers[0].options)))

    def list_previews(self) -> list[str]:
        answers = enumerate(self.answers[:MAX_LISTED_ANSWERS], 1)
        return [
            f"({number}) {answer.label}: {answer.preview}." for number, answer in answers if answer.preview
        ]

    def format_options(self, format_one: OptionFormatter) -> str:
        """The sentence that lists the answers' options, as an interface spells them."""
        listed = [format_one(answer.options) for answer in self.answers[:MAX_LISTED_ANSWERS]]
        if unlisted_count := len(self.answers) - len(listed):
            return f"Add one of these, or of {unlisted_count:,} more: {' | '.join(listed)}"
        return f"Add one of: {' | '.join(listed)}" if len(listed) > 1 else f"Add: {listed[0]}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Question, (self.text, self.answers)
