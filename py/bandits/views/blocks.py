"""Text, tables and layout. Every string is shown as text, never as markup."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from bandits.views.nodes import Node


@dataclass
class Heading(Node):
    text: str


@dataclass
class Sentence(Node):
    """A one-sentence statement of the result. Screen readers announce it when it changes."""

    text: str


@dataclass
class Note(Node):
    """A caption, or a boxed message if `tone` is "info" or "warning"."""

    text: str
    tone: Literal["caption", "info", "warning"] = "caption"


@dataclass
class Code(Node):
    """Monospaced text with a button that copies it."""

    text: str
    label: str = "Python"


@dataclass
class Cell:
    """A table cell with more than text: a line's swatch, a bar filled to a fraction, or a second line."""

    text: str
    _: KW_ONLY
    detail: str | None = None
    colour: int | None = None
    dash: int | None = None
    bar: float | None = None
    strong: bool = False


@dataclass
class Table(Node):
    """The first cell of a row is its header. Columns hold numbers unless their index is in `prose`."""

    caption: str
    columns: Sequence[str | Cell]
    rows: Sequence[Sequence[str | Cell]]
    _: KW_ONLY
    prose: Sequence[int] = ()


@dataclass
class Group(Node):
    """Nodes under a title. `folded` is the initial state, or None if it is not collapsible.

    With `remove` it has a button that sends that action, as for one rule in a list of rules.
    """

    title: str
    children: Sequence[Node]
    _: KW_ONLY
    folded: bool | None = None
    remove: str | None = None
    colour: int | None = None
    dash: int | None = None


@dataclass
class Columns(Node):
    """Nodes side by side, as many as fit at `min_width` pixels each."""

    children: Sequence[Node]
    min_width: int = 280


@dataclass
class Custom(Node):
    """Drawn by `site_assets/src/figure/custom/<name>.tsx`, which gets `props`.

    An error in the setting `key` shows below it.
    """

    name: str
    props: dict[str, Any]
    key: str | None = None
