"""File signatures, decompression and decoding."""

import gzip
import io
import os
import re
import zlib

from bandits.core.errors import InputError
from bandits.core.files import read_bounded

MAX_BYTES = 500_000_000
FILE_TOO_LARGE_MESSAGE = (
    f"The file is over the limit of {MAX_BYTES // 10**6} MB. Export fewer columns or rows."
)
ZIP_SIGNATURE, GZIP_SIGNATURE, PARQUET_SIGNATURE = b"PK\x03\x04", b"\x1f\x8b", b"PAR1"
FORMAT_ADVICE = "Save the log as CSV or .xlsx."
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_UNSUPPORTED_SIGNATURES = {
    "an old or encrypted workbook": (b"\xd0\xcf\x11\xe0",),
    "a picture": (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"RIFF", b"<svg"),
    "a PDF": (b"%PDF",),
    "Parquet, which is read only from a path that ends in .parquet, outside the browser": (
        PARQUET_SIGNATURE,
    ),
}


def validate_byte_count(byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise InputError(FILE_TOO_LARGE_MESSAGE)


def is_parquet_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith((".parquet", ".pq"))


def decompress(data: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as file:
            return read_bounded(file, MAX_BYTES)
    except OSError, EOFError, zlib.error:
        raise InputError("This compressed file is damaged or truncated.") from None


def decode_text(data: bytes) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252."""
    from charset_normalizer import from_bytes  # The page fetches this package only for a file.

    validate_byte_count(len(data))
    for description, signatures in _UNSUPPORTED_SIGNATURES.items():
        if data.startswith(signatures):
            raise InputError(f"This file is {description}. {FORMAT_ADVICE}")
    # A table is not prose, so the library's score for messy text neither excludes nor ranks an encoding.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    match = min(
        matches,
        key=lambda charset_match: min(map(_ENCODINGS.index, charset_match.could_be_from_charset)),
        default=None,
    )
    if match is None or "\0" in str(match):
        raise InputError(f"This file is not text in UTF-8, UTF-16 or Windows-1252. {FORMAT_ADVICE}")
    text = str(match).lstrip("\ufeff")
    if not text or text.isspace():
        raise InputError("The log is empty.")
    if re.match(r'\s*\[\s*\{\s*"|\s*<(\?xml|!doctype|html)', text, re.IGNORECASE):
        raise InputError(f"This is a JSON array, XML or HTML, not a table. {FORMAT_ADVICE}")
    return text
