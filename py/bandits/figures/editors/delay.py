"""The feedback editor, with a chart of the fraction of rewards that has arrived at each lag."""

from typing import Any

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.core.validation import format_exact, validate_choice, validate_integer
from bandits.environments.arms import format_arm_name
from bandits.environments.delays import DELAY_KINDS, Delay
from bandits.figures.controls import Choice, Controls, Entry, Option, Slider, Toggle
from bandits.policies.series_styles import COLOUR_COUNT, DASH_COUNT
from bandits.views.blocks import Columns, Note
from bandits.views.charts import Axis, Line, LineChart
from bandits.views.nodes import Node

DELAY_KEY_PREFIX = "delay."

_ROUND_STOPS = [step * 10**power for power in range(9) for step in (1, 2, 3, 5, 7)]
_STOPS_BY_KIND = {
    "pareto": [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.5, 2, 3],
    "loss": [step / 20 for step in range(21)],
}
_MIN_PLOTTED_LAG = 10


def build_delay_editor(delay: Delay, means: Floats, rounds: int) -> list[Node]:
    """`means` has one value for each arm. Only a reward-dependent delay's chart depends on the values."""
    kind = DELAY_KINDS[delay.kind]
    options = [Option(name, other.label) for name, other in DELAY_KINDS.items()]
    controls: list[Node] = [
        Choice(f"{DELAY_KEY_PREFIX}kind", "Feedback", delay.kind, options, style="select")
    ]
    if not delay.values:
        return [Controls(controls), Note(kind.help)]
    is_per_arm = len(delay.values) > 1
    controls.append(
        Entry(
            f"{DELAY_KEY_PREFIX}values",
            "Exact values" if is_per_arm else "Exact value",
            ", ".join(map(format_exact, delay.values)),
            help=f"Read as {len(delay.values)} values, one for each arm." if is_per_arm else None,
        )
    )
    if kind.is_per_arm:
        controls.append(Toggle(f"{DELAY_KEY_PREFIX}separate", "Each arm has its own", is_per_arm))
    stops = _STOPS_BY_KIND.get(delay.kind) or [
        kind.minimum,
        *(stop for stop in _ROUND_STOPS if stop <= rounds),
    ]
    sliders = []
    for arm, value in enumerate(delay.values):
        subject = f"Arm {format_arm_name(arm)}" if is_per_arm else "Every arm"
        key, label = f"{DELAY_KEY_PREFIX}{arm}", f"{subject}: {kind.value_label}"
        sliders.append(Slider(key, label, value, stops=sorted({*stops, value}), text=f"{value:,.10g}"))
    chart = build_arrival_chart(delay, means, rounds)
    return [Controls(controls), Note(kind.help), Columns([Columns(sliders, 170), chart])]


def build_arrival_chart(delay: Delay, means: Floats, rounds: int) -> LineChart:
    """Arms with identical curves share a line."""
    lags = _select_plotted_lags(delay, max(rounds, _MIN_PLOTTED_LAG))
    arrived = np.broadcast_to(delay.compute_arrived_fraction(lags, means), (len(lags), len(means))).round(6)
    arms_by_curve: dict[bytes, list[int]] = {}
    for arm, curve in enumerate(arrived.T):
        arms_by_curve.setdefault(curve.tobytes(), []).append(arm)
    lines = []
    for index, arms in enumerate(arms_by_curve.values()):
        label = "Every arm" if len(arms_by_curve) == 1 else ", ".join(map(format_arm_name, arms))
        cycle, colour = divmod(index, COLOUR_COUNT)
        lines.append(
            Line(label, lags, arrived[:, arms[0]], colour=colour, dash=(colour + cycle) % DASH_COUNT)
        )
    is_log = delay.kind == "pareto"
    x_axis = Axis("Rounds after the pull", minimum=float(lags[0]), maximum=float(lags[-1]), log=is_log)
    y_axis = Axis(minimum=0, maximum=1, percent=True)
    return LineChart("Share of the rewards that has arrived", x_axis, y_axis, lines, height=170)


def _select_plotted_lags(delay: Delay, horizon: int) -> Floats:
    if delay.kind == "pareto":
        return np.unique(np.geomspace(1, horizon, 40).round())
    if delay.kind == "loss":
        return np.array([0.0, horizon])
    max_lag = max(_MIN_PLOTTED_LAG, 2 * max(delay.values, default=0))
    # A point just before each value makes the step vertical.
    steps = [max(0, value - offset) for value in delay.values for offset in (0, 1e-3)]
    return np.unique(np.array([0, max_lag, *steps], dtype=np.float64))


def apply_delay_control(delay: Delay, key: str, value: Any, arm_count: int) -> Delay:
    """The delay after the control `key`, which starts with `DELAY_KEY_PREFIX`, is set to `value`."""
    match name := key.removeprefix(DELAY_KEY_PREFIX):
        case "kind":
            kind = validate_choice(value, "kind of delay", DELAY_KINDS, "delay")
            if kind == delay.kind:
                return delay
            return Delay(kind, () if kind == "instant" else (DELAY_KINDS[kind].example,))
        case "separate":
            return Delay(delay.kind, delay.values[:1] * (arm_count if value else 1))
        case "values":
            if not str(value).strip():
                raise InputError(f"{DELAY_KINDS[delay.kind].label} needs a value.", "delay")
            parsed = Delay.parse(f"{delay.kind}:{value}")
            parsed.validate_for_arms(arm_count, binary=True)
            return parsed
    values = list(delay.values)
    values[validate_integer(name, "The arm with this delay", 0, len(values) - 1, "delay")] = value
    return Delay(delay.kind, tuple(values))


def resize_delay(delay: Delay, arm_count: int) -> Delay:
    """Fits a per-arm delay to `arm_count`. A new arm gets the last arm's value."""
    if len(delay.values) < 2:
        return delay
    padded = delay.values + delay.values[-1:] * arm_count
    return Delay(delay.kind, padded[:arm_count])
