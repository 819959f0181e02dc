"""Execute a user's source code, and inspect what it defines."""

import ast
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any, NoReturn

from bandits.core.parameters import Parameterised, ParameterValue, format_settings, parse_settings
from bandits.core.user_code.errors import InvalidValueError

MAX_SOURCE_BYTES = 1_000_000
EXTERNAL_RNG_WARNING = (
    "This code seems to draw its own random numbers, so the seed may not repeat its results. "
    "state.uniform() and state.normal() do repeat."
)
_MODULE_NAME = "bandits_user_code"


def execute_source(code: str, filename: str, print_function: Callable[..., None]) -> dict[str, Any]:
    """Execute `code` in a new module, and return the module's namespace."""
    module = sys.modules[_MODULE_NAME] = ModuleType(_MODULE_NAME)  # dataclasses look the module up there
    namespace = vars(module)
    namespace.update(print=print_function, input=_reject_input)
    exec(compile(code, filename, "exec", dont_inherit=True), namespace)
    return namespace


def _reject_input(prompt: object = "") -> NoReturn:
    raise InvalidValueError(
        "input() is not available during a simulation. Write the value in the code, or make it a parameter."
    )


def find_subclass[T](namespace: Mapping[str, Any], base: type[T], noun: str) -> type[T] | None:
    """The subclass of `base` that the executed code defines, ignoring its own intermediate base classes."""
    subclasses = {
        value
        for value in namespace.values()
        if isinstance(value, type) and issubclass(value, base) and value.__module__ == _MODULE_NAME
    }
    leaves = subclasses - {ancestor for subclass in subclasses for ancestor in subclass.__mro__[1:]}
    if len(leaves) > 1:
        names = " and ".join(sorted(leaf.__name__ for leaf in leaves))
        raise InvalidValueError(f"There is more than one {noun} here: {names}. Keep one.")
    return leaves.pop() if leaves else None


def find_source_filename(definition: object, default: str) -> str:
    """The file that defines a function, a class or an instance's class. `default` for source text."""
    if inspect.isfunction(definition):
        return definition.__code__.co_filename
    members = vars(definition if isinstance(definition, type) else type(definition)).values()
    return next((member.__code__.co_filename for member in members if inspect.isfunction(member)), default)


def get_default_name(definition: object, default_filename: str) -> str:
    """The name of source text, a function, a class or an instance for which the caller gave none."""
    if isinstance(definition, str):
        return default_filename
    definition_class = definition if isinstance(definition, type) else type(definition)
    own_name = vars(definition_class).get("name") or getattr(definition, "__name__", None)
    return str(own_name or definition_class.__name__)


def apply_settings[T: Parameterised](instance: T, settings: str, field: str) -> T:
    """A copy of `instance` with the parameter values in text such as "c=0.5"."""
    values: dict[str, Any] = parse_settings(settings, instance.parameters, instance.get_display_name(), field)
    return replace(instance, **values) if values else instance


def merge_settings(instance: Parameterised, settings: str, changes: Mapping[str, Any], field: str) -> str:
    """The settings text for `instance`, which was loaded with `settings`, after `changes`."""
    explicit_names = parse_settings(settings, instance.parameters, instance.get_display_name(), field)
    changed = replace(instance, **changes)
    values: dict[str, ParameterValue] = {
        entry.name: changed.get_parameter_value(entry.name)
        for entry in changed.parameters
        if entry.name in {*explicit_names, *changes, *changed.get_changed_parameters()}
    }
    return format_settings(values)


def uses_external_rng(code: str) -> bool:
    """Whether valid `code` refers to a `random` module, whose draws do not follow the experiment's seed."""
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name) | ast.ImportFrom(module=str(name)):
                if "random" in name.split("."):
                    return True
    return False
