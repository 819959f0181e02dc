"""The planner's controls."""

from bandits.core.formatting import format_list, format_percent, format_signed
from bandits.core.validation import format_exact
from bandits.figures import Choice, Controls, Entry, Group, Node, Option, Slider
from bandits.figures.kinds.planner.settings import LABELS
from bandits.planner import Plan
from bandits.planner.rates import format_rate
from bandits.stats.power import compute_variance_factor

_UPDATE_LABELS = {1: "Every hour", 6: "Every 6 hours", 24: "Every day", 72: "Every 3 days", 168: "Every week"}


def build_form(plan: Plan) -> list[Node]:
    bandit_sliders: list[Node] = [_build_floor_slider(plan), _build_trend_slider(plan)]
    return [
        Controls([_build_rates_entry(plan), *_build_order_controls(plan)]),
        Controls([*_build_count_entries(plan, "visitors", "days", "days_after"), _build_update_choice(plan)]),
        Group("Error rates and a covariate", [Controls(_build_error_controls(plan))], folded=True),
        Group(
            "Minimum share, trend and runs",
            [Controls(bandit_sliders), Controls(_build_count_entries(plan, "runs", "seed"))],
            folded=True,
        ),
    ]


def _build_count_entries(plan: Plan, *keys: str) -> list[Node]:
    return [Entry(key, LABELS[key], f"{getattr(plan, key):,}", keyboard="numeric") for key in keys]


def _build_rates_entry(plan: Plan) -> Entry:
    texts = [format_rate(rate) for rate in plan.rates]
    named_rates = format_list([f"{name} = {text}" for name, text in zip(plan.names, texts, strict=True)])
    return Entry(
        "rates",
        "Conversion rates, your current variant first",
        ", ".join(texts),
        wide=True,
        help=f"Read as {named_rates}. You can type 3%, 0.03 or 3,0 for each.",
    )


def _build_update_choice(plan: Plan) -> Choice:
    labels = {plan.update_hours: f"Every {plan.update_hours:,} hours"} | _UPDATE_LABELS
    options = [Option(hours, label) for hours, label in sorted(labels.items())]
    return Choice("update_hours", "The bandit updates", plan.update_hours, options, style="select")


def _build_order_controls(plan: Plan) -> list[Node]:
    if not plan.order_values:
        return [Entry("order_values", "Mean order value", "", help="Fill it in to count revenue.")]
    values = plan.order_values[:1] if len(set(plan.order_values)) == 1 else plan.order_values
    text = ", ".join(map(format_exact, values))
    spread_text = f"± {format_percent(plan.order_variation**0.5)}"
    return [
        Entry("order_values", "Mean order value", text, help="One for all variants, or one each."),
        Slider("order_spread", "Orders vary by", plan.order_spread, 0, 2, 0.1, text=spread_text),
    ]


def _build_error_controls(plan: Plan) -> list[Node]:
    correlation_help = "With each visitor's value from before the test, if you have it."
    if plan.correlation:
        removed_share = format_percent(1 - compute_variance_factor(plan.correlation))
        correlation_help = f"A covariate from before the test removes {removed_share} of the variance."
    return [
        Entry("alpha", "α", format_rate(plan.alpha), help="The chance of a false result."),
        Entry("power", "Power", format_rate(plan.power), help="The chance of finding the lift."),
        Slider("correlation", "Correlation", plan.correlation, 0, 0.95, 0.05, help=correlation_help),
    ]


def _build_floor_slider(plan: Plan) -> Slider:
    max_floor = 100 // len(plan.rates) / 100
    help_text = "What the bandit always leaves each variant."
    return Slider(
        "floor", "Minimum share", plan.floor, 0, max_floor, 0.01, text=format_rate(plan.floor), help=help_text
    )


def _build_trend_slider(plan: Plan) -> Slider:
    text, help_text = "None", "Makes all rates rise or fall together."
    if plan.trend:
        start, end = (format_rate(float(f"{plan.rates_at(elapsed)[0]:.4g}")) for elapsed in (0, 1))
        text = f"{format_signed(100 * plan.trend, 0)}%"
        help_text = f"A goes from {start} to {end}, and the others move in step."
    return Slider("trend", "Trend", plan.trend, -0.5, 0.5, 0.05, text=text, help=help_text)
