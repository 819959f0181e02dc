"""The exception raised for invalid input."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Invalid input. The message is one line for the user; `field` is the key of the invalid setting."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


def build_unknown_name_error(
    kind: str, name: object, known_names: Iterable[str], field: str | None = None
) -> InputError:
    """Return an error that suggests the closest of `known_names`, or lists them all."""
    choices = list(known_names)
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    if nearest:
        hint = f"Did you mean {nearest[0]!r}?"
    else:
        hint = f"Choose from: {', '.join(choices)}." if choices else "There are none."
    return InputError(f"Unknown {kind} {name!r:.60}. {hint}", field)
