"""Put a finished build into the user's directory, touching only files that an earlier build wrote."""

import shutil
from contextlib import suppress
from pathlib import Path

from bandits.core.errors import InputError

from .offline import SERVICE_WORKER_NAME
from .paths import list_files

# Lists the files that a later build may replace or delete.
MANIFEST_NAME = ".bandits-site"


def validate_destination(output_directory: Path) -> None:
    if output_directory.exists() and not output_directory.is_dir():
        raise InputError(f"{output_directory} is a file. Give a new or empty directory.", "out")
    if (
        output_directory.is_dir()
        and any(output_directory.iterdir())
        and not (output_directory / MANIFEST_NAME).is_file()
    ):
        raise InputError(
            f"{output_directory} holds files that no build wrote. Give a new or empty directory.", "out"
        )


def publish_site(build_directory: Path, output_directory: Path) -> None:
    """Writes assets, then pages, then deletes old files, so that an interruption leaves a working site."""
    validate_destination(output_directory)
    output_directory.mkdir(parents=True, exist_ok=True)
    manifest, new_files = output_directory / MANIFEST_NAME, list_files(build_directory)
    with manifest.open("a+", encoding="utf-8") as manifest_file:
        manifest_file.seek(0)
        old_names = set(manifest_file.read().splitlines())
        manifest_file.writelines(f"{name}\n" for name in new_files)
    for name in sorted(new_files, key=lambda name: (name == SERVICE_WORKER_NAME, name.endswith(".html"))):
        target = output_directory / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(new_files[name], target.with_name(f".{target.name}.part")).replace(target)
    for name, path in list_files(output_directory).items():
        if name in old_names and name not in new_files:
            path.unlink()
            with suppress(OSError):  # The first non-empty directory ends the loop.
                for directory in Path(name).parents[:-1]:
                    (output_directory / directory).rmdir()
    manifest.write_text("".join(f"{name}\n" for name in new_files), encoding="utf-8")
