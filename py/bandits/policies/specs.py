"""The text form of a policy: its name, then its parameters and label, as in "ucb1:c=0.5,label=Bold"."""

import json
import re

from bandits.core.errors import InputError

MAX_LABEL_LENGTH = 60
# An unquoted label ends at the next separator. A quoted one is a JSON string.
_LABEL_SETTING = re.compile(
    r'(?:^|[,:]) *label *= *(?:(?P<quoted>"(?:[^"\\]|\\.)*") *(?=[,:]|$)|(?P<bare>[^,:]*))', re.IGNORECASE
)


def validate_label(label: object) -> str:
    """The label without surrounding spaces. An empty one means no label."""
    if not (isinstance(label, str) and len(label) <= MAX_LABEL_LENGTH and label.isprintable()):
        raise InputError(
            f"label must be printable text of at most {MAX_LABEL_LENGTH} characters; got {label!r:.70}.",
            "policies",
        )
    return label.strip()


def extract_label(settings: str) -> tuple[str, str]:
    """Split text such as "c=0.5,label=Bold" into the other settings and the label."""
    matches = list(_LABEL_SETTING.finditer(settings))
    if not matches:
        return settings, ""
    if len(matches) > 1:
        raise InputError(f"label is given twice in {settings!r:.70}.", "policies")
    match = matches[0]
    try:
        label = json.loads(match["quoted"]) if match["quoted"] else match["bare"]
    except json.JSONDecodeError:
        raise InputError(f"label has an invalid escape: {match['quoted']!r:.70}.", "policies") from None
    other_settings = settings[: match.start()] + settings[match.end() :]
    return other_settings.lstrip(",:"), validate_label(label)


def format_spec(name: str, settings: str, label: str) -> str:
    parts = [settings] if settings else []
    if label:
        needs_quotes = re.search('[,:"]', label)
        parts.append(f"label={json.dumps(label, ensure_ascii=False) if needs_quotes else label}")
    return f"{name}:{','.join(parts)}" if parts else name
