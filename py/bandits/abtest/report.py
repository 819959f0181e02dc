"""An analysis as view nodes, the same for the page, the terminal, a notebook and a file."""

from bandits.abtest import charts, tables
from bandits.abtest.findings import AnyFindings, Findings, SegmentFindings
from bandits.abtest.notes import build_comparison_notes, build_notes, describe_method
from bandits.abtest.verdicts import build_answer, build_remarks, build_warnings
from bandits.abtest.wording import truncate_name
from bandits.views.blocks import Group, Note, Sentence
from bandits.views.nodes import Node

_MAX_DETAILED_SEGMENTS = 12


def build_findings(findings: AnyFindings) -> list[Node]:
    """The answer, as `Note` and `Sentence` nodes, and then its evidence."""
    nodes: list[Node] = [Note(text, "warning") for text in build_warnings(findings)]
    nodes.append(Sentence(build_answer(findings)))
    nodes += [Note(text, "info") for text in build_remarks(findings)]
    nodes.append(Note(" ".join(build_notes(findings))))
    if isinstance(findings, Findings):
        nodes += _build_evidence(findings)
    else:
        nodes += _build_segment_evidence(findings)
    return nodes + tables.build_off_policy_group(findings)


def build_report(findings: AnyFindings) -> list[Node]:
    first = findings if isinstance(findings, Findings) else next(iter(findings.analyses.values()))
    return [*build_findings(findings), Note(describe_method(first))]


def _build_evidence(findings: Findings) -> list[Node]:
    has_scorecard = len(findings.metrics) > 1
    chart = (
        charts.build_scorecard_chart(findings) if has_scorecard else charts.build_lift_chart({"": findings})
    )
    details = _build_tables(findings)
    if not findings.is_personalised:
        details.append(Note("The chance of being best is for splitting traffic. It is no reason to stop."))
    if len(findings.order) > charts.MAX_CHART_ROWS:
        details = [Group(f"All {len(findings.order):,} arms", details, folded=True)]
    return [*chart, *tables.build_progress_table(findings), *details, *charts.build_daily_chart(findings)]


def _build_tables(findings: Findings) -> list[Node]:
    nodes: list[Node] = []
    if len(findings.metrics) == 1:
        nodes.append(tables.build_arms_table(findings))
    else:
        nodes += [tables.build_scorecard_table(findings, arm) for arm in findings.order[1:]]
    if not findings.is_personalised:
        nodes.append(tables.build_allocation_table(findings))
    return nodes


def _build_segment_evidence(findings: SegmentFindings[Findings]) -> list[Node]:
    nodes = charts.build_lift_chart(
        {f"{value:.24}: ": analysis for value, analysis in findings.analyses.items()}
    )
    nodes.append(tables.build_segments_table(findings))
    if len(findings.analyses) > _MAX_DETAILED_SEGMENTS:
        return nodes
    for value, analysis in findings.analyses.items():
        sentences = [*build_warnings(analysis), build_answer(analysis), *build_comparison_notes(analysis)]
        children = [
            Note(" ".join(sentences), "info"),
            *_build_tables(analysis),
            *charts.build_daily_chart(analysis),
        ]
        nodes.append(
            Group(f"{truncate_name(findings.column)}: {truncate_name(value)}", children, folded=True)
        )
    return nodes
