"""The plugin's `code` and `wheels` options: a site author's own Python, for the build and the browser."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from .cache import compute_digest, get_or_create_entry
from .errors import BuildError
from .packs import list_root_modules


@dataclass(frozen=True)
class Wheel:
    path: Path
    modules: tuple[str, ...]

    def extract(self) -> Path:
        """A directory for `sys.path`."""

        def extract_files(directory: Path) -> None:
            with ZipFile(self.path) as archive:
                archive.extractall(directory)

        return get_or_create_entry("author-wheels", compute_digest(self.path), extract_files)


@dataclass(frozen=True)
class AuthorFiles:
    # The source of each rule or environment, by the file name that blocks use for it.
    sources: Mapping[str, str] = field(default_factory=dict)
    wheels: tuple[Wheel, ...] = ()


def load_author_code(code_paths: Iterable[Path], wheel_paths: Iterable[Path]) -> AuthorFiles:
    sources: dict[str, str] = {}
    for path in code_paths:
        if path.suffix != ".py":
            raise BuildError(f"code must list .py files; got {path.name!r}.")
        if path.name in sources:
            raise BuildError(f"code must list files with distinct names; got {path.name!r} twice.")
        try:
            sources[path.name] = path.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise BuildError(f"code must list UTF-8 files; {path.name!r} has another encoding.") from None
    return AuthorFiles(sources, tuple(map(_load_wheel, wheel_paths)))


def _load_wheel(path: Path) -> Wheel:
    if not path.name.endswith("-none-any.whl"):
        raise BuildError(f"wheels must list pure-Python wheels, named *-none-any.whl; got {path.name!r}.")
    try:
        with ZipFile(path) as archive:
            return Wheel(path, tuple(list_root_modules(archive.namelist())))
    except BadZipFile:
        raise BuildError(f"wheels must list valid wheel files; {path.name!r} is not a zip archive.") from None
