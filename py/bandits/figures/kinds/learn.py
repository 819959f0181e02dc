"""Who should get which arm: a policy learned from an example log or from the user's file."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, override

from bandits.core.errors import InputError
from bandits.core.scheduler import map_progress
from bandits.core.validation import format_exact, validate_number
from bandits.figures import (
    Choice,
    ChoiceField,
    Controls,
    Entry,
    Field,
    Figure,
    FigureSettings,
    Group,
    Node,
    Note,
    Option,
    Toggle,
    setting,
)
from bandits.figures.editors import log as log_editor
from bandits.figures.editors.sources import FILE_SOURCE
from bandits.figures.editors.uploads import get_upload_state
from bandits.figures.figure import Exports
from bandits.logs import Log
from bandits.off_policy.learning import LearnedPolicy, stream_learning
from bandits.off_policy.learning.report import build_report
from bandits.off_policy.learning.samples import build_offer_log

_EXAMPLE_LABELS = {"offers": "Made up: three offers", "offers-alike": "Made up: all visitors alike"}
_FEATURE_KEY_PREFIX = "feature."
_COST_KEY_PREFIX = "cost."
_READING_SHARE = 0.5  # of the progress bar
_MAX_COST_ENTRIES = 20
_MAX_FEATURE_TOGGLES = 100


class LearnSettings(FigureSettings):
    source: str = setting("source", ChoiceField("offers", [*_EXAMPLE_LABELS, FILE_SOURCE], label="Log"))
    # The names of a file's columns and arms are the user's data, so no link holds them.
    features: list[str] = setting("features", Field([], private=True))
    costs: dict[str, float] = setting("costs", Field({}, private=True))
    log_revision: int = setting("reading", Field(0, private=True))


@dataclass(frozen=True)
class LearnResult:
    log: Log | None = None
    learned: LearnedPolicy | None = None
    problem: InputError | None = None


@cache
def _get_example_log(source: str) -> Log:
    return build_offer_log(has_gain=source == "offers")


class LearnFigure(Figure[LearnSettings, LearnResult]):
    settings_type = LearnSettings

    @override
    def apply_control(self, settings: LearnSettings, key: str, value: Any) -> LearnSettings:
        if key.startswith(log_editor.LOG_KEY_PREFIX):
            upload = get_upload_state()
            log_editor.apply_log_control(upload, key, value)
            return replace(settings, log_revision=upload.revision)
        if key.startswith(_FEATURE_KEY_PREFIX):
            name = key.removeprefix(_FEATURE_KEY_PREFIX)
            others = [feature for feature in settings.features if feature != name]
            return replace(settings, features=[*others, name] if value else others)
        if key.startswith(_COST_KEY_PREFIX):
            arm = key.removeprefix(_COST_KEY_PREFIX)
            cost = validate_number(value or 0, f"The cost of {arm!r:.40}", field=key)
            return replace(settings, costs=settings.costs | {arm: cost})
        if key == "source":
            settings = replace(settings, costs={})
        return super().apply_control(settings, key, value)

    @override
    def receive_files(self, settings: LearnSettings, files: list[tuple[str, bytes]]) -> LearnSettings:
        upload = get_upload_state()
        upload.receive_files(files)
        return replace(settings, source=FILE_SOURCE, log_revision=upload.revision)

    @override
    def compute_results(self, settings: LearnSettings) -> Iterator[tuple[float, LearnResult]]:
        log = None
        try:
            log = yield from map_progress(
                _read_log(settings), lambda done: (_READING_SHARE * done, LearnResult())
            )
            if not log.features:
                yield 1.0, LearnResult(log)
                return
            costs = {arm: cost for arm, cost in settings.costs.items() if arm in log.names}
            learned = yield from map_progress(
                stream_learning(log, costs),
                lambda done: (_READING_SHARE + 0.9 * (1 - _READING_SHARE) * done, LearnResult(log)),
            )
            yield 1.0, LearnResult(log, learned)
        except InputError as problem:
            yield 1.0, LearnResult(log, problem=problem.with_traceback(None))

    @override
    def get_exports(self, settings: LearnSettings, result: LearnResult) -> Exports:
        return {"groups.csv": result.learned.to_csv} if result.learned else {}

    @override
    def build_nodes(self, settings: LearnSettings, result: LearnResult) -> list[Node]:
        upload = get_upload_state()
        labels = _EXAMPLE_LABELS | {FILE_SOURCE: log_editor.format_file_label(upload)}
        options = [Option(source, label) for source, label in labels.items()]
        nodes: list[Node] = [
            Controls(
                [
                    Choice("source", "Data", settings.source, options, style="select"),
                    log_editor.build_upload_control(),
                ]
            )
        ]
        is_file = settings.source == FILE_SOURCE
        if is_file:
            nodes += [
                *_build_feature_toggles(settings, result.log),
                *log_editor.build_file_nodes(upload, result.problem),
            ]
        elif result.problem:
            nodes.append(Note(str(result.problem), "warning"))
        if result.learned:
            nodes += build_report(result.learned)
        elif result.log and not result.log.features:
            nodes.append(Note("Tick the columns that describe a visitor before the arm was shown.", "info"))
        elif not result.problem:
            nodes.append(Note("Learning…"))
        if result.log:
            nodes.append(_build_cost_entries(settings, result.log))
        if is_file:
            nodes += log_editor.build_schema_editor(upload, with_preview=not result.problem)
        return nodes


def _read_log(settings: LearnSettings) -> Generator[float, None, Log]:
    if settings.source != FILE_SOURCE:
        return _get_example_log(settings.source)
    upload = get_upload_state()
    if upload.source is None:
        # The header must be known first, because a new file may lack a column that is still ticked.
        with suppress(InputError):
            yield from upload.read_log()
    header = _get_header()
    return (yield from upload.read_log(features=[name for name in settings.features if name in header]))


def _get_header() -> list[str]:
    table = get_upload_state().get_table()
    return [] if table is None else list(dict.fromkeys(table.header))


def _build_feature_toggles(settings: LearnSettings, log: Log | None) -> list[Node]:
    """A toggle for each column that has no role in the log."""
    role_columns = log.schema.role_columns.values() if log and log.schema else ()
    toggles = [
        Toggle(_FEATURE_KEY_PREFIX + name, f"{name:.40}", name in settings.features)
        for name in _get_header()[:_MAX_FEATURE_TOGGLES]
        if name in settings.features or name not in role_columns
    ]
    return [Group("Features", [Controls(toggles)])] if toggles else []


def _build_cost_entries(settings: LearnSettings, log: Log) -> Group:
    entries = [
        Entry(
            _COST_KEY_PREFIX + arm, f"{arm:.40}", format_exact(settings.costs.get(arm, 0)), keyboard="decimal"
        )
        for arm in log.names[:_MAX_COST_ENTRIES]
    ]
    unit = (
        "conversions: 0.01 is a hundredth of one conversion's value"
        if log.is_binary
        else "the reward's units"
    )
    return Group(
        "Costs", [Note(f"The cost of showing an arm once, in {unit}."), Controls(entries)], folded=True
    )


FIGURE = LearnFigure
