"""A chart of one policy's beliefs about each arm. It dispatches on the beliefs' names, not on the policy."""

from math import ceil, floor, log2, sqrt

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.formatting import MISSING, format_list, format_number, format_percent
from bandits.environments.arms import format_arm_name
from bandits.experiment import Experiment
from bandits.policies.series_styles import SeriesStyle
from bandits.simulation.explanations import format_arm_names
from bandits.simulation.traces import Moment
from bandits.views.blocks import Group, Note
from bandits.views.charts import Axis, Mark, Row, RowChart, Shape, Tick

_DENSITY_POINTS = 25
# An upper bound beyond both of these does not widen the axis: its arm has almost no data.
_MIN_OUTLIER_BOUND = 10
_MAX_AXIS_GROWTH = 16
_MAX_PRINTED_VALUE = 1e9
# By the belief that decides the pull, in order of precedence.
_TITLES = {
    "draw": "Beliefs, and a draw from each",
    "probability": "Beliefs, and each arm's chance",
    "lower": "Estimates and bounds",
    "upper": "Estimates and upper bounds",
    "score": "Estimates",
    "estimate": "Estimates",
}


def build_reward_axis(experiment: Experiment, initial_means: Floats) -> Axis:
    """One axis for every policy and round of a run, narrow enough to separate rates of a few percent."""
    arms = experiment.arms
    if arms.linear:
        return Axis(minimum=-4, maximum=4)
    if arms.environment:  # its later means are unknown
        low, high = arms.reward_range
        margin = max(1.0, float(np.abs(initial_means).max()))
        return Axis(minimum=max(low, -2 * margin), maximum=min(high, 2 * margin))
    later_levels = np.array([level for switch in arms.switches for level in switch.means])
    means = [*initial_means.tolist(), *arms.distribution.compute_means(later_levels).tolist()]
    min_reward, _ = arms.distribution.reward_range
    if min_reward < 0:
        margin = 2 * (arms.noise + arms.drift * sqrt(experiment.rounds)) or 1
        return Axis(minimum=floor(min(means) - margin), maximum=ceil(max(means) + margin))
    mean_limit = float(arms.distribution.compute_means(np.array(1.0)))
    max_mean = mean_limit if arms.drift or arms.adversary else max(means)
    if max_mean > mean_limit / 4:
        return Axis(minimum=0, maximum=1.25 * mean_limit)
    return Axis(minimum=0, maximum=round(4 * max_mean, 6) or 1)


def build_belief_card(moment: Moment, label: str, style: SeriesStyle, axis: Axis) -> Group:
    """The policy's beliefs, and the explanation of its choice."""
    chart = build_belief_chart(moment, style["colour"], axis)
    return Group(label, [chart, Note(moment.why + _describe_dropped_arms(moment), "info")], **style)


def build_context_notes(moment: Moment) -> list[Note]:
    """The features that the policies saw in this round. Empty if the arms have no context."""
    if moment.context is None:
        return []
    features = format_list([format_number(feature, 2) for feature in moment.context.tolist()])
    return [Note(f"This round's visitor has the features {features}. They set each arm's true mean.", "info")]


def build_belief_chart(moment: Moment, colour: int, axis: Axis) -> RowChart:
    beliefs, arms = moment.beliefs, range(len(moment.means))
    if "probability" in beliefs and "spread" not in beliefs:
        ticks = [Tick(probability, format_percent(probability)) for probability in (0, 0.5, 1)]
        rows = [_build_probability_row(moment, arm) for arm in arms]
        title = "Each arm's chance of being pulled"
        chart = RowChart(title, Axis(minimum=0, maximum=1, ticks=ticks), rows, style="bars")
    else:
        deciding_belief = next(name for name in _TITLES if name in beliefs)
        if "alpha" in beliefs:
            axis = Axis(minimum=0, maximum=min(1, axis.maximum or 1))
        if deciding_belief == "upper":
            axis = _widen_axis(axis, beliefs["upper"][~moment.get_mask("unheard")])
        rows = [_build_belief_row(moment, arm, deciding_belief, axis) for arm in arms]
        chart = RowChart(_TITLES[deciding_belief], axis, rows, shape_height=22)
    for arm, row in enumerate(rows):
        row.colour = colour
        if arm == moment.arm:
            row.emphasis = "strong"
        elif moment.dropped[arm]:
            row.emphasis = "muted"
    return chart


def _widen_axis(axis: Axis, bounds: Floats) -> Axis:
    """Doubles the span until `bounds` fit, so that the axis seldom changes between rounds."""
    assert axis.minimum is not None and axis.maximum is not None
    span = axis.maximum - axis.minimum
    outlier_threshold = max(_MIN_OUTLIER_BOUND, axis.minimum + _MAX_AXIS_GROWTH * span)
    max_bound = bounds[bounds < outlier_threshold].max(initial=axis.maximum)
    doubling_count = ceil(log2((max_bound - axis.minimum) / span))
    return Axis(minimum=axis.minimum, maximum=axis.minimum + span * 2**doubling_count)


def _describe_dropped_arms(moment: Moment) -> str:
    if "active" not in moment.beliefs:
        return ""
    return f" It has dropped {format_arm_names(moment.dropped) or 'no arm'}."


def _get_pull_probability(moment: Moment, arm: int) -> float | None:
    """None while a first pass overrides the policy's probabilities."""
    return None if moment.get_mask("unheard").any() else float(moment.beliefs["probability"][arm])


def _build_probability_row(moment: Moment, arm: int) -> Row:
    probability = _get_pull_probability(moment, arm)
    if "preference" in moment.beliefs:
        text = f"H = {format_number(moment.beliefs['preference'][arm], 2)}"
    elif moment.arrived[arm]:
        text = f"mean {format_number(moment.beliefs['estimate'][arm], 2)}"
    else:
        text = "no data"
    if probability is not None:
        text = f"{format_percent(probability)}, {text}"
    return Row(format_arm_name(arm), probability, text=text)


def _build_belief_row(moment: Moment, arm: int, deciding_belief: str, axis: Axis) -> Row:
    beliefs = {name: float(values[arm]) for name, values in moment.beliefs.items()}
    true_mean = Mark(float(moment.means[arm]), "true mean", "tick")
    # Without a reward, a sample mean is only a placeholder. A prior or an initial value is a real belief.
    has_estimate = beliefs["count"] > 0 or deciding_belief == "score" or "spread" in beliefs
    if beliefs.get("unheard") or (deciding_belief == "estimate" and not has_estimate):
        return Row(format_arm_name(arm), text="no data", marks=[true_mean])
    row = Row(format_arm_name(arm), beliefs["estimate"] if has_estimate else None, marks=[true_mean])
    if "upper" in beliefs:
        row.low, row.high = beliefs.get("lower", beliefs["estimate"]), beliefs["upper"]
    if "draw" in beliefs:
        row.marks = [true_mean, Mark(beliefs["draw"], "draw")]
    row.shape = _compute_density(beliefs, axis)
    row.text = _format_deciding_value(moment, arm, deciding_belief)
    return row


def _format_deciding_value(moment: Moment, arm: int, deciding_belief: str) -> str:
    value = float(moment.beliefs[deciding_belief][arm])
    if moment.dropped[arm]:
        return "dropped"
    if deciding_belief == "lower":
        return f"{format_number(value, 2)} to {format_number(moment.beliefs['upper'][arm], 2)}"
    if deciding_belief == "probability":
        probability = _get_pull_probability(moment, arm)
        return MISSING if probability is None else format_percent(probability, 1)
    return format_number(value, moment.decimals) if value < _MAX_PRINTED_VALUE else "over 10⁹"


def _compute_density(beliefs: dict[str, float], axis: Axis) -> Shape | None:
    """The Beta or normal posterior within four standard deviations of its mean, scaled to a peak of 1."""
    if "alpha" in beliefs:
        alpha, beta = beliefs["alpha"], beliefs["beta"]
        mean, sd = alpha / (alpha + beta), sqrt(alpha * beta / (alpha + beta + 1)) / (alpha + beta)
        minimum, maximum = 1e-6, min(1 - 1e-6, axis.maximum or 1)
    elif "spread" in beliefs:
        mean, sd = beliefs["estimate"], beliefs["spread"]
        minimum, maximum = axis.minimum or 0, axis.maximum or 0
    else:
        return None
    low, high = max(minimum, mean - 4 * sd), min(maximum, mean + 4 * sd)
    if low >= high:
        return None
    x = np.linspace(low, high, _DENSITY_POINTS)
    if "alpha" in beliefs:
        log_density = (alpha - 1) * np.log(x) + (beta - 1) * np.log1p(-x)
    else:
        log_density = -(((x - mean) / sd) ** 2) / 2
    return Shape(x, np.exp(log_density - log_density.max()).round(3))
