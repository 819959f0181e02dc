"""The options of an analysis, validated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.core.formatting import format_list
from bandits.core.validation import validate_fraction, validate_integer, validate_number, validate_number_list
from bandits.logs import quote_text
from bandits.stats.stopping import MAX_ALPHA, MIN_ALPHA, StoppingRule

type Shares = Mapping[str, float] | Sequence[float] | str

MAX_HORIZON = 10**15
_MAX_LISTED_ARMS = 6


@dataclass(frozen=True, eq=False)
class AnalysisSettings:
    rule: StoppingRule
    """Its alpha is for the whole analysis, before it is shared among segments and arms."""
    min_lift: float | None = None
    intended_shares: Floats | None = None
    segment_count: int = 1


def build_rule(planned: bool, horizon: int | str | None, alpha: float | str) -> StoppingRule:
    if horizon is not None:
        if planned:
            raise InputError(
                f"horizon={horizon!r:.40} allows many looks, and planned allows one. Give only one of them.",
                "horizon",
            )
        horizon = validate_integer(horizon, "horizon", 1, MAX_HORIZON)
    return StoppingRule(validate_fraction(alpha, "alpha", MIN_ALPHA, MAX_ALPHA), bool(planned), horizon)


def parse_min_lift(value: float | str | None) -> float | None:
    return None if value is None else validate_fraction(value, "min_lift", 0, 1)


def parse_shares(split: Shares, names: Sequence[str]) -> Floats:
    """Fractions from numbers in any unit, given by name or in the order of `names`."""
    if isinstance(split, Mapping):
        values = [split[name] for name in names if name in split]
    elif isinstance(split, str):
        values = validate_number_list(split.replace(":", ";").replace("/", ";").replace("%", ""), "split")
    else:
        values = validate_number_list(split, "split")
    if len(values) != len(names):
        listed = [quote_text(name) for name in names[:_MAX_LISTED_ARMS]]
        if len(names) > _MAX_LISTED_ARMS:
            listed.append("so on")
        raise InputError(
            f"split needs {len(names):,} shares, for {format_list(listed)}; got {len(values):,}.", "split"
        )
    shares = np.array(
        [validate_number(value, "Each share of split", 1e-9, field="split") for value in values]
    )
    return np.asarray(shares / shares.sum())
