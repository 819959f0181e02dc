"""The MkDocs plugin: a thin adapter for the Markdown extension and the build steps."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Literal

from mkdocs.config import config_options
from mkdocs.config.base import Config
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, event_priority
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

from .assets import prepare_assets
from .author_code import load_author_code
from .errors import BuildError, PageError
from .extension import BanditsExtension
from .offline import SERVICE_WORKER_NAME, write_service_worker, write_unregistering_worker
from .renderer import Renderer


class BanditsConfig(Config):  # type: ignore[no-untyped-call]
    math = config_options.Type(bool, default=True)
    offline = config_options.Type(bool, default=True)
    code = config_options.ListOfItems(config_options.File(exists=True), default=[])
    wheels = config_options.ListOfItems(config_options.File(exists=True), default=[])


class BanditsPlugin(BasePlugin[BanditsConfig]):  # type: ignore[no-untyped-call]
    _is_preview = False
    _renderer: Renderer | None = None

    def on_startup(self, *, command: Literal["build", "gh-deploy", "serve"], dirty: bool) -> None:
        self._is_preview = command == "serve"

    def on_config(self, config: MkDocsConfig) -> None:
        self._close_renderer()
        with _report_errors():
            author_code = load_author_code(map(Path, self.config.code), map(Path, self.config.wheels))
            self._assets = prepare_assets(author_code)
        self._renderer = Renderer(author_code)
        config.watch += [*self.config.code, *self.config.wheels]
        # A site that lists arithmatex typesets its own formulas.
        math = self.config.math and "pymdownx.arithmatex" not in config.markdown_extensions
        config.markdown_extensions.append(BanditsExtension(self._renderer, math))  # type: ignore[arg-type]
        script = config_options.ExtraScriptValue(self._assets.script)
        script.type = "module"
        config.extra_javascript.append(script)
        config.extra_css.insert(0, self._assets.stylesheet)

    @event_priority(-50)
    def on_files(self, files: Files, *, config: MkDocsConfig) -> None:
        assert self._renderer
        with _report_errors():
            self._renderer.precompute_pages(page.content_string for page in files.documentation_pages())

    @event_priority(-100)
    def on_page_markdown(self, markdown: str, *, page: Page, config: MkDocsConfig, files: Files) -> None:
        render = page.render

        # MkDocs has no event around rendering, and the extension cannot know which file it is reading.
        def render_with_location(config: MkDocsConfig, files: Files) -> None:
            with _report_errors(page):
                render(config, files)

        page.render = render_with_location  # type: ignore[method-assign]

    def on_page_content(self, html: str, *, page: Page, config: MkDocsConfig, files: Files) -> None:
        """Tell MkDocs, which checks links, that a figure's id is an anchor."""
        figure_ids = re.findall(r'<bandit-figure[^>]* id="([^"]+)"', html)
        page.present_anchor_ids = {*(page.present_anchor_ids or ()), *figure_ids}

    def on_post_page(self, output: str, *, page: Page, config: MkDocsConfig) -> str:
        tags = f'<meta name="bandits-script" content="{self._assets.script}">'
        if self._is_offline_enabled:
            service_worker_url = get_relative_url(SERVICE_WORKER_NAME, page.url)
            tags += f'<meta name="bandits-offline" content="{escape(service_worker_url)}">'
        if "<bandit-figure" in output:
            early_start_tag = self._assets.format_early_start_tag(
                get_relative_url(self._assets.worker, page.url)
            )
            output = output.replace("<title>", f"{early_start_tag}<title>", 1)
        return output.replace("</head>", f"{tags}</head>", 1)

    @event_priority(-100)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        self._close_renderer()
        self._assets.copy_into(Path(config.site_dir))
        if self._is_offline_enabled:
            write_service_worker(Path(config.site_dir), self._assets.bundle_directory)
        else:
            write_unregistering_worker(Path(config.site_dir))

    def on_build_error(self, *, error: Exception) -> None:
        self._close_renderer()

    @property
    def _is_offline_enabled(self) -> bool:
        """A preview must show each edit at once, so it keeps no copy."""
        return self.config.offline and not self._is_preview

    def _close_renderer(self) -> None:
        if self._renderer:
            self._renderer.close()


@contextmanager
def _report_errors(page: Page | None = None) -> Iterator[None]:
    """Convert BuildError to PluginError, so that MkDocs prints the message without a traceback."""
    try:
        yield
    except BuildError as error:
        if page and isinstance(error, PageError):
            front_matter = page.file.content_string.count("\n") - (page.markdown or "").count("\n")
            line = error.line + max(front_matter, 0)
            raise PluginError(f"{page.file.src_uri}:{line}: {error.message}") from error
        raise PluginError(str(error)) from error
