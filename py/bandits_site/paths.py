"""Where the sources of the site are, in a checkout and in an installed wheel."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).resolve().parent
LIBRARY_DIRECTORY = PACKAGE_DIRECTORY.parent / "bandits"
# A wheel carries mkdocs.yml, docs/ and site_assets/ inside this package (see pyproject.toml).
PROJECT_DIRECTORY = (
    PACKAGE_DIRECTORY / "project"
    if (PACKAGE_DIRECTORY / "project").is_dir()
    else PACKAGE_DIRECTORY.parents[1]
)
ASSETS_DIRECTORY = PROJECT_DIRECTORY / "site_assets"


def list_files(directory: Path) -> dict[str, Path]:
    """Every file in `directory` except bytecode, by its relative POSIX path, in a fixed order."""
    paths = (path for path in directory.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return dict(sorted((path.relative_to(directory).as_posix(), path) for path in paths))
