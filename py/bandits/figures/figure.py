"""The base class of figures, and creating one by its kind."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from bandits.core.errors import InputError
from bandits.figures import links
from bandits.figures.registry import DEFAULT_KIND, import_kind
from bandits.figures.settings import FigureSettings, SettingsData
from bandits.views.nodes import Node, to_data

SLICE_SECONDS = 0.025  # of computation between two polls of the page's messages

type Exports = Mapping[str, Callable[[], str]]
"""Maps a file name, such as "regret.csv", to the function that renders its text."""

type SettingsSource = Mapping[str, Any] | FigureSettings


class Figure[S: FigureSettings, R](ABC):
    """Computes results of type R from settings of type S, and builds a view of a result.

    Each figure on a page has one instance, which lives as long as the page. Any method may raise
    InputError: the page then shows its message, and keeps the last valid view.
    """

    settings_type: type[S]
    kind: str = ""  # set by create_figure
    # Whether it runs in a dedicated worker, which the page can terminate: for the user's code.
    is_isolated: ClassVar[bool] = False
    # Whether it is embedded in a lesson's text, and so has a minimal frame.
    is_small: ClassVar[bool] = False

    @abstractmethod
    def compute_results(self, settings: S) -> Iterator[tuple[float, R]]:
        """Yields the progress (0 to 1) and the partial result, at least once and about every 40 ms."""

    @abstractmethod
    def build_nodes(self, settings: S, result: R) -> Sequence[Node]:
        """The controls and blocks for a result, which may be partial."""

    def validate_settings(self, settings: S) -> S:
        """Validates constraints between settings, and returns the settings in canonical form."""
        return settings

    def apply_control(self, settings: S, key: str, value: Any) -> S:
        """Applies a control's value. Override it for keys that are not settings, such as "policy.2.c"."""
        return settings.with_value(key, value)

    def apply_action(self, settings: S, action: str) -> S:
        """Applies a button's action."""
        raise InputError(f"This figure has no action {action!r:.40}.")

    def receive_files(self, settings: S, files: list[tuple[str, bytes]]) -> S:
        """Takes uploaded files as (name, content). Keep them out of the settings, which go into links."""
        raise InputError("This figure takes no file.")

    def get_exports(self, settings: S, result: R) -> Exports:
        return {}

    def get_shared_settings(self, settings: S) -> SettingsData | None:
        """Settings to pass to the next figure that shares any, such as the log in use."""
        return None

    def is_cheap(self, settings: S) -> bool:
        """Whether it takes under 0.3 s in a browser, so that the page may recompute it unprompted."""
        return False

    def parse_settings(self, source: SettingsSource) -> S:
        """Complete, valid settings. Typed settings pass through their stored form, as in a link."""
        return self.validate_settings(self.settings_type.from_data(_to_data(source)))

    def parse_block_settings(self, block: Mapping[str, Any]) -> S:
        """The settings of a page's block. Unlike a link, a block is trusted and may set private keys."""
        return self.parse_settings(block)

    def apply_control_values(self, settings: S, values: Mapping[str, Any]) -> S:
        """Applies several controls, and validates only the final combination."""
        for key, value in values.items():
            settings = self.apply_control(settings, key, value)
        return self.parse_settings(settings)

    def resolve_link(self, initial: SettingsSource, link: str, current: S | None = None) -> S:
        """The settings that `link` selects, in a figure whose block gives the settings `initial`."""
        fields = self.settings_type.get_fields()
        initial_data = _to_data(initial)
        current_data = initial_data if current is None else current.to_data()
        if not link.startswith(links.TRY_PREFIX):
            linked = links.decode_link(self.kind, link)
        elif values := links.parse_try_link(link):
            user_work = {key: value for key, value in current_data.items() if fields[key].user_owned}
            start = self.settings_type.from_data(initial_data | user_work)
            linked = self.apply_control_values(start, values).to_data()
        else:
            linked = initial_data
        private = {key: value for key, value in current_data.items() if fields[key].private}
        return self.parse_settings(self._omit_private(linked) | private)

    def encode_link(self, settings: S) -> str:
        return links.encode_link(self.kind, self._omit_private(settings.to_data()))

    def compute_final_result(self, settings: S) -> R:
        _, result = deque(self.compute_results(settings), maxlen=1).pop()
        return result

    def build_view(self, settings: S, result: R) -> dict[str, Any]:
        """All that the page needs, as JSON-ready data."""
        return {
            "settings": settings.to_data(),
            "link": self.encode_link(settings),
            "nodes": to_data(self.build_nodes(settings, result)),
            "exports": list(self.get_exports(settings, result)),
            "cheap": self.is_cheap(settings),
            "isolated": self.is_isolated,
            "small": self.is_small,
            "carried": self.get_shared_settings(settings),
        }

    def _omit_private(self, data: SettingsData) -> SettingsData:
        private_keys = {key for key, field in self.settings_type.get_fields().items() if field.private}
        return {key: value for key, value in data.items() if key not in private_keys}


def _to_data(source: SettingsSource) -> SettingsData:
    return source.to_data() if isinstance(source, FigureSettings) else dict(source)


def create_figure(kind: str | None = None) -> Figure[Any, Any]:
    """A new figure of this kind, by default a race of any experiment.

    >>> figure = create_figure("simulator")
    >>> figure.parse_settings({"rounds": "2,000"}).rounds
    2000
    """
    kind = DEFAULT_KIND if kind is None else kind
    figure: Figure[Any, Any] = import_kind(kind).FIGURE()
    figure.kind = kind
    return figure


def render_figure(kind: str | None, block: Mapping[str, Any]) -> dict[str, Any]:
    """The final view of a figure, as the build puts it in the page."""
    figure = create_figure(kind)
    settings = figure.parse_block_settings(block)
    return figure.build_view(settings, figure.compute_final_result(settings))
