"""Generates the TypeScript types of view nodes and worker messages. `make lint` runs this module."""

import json
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from types import NoneType
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin, get_type_hints

from bandits import figures
from bandits.views.charts import Values
from bandits.worker import messages

from .paths import ASSETS_DIRECTORY

_PRIMITIVES = {str: "string", int: "number", float: "number", bool: "boolean", Any: "unknown"}


def _expand_union(hint: Any) -> list[Any]:
    """The members of a union, with aliases resolved. Any other hint is its own only member."""
    if isinstance(hint, TypeAliasType):
        return _expand_union(hint.__value__)
    if get_origin(hint) is Union:
        return [member for argument in get_args(hint) for member in _expand_union(argument)]
    return [hint]


class _TypeScriptModule:
    """Declares each union, and an interface for every dataclass that the unions refer to."""

    def __init__(self, unions: dict[str, Sequence[type]]) -> None:
        self._unions = unions
        self._tagged_classes = {cls for members in unions.values() for cls in members}
        self._interfaces: dict[type, str] = {}

    def format_source(self) -> str:
        declarations = [
            f"export type {name} = {' | '.join(map(self._format_type, members))};"
            for name, members in self._unions.items()
        ]
        return "\n".join([*declarations, *self._interfaces.values(), ""])

    def _format_type(self, hint: Any) -> str:
        if hint is messages.View:
            return 'import("../figure/view").View'
        if isinstance(hint, TypeAliasType):
            return self._format_type(hint.__value__)
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Union:
            if all(member in _expand_union(hint) for member in _expand_union(Values)):
                return "(number | null)[]"  # NaN is serialised as null
            return " | ".join(self._format_type(member) for member in arguments if member is not NoneType)
        if origin is Literal:
            return " | ".join(map(json.dumps, arguments))
        if origin in (Sequence, list):
            return f"({self._format_type(arguments[0])})[]"
        if origin is dict:
            return f"Record<string, {self._format_type(arguments[1])}>"
        if is_dataclass(hint) and isinstance(hint, type) and hint not in self._interfaces:
            self._declare_interface(hint)
        return _PRIMITIVES.get(hint) or str(hint.__name__)

    def _declare_interface(self, cls: Any) -> None:
        self._interfaces[cls] = ""  # ends the recursion for a class that refers to itself
        hints = get_type_hints(cls)
        members = [f'type: "{cls.__name__}";'] if cls in self._tagged_classes else []
        for field in fields(cls):
            hint = hints[field.name]
            separator = "?:" if NoneType in _expand_union(hint) else ":"
            members.append(f"{field.name}{separator} {self._format_type(hint)};")
        self._interfaces[cls] = f"export interface {cls.__name__} {{ {' '.join(members)} }}"


def write_types() -> None:
    node_classes = [
        value
        for value in vars(figures).values()
        if isinstance(value, type) and issubclass(value, figures.Node) and is_dataclass(value)
    ]
    message_unions = (messages.Change, messages.Request, messages.Reply)
    modules = {
        "figure/nodes.generated.ts": _TypeScriptModule({"Node": node_classes}),
        "runtime/messages.generated.ts": _TypeScriptModule(
            {union.__name__: _expand_union(union) for union in message_unions}
        ),
    }
    for path, module in modules.items():
        (ASSETS_DIRECTORY / "src" / path).write_text(module.format_source(), encoding="utf-8")


if __name__ == "__main__":
    write_types()
