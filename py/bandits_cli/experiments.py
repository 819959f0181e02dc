"""Builds an experiment from a file and the command's options."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bandits import Experiment, InputError
from bandits.core.files import read_text
from bandits.simulation import serialization
from bandits_cli.output import print_list_notice

MAX_TOML_BYTES = 10_000_000
_REQUIRED_SETTING_HINTS = {
    "arms": "Give the arms, as in --arms 0.6,0.5,0.4, or an experiment's file.",
    "policies": "Give at least one policy, as in -p ucb1. `bandits policies` lists them.",
}


def read_experiment(path: Path | None, options: Mapping[str, Any]) -> Experiment:
    """Each of `options` that is not None replaces the setting of that name in the file at `path`."""
    overrides = {key: value for key, value in options.items() if value is not None}
    if isinstance(overrides.get("arms"), str):
        overrides["arms"] = _parse_arms_option(overrides["arms"])
    file_settings = _read_settings(path) if path else {}
    settings = {**file_settings, **overrides}
    for key, hint in _REQUIRED_SETTING_HINTS.items():
        if key not in settings:
            raise InputError(hint if path is None else f"{path} has no {key}. {hint}")
    try:
        experiment = Experiment.from_dict(settings)
    except InputError as error:
        if error.field in file_settings.keys() - overrides.keys():
            raise InputError(f"{path}: {error}", error.field) from None
        raise
    print_list_notice("delay", settings.get("delay"), experiment.delay.values)
    print_list_notice("at", settings.get("at"), experiment.at)
    return experiment


def _parse_arms_option(text: str) -> Any:
    """Return TOML pairs as a table. `Experiment` parses a list of means itself."""
    if "=" not in text:
        return text
    pairs = text.strip().removeprefix("{").removesuffix("}")
    try:
        return tomllib.loads(f"arms = {{{pairs}}}")["arms"]
    except ValueError, RecursionError:
        example = "\"random = 10, rewards = 'gaussian'\""
        raise InputError(
            f"--arms takes means such as 0.6,0.5, or TOML pairs such as {example}; got {text!r:.40}."
        ) from None


def _read_settings(path: Path) -> Mapping[str, Any]:
    suffix = path.suffix.lower()
    if suffix == ".py":
        raise InputError(f"{path} is a rule, not an experiment. Give it as -p {path}.")
    text = read_text(path, serialization.MAX_BYTES if suffix == ".json" else MAX_TOML_BYTES)
    try:
        data = serialization.parse_settings(text) if suffix == ".json" else _parse_toml(text)
        return Experiment.extract_settings(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not valid TOML: {error}.") from None
