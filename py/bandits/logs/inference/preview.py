"""What a reading gives, in a few words that let a user tell it from the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from bandits.core.formatting import format_number
from bandits.logs.io.times import format_date
from bandits.logs.log import Log

_MAX_PREVIEWED_ARMS = 4


@dataclass(frozen=True)
class Preview:
    arms: str
    details: tuple[str, ...]
    """Each is shown only if the readings differ in it."""

    @classmethod
    def from_log(cls, log: Log) -> Self:
        dates = "" if log.date_range is None else " to ".join(map(format_date, log.date_range))
        direction = "lower is better" if log.lower_is_better else "higher is better"
        return cls(describe_arms(log), (dates, direction))


def format_previews(previews: Sequence[Preview]) -> list[str]:
    is_varying = [
        len(set(texts)) > 1 for texts in zip(*(preview.details for preview in previews), strict=True)
    ]
    return [
        "; ".join([preview.arms, *filter(None, compress(preview.details, is_varying))])
        for preview in previews
    ]


def describe_arms(log: Log) -> str:
    """Such as "Control 120 of 4,000, Variant 150 of 4,100"."""
    denominator = log.metrics[0].denominator
    sizes = log.counts if denominator is None else log.sum_by_arm(denominator)
    arms = []
    for name, total, size in zip(log.names[:_MAX_PREVIEWED_ARMS], log.totals, sizes, strict=False):
        label = name if name.isprintable() and 0 < len(name) <= 30 else f"{name!r:.30}"
        if log.is_binary or denominator is not None:
            arms.append(f"{label} {_format_value(total)} of {_format_value(size)}")
        else:
            arms.append(f"{label} {_format_value(total / size)} on average over {size:,}")
    if len(log.names) > _MAX_PREVIEWED_ARMS:
        arms.append(f"and {len(log.names) - _MAX_PREVIEWED_ARMS:,} more")
    if log.propensity is None:
        return ", ".join(arms)
    means = log.sum_by_arm(log.reward / log.propensity) / log.sum_by_arm(1 / log.propensity)
    formatted_means = ", ".join(f"{mean:.3g}" for mean in means[:_MAX_PREVIEWED_ARMS])
    return f"{', '.join(arms)}; weighted means {formatted_means}"


def _format_value(value: float) -> str:
    if not abs(value) < 1e15:
        return f"{value:.3g}"
    if float(value).is_integer() or abs(value) >= 1_000:
        return format_number(value, 0)
    return np.format_float_positional(value, 5, fractional=False, trim="-")
