"""A figure's settings: a frozen dataclass, each attribute of which has an explicit stored key."""

import dataclasses
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar, Self, dataclass_transform

from bandits.core.errors import InputError, build_unknown_name_error
from bandits.figures.fields import Field

type SettingsData = dict[str, Any]
"""Settings in stored form, by key: what a block, a link and the page hold."""


@dataclasses.dataclass(frozen=True)
class _Declaration:
    key: str
    field: Field[Any]

    def parse_value(self, value: Any) -> Any:
        if value is None and self.field.required:
            raise InputError(f"This figure has no {self.key}.", self.key)
        if value is None and self.field.default is None:
            return None
        name = self.field.label or self.key.replace("_", " ").capitalize()
        try:
            return self.field.parse_value(value, name)
        except InputError as error:
            raise InputError(str(error), self.key) from None


def setting[T](key: str, field: Field[T]) -> T:
    """Declares an attribute of `FigureSettings`. Links store `key`, so it must never change."""
    declaration = _Declaration(key, field)
    attribute: T = dataclasses.field(
        default_factory=partial(declaration.parse_value, field.default), metadata={_Declaration: declaration}
    )
    return attribute


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclasses.dataclass(frozen=True, kw_only=True)
class FigureSettings:
    """Each subclass becomes a frozen dataclass, whose attributes are declared with `setting`.

    >>> from bandits.figures import IntegerField
    >>> class Settings(FigureSettings):
    ...     run_count: int = setting("runs", IntegerField(100, minimum=1))
    >>> Settings.from_data({"runs": "2,000"}).run_count
    2000
    >>> Settings().with_value("runs", 5).to_data()
    {'runs': 5}
    """

    # Both by stored key.
    _declarations: ClassVar[Mapping[str, _Declaration]] = {}
    _attribute_names: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, frozen=True, kw_only=True)
        declarations = {field.name: field.metadata[_Declaration] for field in dataclasses.fields(cls)}
        cls._declarations = {declaration.key: declaration for declaration in declarations.values()}
        cls._attribute_names = {declaration.key: name for name, declaration in declarations.items()}

    @classmethod
    def get_fields(cls) -> dict[str, Field[Any]]:
        """Each setting's field, by stored key."""
        return {key: declaration.field for key, declaration in cls._declarations.items()}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """Parses each value alone. A missing key takes its default."""
        return cls(**cls._parse_attributes(data))

    def with_value(self, key: str, value: Any) -> Self:
        """A copy in which the setting stored as `key` is parsed from `value`."""
        return dataclasses.replace(self, **self._parse_attributes({key: value}))

    def to_data(self) -> SettingsData:
        data: SettingsData = {}
        for key, declaration in self._declarations.items():
            value = getattr(self, self._attribute_names[key])
            data[key] = None if value is None else declaration.field.serialize_value(value)
        return data

    def get_computation_inputs(self) -> SettingsData:
        """The settings that the result depends on: all but the view-only ones."""
        fields = self.get_fields()
        return {key: value for key, value in self.to_data().items() if not fields[key].view_only}

    @classmethod
    def _parse_attributes(cls, data: Mapping[str, Any]) -> dict[str, Any]:
        """The parsed values, by attribute name."""
        attributes = {}
        for key, value in data.items():
            if key not in cls._declarations:
                raise build_unknown_name_error("setting", key, cls._declarations, key)
            attributes[cls._attribute_names[key]] = cls._declarations[key].parse_value(value)
        return attributes
