"""The planner's results: the length of the test, the advice, and what each strategy costs and learns."""

from dataclasses import dataclass

import numpy as np

from bandits.core.formatting import (
    MISSING,
    choose_decimals,
    format_count,
    format_number,
    format_percent,
    format_signed,
)
from bandits.figures import (
    Axis,
    Button,
    Cell,
    Controls,
    Line,
    LineChart,
    Link,
    Node,
    Note,
    Reference,
    Row,
    RowChart,
    Sentence,
    Table,
    build_histograms,
    downsample_indices,
)
from bandits.figures.links import encode_link
from bandits.planner import Advice, Comparison, Lift, Plan, SampleSize, Strategy
from bandits.planner.design import MAX_VISITORS
from bandits.planner.plan import MAX_BATCHES, MAX_DAYS, MIN_VISITORS
from bandits.planner.rates import format_rate
from bandits.planner.report import Sensitivity, describe_detectable_lift, describe_goal, describe_sample_size
from bandits.policies import Policy
from bandits.policies.greedy import ExploreThenCommit
from bandits.policies.thompson import Thompson
from bandits.stats.estimates import Estimate, Share

_PLAIN_STYLE, _BANDIT_STYLE = ExploreThenCommit(), Thompson()  # for their colours and dashes
_MAX_LINE_POINTS = 120
_HISTOGRAM_BIN_COUNT = 40


@dataclass(frozen=True)
class PlannerResult:
    """`advice` and `sensitivity` are None until they have been computed."""

    sample_size: SampleSize | None
    comparison: Comparison
    advice: Advice | None = None
    sensitivity: Sensitivity | None = None


@dataclass(frozen=True)
class _StrategyRow:
    name: str
    strategy: Strategy
    style: Policy
    power: Share | None


def build_result_nodes(result: PlannerResult) -> list[Node]:
    comparison, plan = result.comparison, result.comparison.plan
    detectable_lift = "Looking for the smallest lift that it can find…"
    if result.sensitivity:
        detectable_lift = describe_detectable_lift(plan, result.sensitivity)
    return [
        Sentence(describe_sample_size(plan, result.sample_size)),
        Note(detectable_lift),
        Controls(_build_actions(plan, result.sample_size)),
        *_build_advice_nodes(result),
        *_build_loss_nodes(result),
        *_build_lift_nodes(comparison),
        Note(_describe_method(plan)),
    ]


def _build_actions(plan: Plan, size: SampleSize | None) -> list[Node]:
    actions: list[Node] = []
    if size and size.days != plan.days:
        max_days = min(MAX_DAYS, MAX_BATCHES * plan.update_hours // 24)
        if size.days <= max_days and MIN_VISITORS <= size.horizon <= MAX_VISITORS:
            actions.append(Button(f"Simulate {format_count(size.days, 'day')}", values={"days": size.days}))
    return [*actions, _build_analysis_link(plan)]


def _build_analysis_link(plan: Plan) -> Link:
    """The totals are left empty, so that the other page does not judge its example by this plan."""
    settings = {
        "source": "totals",
        "totals": [[name, None, None] for name in plan.names],
        "horizon": str(plan.total_visitors),
        "alpha": format_rate(plan.alpha),
        "split": ", ".join(["1"] * len(plan.rates)),
    }
    return Link(f"Read this {plan.days}-day test", f"../analyse/#analyse={encode_link('analyse', settings)}")


def _build_advice_nodes(result: PlannerResult) -> list[Node]:
    if result.advice:
        return [Sentence(result.advice.text), *(Note(text, "warning") for text in result.advice.warnings)]
    day_count = result.comparison.plan.days
    return [Sentence(f"Simulating day {min(int(result.comparison.days[-1]) + 1, day_count)} of {day_count}…")]


def _describe_method(plan: Plan) -> str:
    trend = f"a trend of {format_signed(100 * plan.trend, 0)}%" if plan.trend else "no trend"
    return (
        f"Means of {plan.runs:,} simulated tests of {plan.total_visitors:,} visitors each, "
        f"with a minimum share of {format_rate(plan.floor)} and {trend}. "
        "The small figures are the simulation's own 95% margins."
    )


def _build_estimate_cell(estimate: Estimate[float], decimals: int, *, strong: bool = False) -> Cell:
    min_margin = 10.0**-decimals if estimate.margin > 1e-9 else 0  # a margin above 0 is never shown as 0
    margin = f"± {format_number(max(estimate.margin, min_margin), decimals)}"
    return Cell(format_number(estimate.mean, decimals), detail=margin, strong=strong)


def _build_share_cell(share: Share | None) -> Cell:
    if share is None:
        return Cell(MISSING, detail=MISSING)
    interval = "–".join(format_number(100 * bound, 1) for bound in share.interval)
    return Cell(format_percent(share.fraction, 1), detail=interval)


def _build_loss_nodes(result: PlannerResult) -> list[Node]:
    comparison, plan = result.comparison, result.comparison.plan
    is_advised = result.advice is not None
    rows = [
        _StrategyRow(
            "Plain test", comparison.even, _PLAIN_STYLE, comparison.even_power if is_advised else None
        ),
        _StrategyRow(
            "Bandit", comparison.thompson, _BANDIT_STYLE, comparison.thompson_power if is_advised else None
        ),
    ]
    max_loss = max(row.strategy.lost.mean for row in rows)
    tables: list[Node] = [_build_loss_table(plan, rows, max_loss), _build_power_table(plan, rows)]
    if not plan.gaps.any():
        return tables
    # A quarter more than the highest line leaves space for the label of the reference.
    axis_maximum = 1.25 * max_loss if max_loss and comparison.progress == 1 else None
    chart = LineChart(
        f"{plan.unit.capitalize()} lost so far",
        Axis("Day", minimum=0, maximum=plan.days + plan.days_after),
        Axis(minimum=0, maximum=axis_maximum),
        [_build_loss_line(comparison, row) for row in rows],
        references=[Reference(plan.days, "test ends")] if plan.days_after else [],
        height=200,
    )
    return [chart, *tables]


def _build_name_cell(row: _StrategyRow) -> Cell:
    return Cell(row.name, colour=row.style.colour_index, dash=row.style.dash_index)


def _build_loss_table(plan: Plan, rows: list[_StrategyRow], max_loss: float) -> Table:
    decimals = min(2, choose_decimals(max_loss / 10))
    cells = [
        [
            _build_name_cell(row),
            _build_estimate_cell(row.strategy.lost_during, decimals),
            _build_estimate_cell(row.strategy.lost_after, decimals),
            _build_estimate_cell(row.strategy.lost, decimals, strong=True),
        ]
        for row in rows
    ]
    caption = f"{plan.unit.capitalize()} lost, against showing everyone the best variant"
    return Table(caption, ["Method", "In the test", "After it", "In all"], cells)


def _build_power_table(plan: Plan, rows: list[_StrategyRow]) -> Table:
    cells = [
        [_build_name_cell(row), _build_share_cell(row.strategy.chose_best), _build_share_cell(row.power)]
        for row in rows
    ]
    heading = f"{'Shows' if plan.has_lift else 'Wrongly shows'} that {describe_goal(plan)}"
    caption = f"The decision after {format_count(plan.days, 'day')}, with a look every day"
    return Table(caption, ["Method", "Picks the best", heading], cells)


def _build_loss_line(comparison: Comparison, row: _StrategyRow) -> Line:
    plan, losses = comparison.plan, row.strategy.lost_by_day
    indices = downsample_indices(comparison.days, max_points=_MAX_LINE_POINTS)
    points = np.stack([comparison.days, losses.mean, losses.low, losses.high])[:, indices]
    if comparison.progress == 1 and plan.days_after:
        total = row.strategy.lost
        points = np.column_stack([points, (plan.days + plan.days_after, total.mean, total.low, total.high)])
    days, means, lows, highs = points
    return Line(
        row.name, days, means, low=lows, high=highs, colour=row.style.colour_index, dash=row.style.dash_index
    )


def _build_lift_nodes(comparison: Comparison) -> list[Node]:
    plan = comparison.plan
    lifts = {
        "Plain test": comparison.even.naive,
        "Bandit, naive": comparison.thompson.naive,
        "Bandit, weighted": comparison.weighted,
    }
    scale = 1 if plan.order_values else 100
    shapes = build_histograms([scale * lift.values for lift in lifts.values()], _HISTOGRAM_BIN_COUNT)
    styles = _PLAIN_STYLE, _BANDIT_STYLE, _BANDIT_STYLE
    rows = [
        Row(name, scale * float(lift.values.mean()), shape=shape, colour=style.colour_index)
        for (name, lift), shape, style in zip(lifts.items(), shapes, styles, strict=True)
    ]
    chart = RowChart(
        "The lift that each simulated test reported",
        Axis(f"Lift, in {'revenue a visitor' if plan.order_values else 'percentage points'}"),
        rows,
        references=[Reference(scale * plan.lift, "truth")],
    )
    return [_build_lift_table(plan, lifts, scale), chart]


def _build_lift_table(plan: Plan, lifts: dict[str, Lift], scale: int) -> Table:
    decimals = max(1, choose_decimals(scale * max(lift.bias.margin for lift in lifts.values())) - 1)
    rows: list[list[str | Cell]] = []
    for name, lift in lifts.items():
        margin = f"± {format_number(scale * lift.bias.margin, decimals)}"
        bias = Cell(format_signed(scale * lift.bias.mean, decimals), detail=margin)
        rows.append([name, bias, _build_share_cell(lift.coverage)])
    true_lift = (
        format_signed(scale * plan.lift, max(1, choose_decimals(scale * plan.lift))).rstrip("0").rstrip(".")
    )
    unit, bias_heading = ("a visitor", "Bias") if plan.order_values else ("points", "Bias, in points")
    caption = f"Measuring the lift of {plan.names[plan.challenger]} over A, which is truly {true_lift} {unit}"
    return Table(caption, ["Method", bias_heading, "95% interval holds the truth"], rows)
