"""The controls of a view. A control sends `{key: value}` to `Figure.apply_control`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from bandits.figures.settings import SettingsData
from bandits.views.nodes import Node


@dataclass
class Slider(Node):
    """Moves from `minimum` to `maximum` by `step`, or along `stops` (for a log scale, say)."""

    key: str
    label: str
    value: float
    minimum: float = 0
    maximum: float = 1
    step: float = 0.01
    _: KW_ONLY
    stops: Sequence[float] | None = None
    text: str | None = None
    help: str | None = None
    colour: int | None = None
    dash: int | None = None


@dataclass
class Option:
    value: Any
    label: str


@dataclass
class Choice(Node):
    """One of several options: a row of segments, a drop-down list, or a strip of tabs."""

    key: str
    label: str
    value: Any
    options: Sequence[Option]
    _: KW_ONLY
    style: Literal["segments", "select", "tabs"] = "segments"
    help: str | None = None


@dataclass
class Entry(Node):
    """A text box. It sends its text on Enter or on leaving, and the figure's field reads it."""

    key: str
    label: str
    value: str
    _: KW_ONLY
    keyboard: Literal["text", "numeric", "decimal"] = "text"
    wide: bool = False
    help: str | None = None


@dataclass
class Toggle(Node):
    key: str
    label: str
    value: bool
    _: KW_ONLY
    help: str | None = None


@dataclass
class Button(Node):
    """Calls `Figure.apply_action` with `action`, or else changes the settings in `values` together."""

    label: str
    action: str | None = None
    _: KW_ONLY
    values: SettingsData | None = None
    primary: bool = False
    disabled: bool = False


@dataclass
class Link(Node):
    """Opens another page of the site, and looks like a button. `href` is relative to the current page."""

    label: str
    href: str


@dataclass
class Scrubber(Node):
    """A full-width slider over rounds. With `per_second` it also has play, pause and step buttons."""

    key: str
    label: str
    value: int
    minimum: int
    maximum: int
    _: KW_ONLY
    step: int = 1
    text: str | None = None
    log: bool = False
    per_second: float | None = None


@dataclass
class Upload(Node):
    """Takes a file by picker, drag or paste, and hands its bytes to `Figure.receive_files`."""

    key: str
    label: str
    _: KW_ONLY
    max_bytes: int
    too_large: str
    help: str | None = None


@dataclass
class Grid(Node):
    """Text boxes under these headings, row by row. Their own labels are for screen readers."""

    columns: Sequence[str]
    children: Sequence[Node]


@dataclass
class Controls(Node):
    """Controls in a row that wraps."""

    children: Sequence[Node]
