"""Read your test: from typed totals or an export to a decision."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, override

from bandits.abtest import MAX_SEGMENTS, Analysis, Segments, analyse
from bandits.abtest.report import build_findings
from bandits.core.errors import InputError
from bandits.core.scheduler import map_progress
from bandits.figures.controls import Choice, Controls, Entry, Option, Toggle
from bandits.figures.editors import metrics as metrics_editor
from bandits.figures.editors.log import MAX_SELECT_OPTIONS
from bandits.figures.editors.sources import FILE_SOURCE, LogFigure, LogSettings
from bandits.figures.editors.totals import GRIDS
from bandits.figures.editors.uploads import get_upload_state
from bandits.figures.fields import BooleanField, TextField
from bandits.figures.figure import Exports
from bandits.figures.settings import setting
from bandits.logs import File, Log
from bandits.logs.inference.preview import describe_arms
from bandits.stats.stopping import DEFAULT_ALPHA
from bandits.views.blocks import Group, Note, Sentence
from bandits.views.charts import RowChart
from bandits.views.nodes import Node

_READING_SHARE = 0.9  # of the progress bar


@dataclass(frozen=True)
class AnalyseResult:
    log: Log | None = None
    analysis: Analysis | Segments | None = None
    problem: InputError | None = None


class AnalyseSettings(LogSettings):
    planned: bool = setting("planned", BooleanField(False, help="Whether this is the one planned look"))
    split: str = setting("split", TextField("", label="The intended split"))
    horizon: str = setting("horizon", TextField("", label="The planned visitors, in all arms"))
    alpha: str = setting("alpha", TextField("", label="The chance of a false claim"))
    min_lift: str = setting("min_lift", TextField("", label="The smallest relative lift worth having"))
    control: str = setting("control", TextField("", max_length=200, help="The control of an example log"))
    # These come from the user's file, so they stay out of links.
    file_control: str = setting("file_control", TextField("", max_length=10_000, private=True))
    segment_column: str = setting("by", TextField("", max_length=10_000, private=True))


class AnalyseFigure(LogFigure[AnalyseSettings, AnalyseResult]):
    settings_type = AnalyseSettings
    allows_several_tests = True

    @override
    def apply_control(self, settings: AnalyseSettings, key: str, value: Any) -> AnalyseSettings:
        if key.startswith(metrics_editor.METRIC_KEY_PREFIX):
            return self.edit_upload(
                settings, lambda upload: metrics_editor.apply_metric_control(upload, key, value)
            )
        if key == "source" and value not in (*GRIDS, FILE_SOURCE):
            # An example has its own arms and size.
            settings = replace(settings, split="", horizon="", control="")
        return super().apply_control(settings, key, value)

    @override
    def apply_action(self, settings: AnalyseSettings, action: str) -> AnalyseSettings:
        if action.startswith(metrics_editor.METRIC_KEY_PREFIX):
            return self.apply_control(settings, action, None)
        return super().apply_action(settings, action)

    @override
    def receive_files(self, settings: AnalyseSettings, files: list[File]) -> AnalyseSettings:
        if get_upload_state().files:  # a second file is a second look
            settings = replace(settings, planned=False)
        return replace(super().receive_files(settings, files), file_control="", segment_column="")

    @override
    def compute_results(self, settings: AnalyseSettings) -> Iterator[tuple[float, AnalyseResult]]:
        log = None
        try:
            log = yield from map_progress(
                self.read_log(settings), lambda progress: (_READING_SHARE * progress, AnalyseResult())
            )
            yield 1.0, AnalyseResult(log, _analyse_log(log, settings))
        except InputError as problem:
            yield 1.0, AnalyseResult(log, problem=problem.with_traceback(None))

    @override
    def get_exports(self, settings: AnalyseSettings, result: AnalyseResult) -> Exports:
        if result.analysis is None:
            return {}
        exports = {"report.html": result.analysis.to_html, "analysis.csv": result.analysis.to_csv}
        return {**exports, **self.get_schema_exports(settings)}

    @override
    def is_cheap(self, settings: AnalyseSettings) -> bool:
        return settings.source in GRIDS

    @override
    def build_nodes(self, settings: AnalyseSettings, result: AnalyseResult) -> list[Node]:
        nodes = self.build_source_controls(settings, result.problem)
        if result.log is None and result.problem is None:
            return [*nodes, Note("Reading the log…")]
        findings = [] if result.analysis is None else build_findings(result.analysis)
        answer = list(takewhile(lambda node: isinstance(node, Note | Sentence), findings))
        if result.log is not None and settings.source == FILE_SOURCE:
            nodes.append(Note(f"Read from your file: {describe_arms(result.log)}.", "info"))
        evidence = findings[len(answer) :]
        chart_end = next((index + 1 for index, node in enumerate(evidence) if isinstance(node, RowChart)), 0)
        options = _build_options(result.log, settings)
        return [*nodes, *answer, *evidence[:chart_end], *options, *evidence[chart_end:]]


def _analyse_log(log: Log, settings: AnalyseSettings) -> Analysis | Segments:
    has_segments = settings.segment_column in _list_segment_columns(log, settings)
    return analyse(
        log,
        control=_get_control(log, settings),
        planned=settings.planned,
        split=settings.split.strip() or None,
        by=settings.segment_column if has_segments else None,
        horizon=settings.horizon.strip() or None,
        alpha=settings.alpha.strip() or DEFAULT_ALPHA,
        min_lift=settings.min_lift.strip() or None,
    )


def _get_control(log: Log, settings: AnalyseSettings) -> str | None:
    """The chosen control if this log has it. In a grid it is the first complete row."""
    if settings.source in GRIDS:
        candidates = [row.name for row in settings.grid_rows]
    else:
        candidates = [settings.file_control if settings.source == FILE_SOURCE else settings.control]
    return next((name for name in candidates if name in log.names), None)


def _list_segment_columns(log: Log, settings: AnalyseSettings) -> list[str]:
    if settings.source != FILE_SOURCE:
        return []
    return [str(column) for column in log.list_segment_columns(MAX_SEGMENTS)[:MAX_SELECT_OPTIONS]]


def _build_select(key: str, label: str, value: str, default_label: str, values: list[str]) -> Choice:
    options = [Option("", default_label), *(Option(value, f"{value:.40}") for value in values)]
    return Choice(key, label, value if value in values else "", options, style="select")


def _build_log_controls(log: Log, settings: AnalyseSettings) -> list[Node]:
    if settings.source in GRIDS:
        return []
    names = list(log.names[:MAX_SELECT_OPTIONS])
    if settings.source != FILE_SOURCE:
        return [_build_select("control", "Control", settings.control, "Detect", names)]
    controls: list[Node] = [_build_select("file_control", "Control", settings.file_control, "Detect", names)]
    if columns := _list_segment_columns(log, settings):
        default_label = "No column" if log.test_column is None else "Test"
        controls.append(
            _build_select("by", "A result for each", settings.segment_column, default_label, columns)
        )
    return controls + metrics_editor.build_add_metric_controls(log)


def _build_options(log: Log | None, settings: AnalyseSettings) -> list[Node]:
    nodes: list[Node] = []
    if log is not None and (controls := _build_log_controls(log, settings)):
        nodes.append(Controls(controls))
    if log is not None and settings.source == FILE_SOURCE:
        nodes += metrics_editor.build_metrics_editor(log)
    plan_controls = [
        Entry("horizon", "Planned visitors, in all", settings.horizon, keyboard="numeric"),
        Entry("min_lift", "Smallest lift worth having, as in 2%", settings.min_lift),
        Entry("split", "Intended split, as in 90, 10", settings.split),
        Entry("alpha", "Chance of a false claim, if not 5%", settings.alpha),
        Toggle("planned", "This is my one planned look", settings.planned),
    ]
    has_plan = any([settings.horizon, settings.min_lift, settings.split, settings.alpha, settings.planned])
    return [*nodes, Group("Your plan for this test", [Controls(plan_controls)], folded=not has_plan)]


FIGURE = AnalyseFigure
