"""Reading and writing users' files."""

import os
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

from bandits.core.errors import InputError

type FilePath = str | os.PathLike[str]


def read_bounded(file: BufferedIOBase | BinaryIO, max_bytes: int) -> bytes:
    """Read to the end or just past `max_bytes`, in blocks, because `read(n)` allocates n bytes."""
    content = bytearray()
    while len(content) <= max_bytes and (block := file.read(1 << 20)):
        content += block
    return bytes(content)


def read_bytes(path: FilePath, max_bytes: int) -> bytes:
    """Return the content of `path`. Raises InputError if it exceeds `max_bytes`."""
    try:
        with Path(path).expanduser().open("rb") as file:
            if (
                os.fstat(file.fileno()).st_size <= max_bytes
                and len(content := read_bounded(file, max_bytes)) <= max_bytes
            ):
                return content
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    raise InputError(f"{path} is larger than the limit of {max_bytes / 1e6:,g} MB.")


def read_text(path: FilePath, max_bytes: int) -> str:
    """Decode `path` as UTF-8, with or without a byte-order mark."""
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def validate_writable(path: FilePath) -> None:
    """Raise InputError if `path` is not writable. Call it before computing the content."""
    target = Path(path).expanduser()
    if os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise InputError(f"Cannot write {path}: it is a directory.")
    if not os.path.isdir(target.parent):  # noqa: PTH112
        raise InputError(f"Cannot write {path}: there is no directory {target.parent}.")
    if not os.access(target if os.access(target, os.F_OK) else target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: permission denied.")


def write_atomically(path: FilePath, content: str | bytes) -> None:
    """Write `content` to a temporary file, then rename it to `path`."""
    validate_writable(path)
    data = content.encode() if isinstance(content, str) else content
    target = Path(path).expanduser()
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_bytes(data)
        else:
            _replace_file(target.resolve(), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _replace_file(target: Path, data: bytes) -> None:
    temporary_path = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        temporary_path.write_bytes(data)
        if target.exists():
            temporary_path.chmod(target.stat().st_mode)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)
