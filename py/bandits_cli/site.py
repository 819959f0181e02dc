"""`bandits build` and `bandits serve`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

import bandits_site


def build(
    out: Annotated[Path, typer.Option(help="A directory that is new, empty, or from an earlier build.")],
    site_url: Annotated[
        str | None, typer.Option(help="Where it will be served, such as https://example.org/bandits/.")
    ] = None,
) -> None:
    """Write the whole site into a directory, for any static host."""
    with _report_build_status():
        bandits_site.build_site(out, site_url)
    typer.echo(f"The site is in {out}")


def serve(
    port: Annotated[int, typer.Option(help="0 picks a free port.")] = bandits_site.DEFAULT_PORT,
) -> None:
    """Build the site and serve it on this machine."""
    with _report_build_status(), suppress(KeyboardInterrupt):
        bandits_site.serve(port, lambda url: typer.echo(f"Serving at {url} (Ctrl+C stops it)"))


@contextmanager
def _report_build_status() -> Iterator[None]:
    """Report slow steps on standard error, and a failed build without a traceback."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mkdocs.plugins.bandits").setLevel(logging.INFO)
    try:
        yield
    except bandits_site.BuildError as error:
        typer.echo(f"The build failed. {error}", err=True)
        raise typer.Exit(1) from None
