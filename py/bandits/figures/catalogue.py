"""Every kind of figure and its keys, in Markdown, for the plugin's guide."""

import json

from bandits.experiment import KEYS
from bandits.figures.fields import ChoiceField, Field
from bandits.figures.registry import import_kind, list_kinds

_MAX_DEFAULT_LENGTH = 60


def _format_row(key: str, field: Field) -> str:
    meaning = field.help or field.label
    if isinstance(field, ChoiceField):
        options = ", ".join(f"`{option}`" for option in field.options)
        meaning = f"{meaning}: {options}" if meaning else options
    default = json.dumps(field.default)
    is_default_shown = field.default not in (None, "") and len(default) <= _MAX_DEFAULT_LENGTH
    default_cell = f"`{default}`" if is_default_shown else ""
    return f"| `{key}` | {default_cell} | {meaning} |"


def describe_kind(kind: str) -> str:
    """Omits the private keys, except those that have help for authors."""
    module = import_kind(kind)
    all_fields = module.FIGURE.settings_type.get_fields()
    fields = {key: field for key, field in all_fields.items() if field.help or not field.private}
    experiment_keys = [key for key, field in fields.items() if key in KEYS and not field.help]
    rows = [_format_row(key, field) for key, field in fields.items() if key not in experiment_keys]
    paragraphs = [f"### `{kind}` {{ #kind-{kind} }}", (module.__doc__ or "").partition("\n")[0]]
    if experiment_keys:
        paragraphs.append(f"From an experiment: {', '.join(f'`{key}`' for key in experiment_keys)}.")
    if rows:
        paragraphs.append("\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows]))
    return "\n\n".join(paragraphs)


def describe_kinds() -> str:
    return "\n\n".join(map(describe_kind, list_kinds()))
