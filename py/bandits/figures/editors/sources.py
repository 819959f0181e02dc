"""The base of figures that work on a log: a typed grid, an example, or the user's file."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import lru_cache
from typing import Any, ClassVar, override

from bandits.core.errors import InputError
from bandits.figures.controls import Choice, Controls, Option
from bandits.figures.editors import log as log_editor
from bandits.figures.editors.totals import GRID_ACTIONS, GRIDS, SUMMARIES, SUMS, TOTALS, GridRows
from bandits.figures.editors.uploads import UploadSnapshot, UploadState, get_upload_state
from bandits.figures.fields import ChoiceField, Field
from bandits.figures.figure import Figure
from bandits.figures.settings import FigureSettings, SettingsData, setting
from bandits.logs import File, Log, samples
from bandits.views.blocks import Note
from bandits.views.nodes import Node

FILE_SOURCE = "file"
TOTALS_SOURCE = TOTALS.key

_HEADLINE_SOURCES = {f"headlines-{number}": test for number, test in enumerate(samples.HEADLINE_TESTS, 1)}
_SOURCE_LABELS = {
    TOTALS.key: "Totals that I type",
    SUMMARIES.key: "Means that I type",
    SUMS.key: "Sums that I type",
    "ramp": "Made up: four weeks with a ramp",
    "guardrail": "Made up: more revenue, but slower",
    "news": f"Made up: {samples.NEWS_EVENTS:,} news clicks",
    **{
        source: f"Rebuilt: headline test {number} ({len(samples.HEADLINE_TESTS[test])} headlines)"
        for number, (source, test) in enumerate(_HEADLINE_SOURCES.items(), 1)
    },
}


def source_setting(default: str) -> str:
    return setting("source", ChoiceField(default, [*_SOURCE_LABELS, FILE_SOURCE], label="Log"))


class LogSettings(FigureSettings):
    source: str = source_setting(TOTALS_SOURCE)
    totals: GridRows = setting(TOTALS.key, TOTALS)
    summaries: GridRows = setting(SUMMARIES.key, SUMMARIES)
    sums: GridRows = setting(SUMS.key, SUMS)
    # It changes with the file and with the reading options, so that the figure is recomputed.
    log_revision: int = setting("reading", Field(0, private=True))

    @property
    def log_seed(self) -> int:
        """The seed of the synthetic news log."""
        return 0

    @property
    def grid_rows(self) -> GridRows:
        """The rows of the selected grid, or none if the source is not a grid."""
        rows_by_source = {TOTALS.key: self.totals, SUMMARIES.key: self.summaries, SUMS.key: self.sums}
        return rows_by_source.get(self.source, ())


# Returning the same object lets a replay reuse its cached tasks when one policy changes.
@lru_cache(maxsize=1)
def _build_log(source: str, seed: int, grid_rows: GridRows) -> Log:
    if source in GRIDS:
        return GRIDS[source].build_log(grid_rows)
    if source in _HEADLINE_SOURCES:
        return samples.create_headline_log(_HEADLINE_SOURCES[source])
    if source == "news":
        return samples.synthetic_log(seed=seed)
    return samples.create_guardrail_log() if source == "guardrail" else samples.create_ramp_log()


class LogFigure[S: LogSettings, R](Figure[S, R]):
    # Whether it can show a result for each test of a file that holds several.
    allows_several_tests: ClassVar[bool] = False

    def __init__(self) -> None:
        # By each `log_revision` that the figure has left. Undo restores the settings with that revision.
        self._snapshots: dict[int, UploadSnapshot] = {}

    def edit_upload(self, settings: S, edit: Callable[[UploadState], None]) -> S:
        upload = get_upload_state()
        snapshot = upload.take_snapshot()
        edit(upload)
        self._snapshots[settings.log_revision] = snapshot
        return replace(settings, log_revision=upload.revision)

    @override
    def apply_control(self, settings: S, key: str, value: Any) -> S:
        if key.startswith(log_editor.LOG_KEY_PREFIX):
            return self.edit_upload(settings, lambda upload: log_editor.apply_log_control(upload, key, value))
        if settings.source in GRIDS and key.startswith(f"{settings.source}."):
            rows = GRIDS[settings.source].apply_control(settings.grid_rows, key, value)
            return settings.with_value(settings.source, rows)
        return super().apply_control(settings, key, value)

    @override
    def apply_action(self, settings: S, action: str) -> S:
        if settings.source in GRIDS and action in GRID_ACTIONS:
            rows = GRIDS[settings.source].apply_action(settings.grid_rows, action)
            return settings.with_value(settings.source, rows)
        return super().apply_action(settings, action)

    @override
    def receive_files(self, settings: S, files: list[File]) -> S:
        return self.edit_upload(
            replace(settings, source=FILE_SOURCE), lambda upload: upload.receive_files(files)
        )

    @override
    def get_shared_settings(self, settings: S) -> SettingsData:
        data = settings.to_data()
        return {key: data[key] for key in ("source", *GRIDS)}

    def read_log(self, settings: S) -> Generator[float, None, Log]:
        """Yields the fraction read."""
        if settings.source == FILE_SOURCE:
            upload = get_upload_state()
            if snapshot := self._snapshots.pop(settings.log_revision, None):
                upload.restore_snapshot(snapshot)
            return (yield from upload.read_log(allows_several_tests=self.allows_several_tests))
        seed = settings.log_seed if settings.source == "news" else 0
        return _build_log(settings.source, seed, settings.grid_rows)

    def get_schema_exports(self, settings: S) -> dict[str, Callable[[], str]]:
        log = get_upload_state().log
        if settings.source != FILE_SOURCE or log is None or log.schema is None:
            return {}
        return {"schema.toml": log.schema.to_toml}

    def build_source_controls(self, settings: S, problem: InputError | None) -> list[Node]:
        """The choice of data and its editor, with `problem` beside the controls that can fix it."""
        upload = get_upload_state()
        labels = _SOURCE_LABELS | {FILE_SOURCE: log_editor.format_file_label(upload)}
        options = [Option(source, label) for source, label in labels.items()]
        source_choice = Choice("source", "Data", settings.source, options, style="select")
        nodes: list[Node] = [Controls([source_choice, log_editor.build_upload_control()])]
        if settings.source == FILE_SOURCE:
            nodes += log_editor.build_file_nodes(upload, problem)
            return nodes + log_editor.build_schema_editor(upload, with_preview=problem is None)
        if settings.source in GRIDS:
            nodes += GRIDS[settings.source].build_editor(settings.grid_rows)
        if problem is not None:
            nodes.append(Note(str(problem), "warning"))
        return nodes
