"""What is measured: a metric's definition, its SPEC syntax, and its values in a log."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.core.errors import InputError
from bandits.logs.labels import quote_text

MAX_METRICS = 50
_SETTINGS = ("direction", "margin", "covariate", "cap")
_MIN_CAP = 0.5


class Direction(StrEnum):
    """Which values of a metric are better."""

    HIGHER = "higher"
    LOWER = "lower"


class MetricRole(StrEnum):
    PRIMARY = "primary"
    GUARDRAIL = "guardrail"
    SECONDARY = "secondary"


@dataclass(frozen=True)
class Metric:
    """A rate, a mean or a ratio of two sums, over visitors."""

    column: str
    denominator: str | None = None
    covariate: str | None = None
    cap: float | None = None
    """The pooled quantile at which amounts are capped, such as 0.999."""
    margin: float | None = None
    """The relative loss that a guardrail tolerates, such as 0.02."""
    direction: Direction | None = None
    role: MetricRole = MetricRole.PRIMARY

    def __post_init__(self) -> None:
        for key, value, minimum in (("cap", self.cap, _MIN_CAP), ("margin", self.margin, 0.0)):
            if value is not None and not minimum <= value < 1:
                raise InputError(
                    f"{key} must be at least {minimum:.0%} and below 100%; got {_format_percentage(value)}",
                    "metrics",
                )

    @property
    def name(self) -> str:
        return self.column if self.denominator is None else f"{self.column}/{self.denominator}"

    @property
    def lower_is_better(self) -> bool:
        return self.direction is Direction.LOWER

    @property
    def columns(self) -> list[str]:
        """The value's column, then the denominator's and the covariate's, if any."""
        return [name for name in (self.column, self.denominator, self.covariate) if name is not None]

    def to_spec(self) -> str:
        """The text that `parse_metric` reads back, without the role."""
        values = {
            "direction": self.direction,
            "margin": _format_percentage(self.margin),
            "covariate": self.covariate,
            "cap": _format_percentage(self.cap),
        }
        settings = ",".join(f"{key}={value}" for key, value in values.items() if value is not None)
        return f"{self.name}:{settings}" if settings else self.name


def _format_percentage(fraction: float | None) -> str | None:
    return None if fraction is None else f"{100 * fraction:.12g}%"


def parse_metric(spec: str, role: MetricRole = MetricRole.PRIMARY) -> Metric:
    """Parse a SPEC: a column or a ratio of two, then any settings after a colon.

    >>> metric = parse_metric("clicks/pageviews:direction=higher,margin=2%", MetricRole.GUARDRAIL)
    >>> metric.column, metric.denominator, metric.margin
    ('clicks', 'pageviews', 0.02)
    """
    field = "guardrails" if role is MetricRole.GUARDRAIL else "metrics"
    try:
        return _parse_metric(spec, role)
    except ValueError as error:
        raise InputError(f"The metric {quote_text(str(spec))} is malformed: {error}.", field) from None


def _parse_metric(spec: str, role: MetricRole) -> Metric:
    if not isinstance(spec, str):
        raise ValueError("expected text such as 'revenue' or 'clicks/pageviews'")
    name, colon, text = spec.rpartition(":")
    if not colon or "=" not in text:  # The colon, if any, is part of the column's name.
        name, text = spec, ""
    columns = [part.strip() for part in name.split("/")]
    if len(columns) > 2 or not all(columns):
        raise ValueError("expected COLUMN or NUMERATOR/DENOMINATOR before any settings")
    settings: dict[str, str] = {}
    for item in text.split(",") if text else ():
        key, _, value = (part.strip() for part in item.partition("="))
        if key not in _SETTINGS or not value:
            raise ValueError(f"expected KEY=VALUE with a key from {', '.join(_SETTINGS)}; got {item!r:.40}")
        if key in settings:
            raise ValueError(f"{key} is set twice")
        settings[key] = value
    direction = settings.get("direction")
    if direction is not None and direction.lower() not in Direction:
        raise ValueError(f"direction must be higher or lower; got {direction!r:.40}")
    if "margin" in settings and role is not MetricRole.GUARDRAIL:
        raise ValueError("only a guardrail takes a margin")
    return Metric(
        column=columns[0],
        denominator=columns[1] if len(columns) == 2 else None,
        covariate=settings.get("covariate"),
        cap=_parse_fraction(settings.get("cap"), "cap"),
        margin=_parse_fraction(settings.get("margin"), "margin"),
        direction=None if direction is None else Direction(direction.lower()),
        role=role,
    )


def _parse_fraction(text: str | None, key: str) -> float | None:
    if text is None:
        return None
    try:
        return float(f"{text.removesuffix('%').strip()}e-2") if text.endswith("%") else float(text)
    except ValueError:
        raise ValueError(f"{key} must be a percentage such as 2%; got {text!r:.40}") from None


@dataclass(frozen=True, eq=False)
class MetricValues:
    """One metric's arrays, with an entry for each row of a log."""

    metric: Metric
    values: Floats
    """The value, or a ratio's numerator. In a row with a `covariance`, the mean over its visitors."""
    denominator: Floats | None = None
    covariate: Floats | None = None
    covariance: Floats | None = None
    """The population covariance of `variables` within each row, shape (rows, k, k). None means 0."""

    @property
    def variables(self) -> list[Floats]:
        return [array for array in (self.values, self.denominator, self.covariate) if array is not None]

    @cached_property
    def is_binary(self) -> bool:
        """Whether each visitor's value is 0 or 1."""
        values = self.values
        if self.denominator is not None:
            return False
        if self.covariance is None:
            return bool(((values == 0) | (values == 1)).all())
        # Values in [0, 1] reach the variance p(1 − p) only if each is 0 or 1.
        return bool(np.allclose(self.covariance[:, 0, 0], values * (1 - values), rtol=0, atol=1e-12))

    def select_rows(self, rows: Bools | Indices) -> Self:
        return replace(
            self,
            values=self.values[rows],
            denominator=None if self.denominator is None else self.denominator[rows],
            covariate=None if self.covariate is None else self.covariate[rows],
            covariance=None if self.covariance is None else self.covariance[rows],
        )
