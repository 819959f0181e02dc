"""Build time only: figure blocks, pre-rendering, the browser's runtime and the MkDocs plugin."""

from .errors import BuildError
from .project_site import DEFAULT_PORT, build_site, serve

__all__ = ["DEFAULT_PORT", "BuildError", "build_site", "serve"]
