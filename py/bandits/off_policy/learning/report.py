"""A learned policy as sentences, charts and a table."""

from bandits.core.formatting import format_list, format_percent
from bandits.logs import quote_text
from bandits.logs.units import MetricFormatter
from bandits.off_policy.learning.findings import Findings
from bandits.policies.series_styles import COLOUR_COUNT
from bandits.views.blocks import Note, Sentence, Table
from bandits.views.charts import Axis, Reference, Row, RowChart
from bandits.views.nodes import Node

_METHOD = (
    "Each arm has a ridge regression on the features, and a visitor gets the arm with the best prediction. "
    "The visitors are split into ten folds, and each fold is scored by models that saw only the earlier "
    "folds, with the doubly robust estimator. Those models saw less than the final one, so the gain tends to "
    "be understated."
)


def format_verdict(findings: Findings) -> str:
    formatter, gain, best_arm = MetricFormatter(findings.log), findings.gain, quote_text(findings.best_arm)
    interval = f"95% interval: {formatter.format_interval(gain)}"
    after_costs = " after costs" if findings.rule.costs.any() else ""
    if findings.pays:
        return (
            f"Personalising pays: the learned policy's mean{after_costs} is "
            f"{formatter.format_mean(findings.policy_value)}, against "
            f"{formatter.format_mean(findings.single_arm_value)} for the best single arm, {best_arm}. "
            f"It gains {formatter.format_difference(gain.mean)}{formatter.difference_unit} ({interval})."
        )
    if not gain.se:
        return f"Personalising does not pay here: no feature beat showing {best_arm} to everyone."
    return (
        f"Personalising does not pay here, as far as this log shows. The learned policy's gain{after_costs} "
        f"over the best single arm, {best_arm}, is not clearly above 0 ({interval})."
    )


def build_report(findings: Findings) -> list[Node]:
    """Groups are shown only if personalising pays: otherwise they may describe noise."""
    nodes: list[Node] = [Sentence(format_verdict(findings))]
    if findings.gain.se:
        nodes.append(_build_gain_chart(findings))
    if findings.pays:
        nodes += [_build_group_chart(findings), _build_group_table(findings)]
    features = format_list([quote_text(name) for name in findings.rule.encoder.names])
    return [
        *nodes,
        *map(Note, findings.notes),
        Note(f"{findings.log.summary()} Features: {features}."),
        Note(_METHOD),
    ]


def _build_gain_chart(findings: Findings) -> RowChart:
    formatter, gain = MetricFormatter(findings.log), findings.gain
    row = Row(
        "Learned policy",
        formatter.scale * gain.mean,
        text=formatter.format_interval(gain),
        low=formatter.scale * gain.low,
        high=formatter.scale * gain.high,
    )
    axis = Axis(
        f"Gain in{formatter.difference_unit}" if formatter.difference_unit else "Gain for each visitor"
    )
    return RowChart("Gain over the best single arm", axis, [row], references=[Reference(0, "no gain")])


def _get_colour(findings: Findings, arm: str) -> int:
    return findings.log.names.index(arm) % COLOUR_COUNT


def _build_group_chart(findings: Findings) -> RowChart:
    rows = [
        Row(arm, 100 * share, text=format_percent(share), colour=_get_colour(findings, arm))
        for arm, share in findings.shares.items()
        if share
    ]
    return RowChart("How many visitors get each arm", Axis("% of visitors", minimum=0), rows, style="bars")


def _build_group_table(findings: Findings) -> Table:
    rows = [
        [group.description, group.arm, format_percent(group.share), format_percent(group.agreement)]
        for group in findings.groups
    ]
    return Table(
        "Who gets which arm", ["Visitors", "Usual arm", "Share of all", "Who get it"], rows, prose=[1]
    )
