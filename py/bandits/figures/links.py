"""A figure's settings as text for a URL's fragment.

"1.<data>" is format version 1: every setting, so that a link keeps its meaning when a default changes. It is
compressed JSON, whose checksum exposes a link that was cut or altered.

"try.<pairs>" is for authors: TOML pairs such as `epsilon = 0, rounds = 2000`, set on top of the page's own.
"""

import json
import re
import tomllib
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode

from bandits.core.errors import InputError
from bandits.figures.settings import SettingsData

FORMAT_VERSION = "1"
TRY_PREFIX = "try."
MAX_BYTES = 200_000
DAMAGED_MESSAGE = "It is damaged or cut short."
_NON_BASE64 = re.compile(r"[^A-Za-z0-9_-]")


def encode_link(kind: str, settings: SettingsData) -> str:
    text = json.dumps({"figure": kind, **settings}, separators=(",", ":"))
    return f"{FORMAT_VERSION}.{urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip('=')}"


def decode_link(kind: str, link: str) -> SettingsData:
    version, _, data = link.partition(".")
    if version != FORMAT_VERSION:
        raise InputError(
            "It comes from a newer version of this site." if version.isdigit() else DAMAGED_MESSAGE
        )
    data = _NON_BASE64.sub("", data)  # such as the full stop after a pasted link
    inflater = zlib.decompressobj()
    try:
        settings = json.loads(inflater.decompress(urlsafe_b64decode(data + "=="), MAX_BYTES))
    except ValueError, zlib.error, RecursionError:
        raise InputError(DAMAGED_MESSAGE) from None
    if not inflater.eof or not isinstance(settings, dict):
        raise InputError(DAMAGED_MESSAGE)
    if settings.pop("figure", None) != kind:
        raise InputError("It belongs to another kind of figure.")
    return settings


def parse_try_link(link: str) -> SettingsData:
    try:
        values: SettingsData = tomllib.loads(f"values = {{{link.removeprefix(TRY_PREFIX)}}}")["values"]
    except ValueError, RecursionError:
        raise InputError(DAMAGED_MESSAGE) from None
    return values
