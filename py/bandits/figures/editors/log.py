"""Controls for the user's own log: the upload, a question about it, and the editor of its schema."""

from dataclasses import fields
from typing import Any

from bandits.core.errors import InputError
from bandits.core.validation import validate_number
from bandits.figures.controls import Button, Choice, Controls, Entry, Option, Upload
from bandits.figures.editors.uploads import UploadState
from bandits.logs import FILE_TOO_LARGE_MESSAGE, MAX_BYTES, MAX_ROWS, NONE, ROW_ORDER, Question, ReadOptions
from bandits.logs import Table as LogTable
from bandits.views.blocks import Code, Group, Note, Table
from bandits.views.nodes import Node

LOG_KEY_PREFIX = "log."
MAX_SELECT_OPTIONS = 200

_PREVIEW_ROW_COUNT = 5
_PREVIEW_COLUMN_COUNT = 30
_MAX_ANSWER_BUTTONS = 6
_ROLE_LABELS = {
    "arm": "Arm column",
    "reward": "Reward column",
    "impressions": "Visitors in a total column",
    "propensity": "Propensity column",
    "time": "Time column",
    "user": "Visitor's id column",
}
# The page sends JSON, so it cannot set a schema; `by` belongs to the figure.
_OPTION_NAMES = {option.name for option in fields(ReadOptions)} - {"schema", "by"}


def apply_log_control(upload: UploadState, key: str, value: Any) -> None:
    """Applies a control whose key starts with `LOG_KEY_PREFIX`."""
    match key.removeprefix(LOG_KEY_PREFIX):
        case "undo":
            upload.undo_options()
        case "clear":
            upload.clear_options()
        case "previous_schema" if upload.previous_schema is not None:
            upload.set_options({"schema": upload.previous_schema})
        case "outcomes" if value is None or value in range(len(upload.files)):
            upload.set_outcomes_index(value)
        case "answer" if isinstance(value, dict) and value.keys() <= _OPTION_NAMES:
            upload.add_answer(value)
        case "conversion_window":
            window = validate_number(value, "The conversion window", 0, field=key) if value.strip() else None
            upload.set_options(upload.options | {"conversion_window": window})
        case name if name in _OPTION_NAMES:
            upload.set_options(_release_column(upload.options, value) | {name: value})
        case _:
            raise InputError(f"{key} cannot be set to {value!r:.40} for this file.")


def _release_column(options: dict[str, Any], column: Any) -> dict[str, Any]:
    """The options without any role of `column`, because a column has one role."""
    return {
        name: value
        for name, value in options.items()
        if not (name.endswith("_column") and value == column != NONE)
    }


def format_file_label(upload: UploadState) -> str:
    names = ", ".join(name for name, _ in upload.files)
    return f"Your file: {names:.40}" if names else "Your own file"


def build_upload_control() -> Upload:
    help_text = f"CSV, Excel or JSON Lines, up to {MAX_ROWS:,} rows. It stays in your browser."
    return Upload(
        "file", "Choose your own log", max_bytes=MAX_BYTES, too_large=FILE_TOO_LARGE_MESSAGE, help=help_text
    )


def build_file_nodes(upload: UploadState, problem: InputError | None) -> list[Node]:
    """The choices that come before the schema, then any question or error with the file's first rows."""
    controls: list[Node] = []
    if len(upload.files) > 1:
        options = [Option(None, "Parts of one table")]
        for index, (name, _) in enumerate(upload.files):
            options.append(Option(index, f"Visitors, joined to the outcomes in {name:.40}"))
        key = f"{LOG_KEY_PREFIX}outcomes"
        controls.append(Choice(key, "The files are", upload.outcomes_index, options, style="select"))
    if _can_offer_previous_schema(upload):
        controls.append(
            Button("Read it like the last file", values={f"{LOG_KEY_PREFIX}previous_schema": True})
        )
    if problem is not None and upload.history:
        controls.append(_build_undo_button())
    nodes: list[Node] = []
    if isinstance(problem, Question):
        nodes += [Note(problem.text, "warning"), *_build_answers(problem)]
    elif problem is not None:
        nodes.append(Note(str(problem), "warning"))
    if controls:
        nodes.append(Controls(controls))
    if problem is not None and (table := upload.get_table()) is not None:
        nodes.append(_build_preview(table))
    return nodes


def _can_offer_previous_schema(upload: UploadState) -> bool:
    schema, table = upload.previous_schema, upload.get_table()
    if schema is None or table is None or upload.history:
        return False
    is_in_use = upload.log is not None and upload.log.schema == schema
    return not is_in_use and any(column in table.header for column in schema.used_columns)


def _build_answers(question: Question) -> list[Node]:
    key = f"{LOG_KEY_PREFIX}answer"
    if len(question.answers) > _MAX_ANSWER_BUTTONS:
        options = [Option(None, "Choose…")]
        for answer in question.answers:
            options.append(
                Option(dict(answer.options), ": ".join(filter(None, [answer.label, answer.preview])))
            )
        return [Controls([Choice(key, "Your answer", None, options, style="select")])]
    nodes: list[Node] = []
    for answer in question.answers:
        label = answer.label[:1].upper() + answer.label[1:]
        nodes.append(Controls([Button(label, values={key: dict(answer.options)})]))
        if answer.preview:
            nodes.append(Note(f"This gives: {answer.preview}."))
    return nodes


def _build_undo_button() -> Button:
    return Button("Undo my last answer", values={f"{LOG_KEY_PREFIX}undo": True})


def _build_preview(table: LogTable) -> Table:
    rows = [table.header, *table.get_head(_PREVIEW_ROW_COUNT)]
    header, *cells = [[f"{cell:.30}" for cell in row[:_PREVIEW_COLUMN_COUNT]] for row in rows]
    return Table("The first rows of your file", header, cells, prose=range(len(header)))


def build_schema_editor(upload: UploadState, *, with_preview: bool) -> list[Node]:
    """One collapsed section, in which the user checks or overrides each part of the schema."""
    table = upload.get_table()
    if table is None:
        return []
    controls: list[Node] = [_build_role_choice(upload, table, role) for role in _ROLE_LABELS]
    directions = [Option(False, "Higher"), Option(True, "Lower")]
    lower_is_better = upload.log.lower_is_better if upload.log else upload.options.get("lower_is_better")
    controls.append(Choice(f"{LOG_KEY_PREFIX}lower_is_better", "Better is", lower_is_better, directions))
    schema = upload.log.schema if upload.log else None
    window = schema.conversion_window if schema else upload.options.get("conversion_window")
    window_text = "" if window is None else f"{window:g}"
    controls.append(
        Entry(
            f"{LOG_KEY_PREFIX}conversion_window",
            "Days that a conversion can take",
            window_text,
            keyboard="decimal",
        )
    )
    children: list[Node] = [Controls(controls)]
    if upload.history:
        clear_button = Button("Forget my answers", values={f"{LOG_KEY_PREFIX}clear": True})
        children.append(Controls([_build_undo_button(), clear_button] if with_preview else [clear_button]))
    if with_preview:
        children.append(_build_preview(table))
    if schema is not None:
        children += [
            Code(schema.to_toml(), "Schema"),
            Note("Download the schema below. Drop it together with tomorrow's export, and nothing is asked."),
        ]
    return [Group("How your file is read", children, folded=True)]


def _build_role_choice(upload: UploadState, table: LogTable, role: str) -> Choice:
    option_name = f"{role}_column"
    value = upload.options.get(option_name)
    default_label = "Detect"
    if value is None and upload.log is not None and upload.log.schema is not None:
        default_label = f"Detected: {upload.log.schema.role_columns.get(role, 'none'):.40}"
    options = [Option(None, default_label)]
    for column in table.columns[:MAX_SELECT_OPTIONS]:
        options.append(Option(table.get_reference(column), f"{column.name:.40}"))
    if role != "reward":
        options.append(Option(NONE, "Arms side by side" if role == "arm" else "None"))
    if role == "time":
        options.append(Option(ROW_ORDER, "The order of the rows"))
    if value not in [option.value for option in options]:  # a column of the reshaped table
        options.append(Option(value, f"{value!s:.40}"))
    return Choice(LOG_KEY_PREFIX + option_name, _ROLE_LABELS[role], value, options, style="select")
