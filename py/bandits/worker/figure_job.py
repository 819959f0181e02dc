"""The job for one `UpdateFigure` request: apply its changes, compute, and reply with views."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Literal

from bandits.core.errors import InputError
from bandits.core.formatting import format_time_left
from bandits.figures.figure import Figure
from bandits.figures.workspace import Workspace
from bandits.worker.computation import Computation, Timing
from bandits.worker.delegation import Delegator
from bandits.worker.messages import (
    Change,
    DelegationStatus,
    Errors,
    FigureFailure,
    FigureUpdate,
    FollowLink,
    Heartbeat,
    Reply,
    RestoreSettings,
    RunAction,
    SetValues,
    UndoStep,
    UpdateFigure,
    UploadFiles,
    View,
)

_MAX_FILE_NAME_LENGTH = 200
# The interval between partial views grows with the job's age up to this, and with their cost up to 1 second.
_LONG_JOB_VIEW_INTERVAL = 0.4
_MAX_VIEW_INTERVAL = 1.0
_LINK_ERROR_PREFIX = "This link could not be opened, so the figure is unchanged. "


@dataclass
class FigureState:
    """What the worker keeps between the jobs of one figure on a page."""

    figure: Figure[Any, Any]
    computation: Computation | None = None


class FigureJob:
    def __init__(
        self,
        state: FigureState,
        request: UpdateFigure,
        payload: bytes,
        workspace: Workspace,
        delegator: Delegator,
        timing: Timing,
    ) -> None:
        self._state, self._figure = state, state.figure
        self._request, self._payload = request, payload
        self._workspace, self._delegator, self._timing = workspace, delegator, timing
        self._export_name = request.export_name
        self._errors: Errors = {}
        self._undo_steps: list[UndoStep] = []

    def generate_replies(self) -> Iterator[Reply]:
        try:
            yield from self._run()
        except InputError as error:
            changes = self._request.changes
            yield FigureFailure({_get_control_key(changes[-1]) if changes else "": str(error)})

    def _run(self) -> Iterator[Reply]:
        request, clock = self._request, self._timing.clock
        original_settings = self._settings = self._figure.parse_settings(request.settings)
        self._apply_changes()
        is_unchanged = request.is_result_shown and self._settings.to_data() == original_settings.to_data()
        if self._errors and is_unchanged:
            yield FigureUpdate("complete", 1.0, self._errors, [])
            return
        has_upload = any(isinstance(change, UploadFiles) for change in request.changes)
        sends_partial_views = has_upload or not is_unchanged

        computation = self._get_computation()
        if request.is_stopped and computation.has_started and not computation.is_complete:
            yield self._build_update(computation, "stopped")
            return
        next_view_time = clock() + (0 if computation.has_started else self._timing.min_view_interval)
        while not computation.is_complete:
            if computation.has_started and (start := clock()) >= next_view_time:
                yield self._build_update(computation, "running", with_view=sends_partial_views)
                next_view_time = clock() + self._get_view_interval(computation, clock() - start)
            elif computation.has_started:
                yield Heartbeat(self._get_delegation_status(computation))
            self._workspace.active_tasks = []
            self._run_slice(computation)
        self._workspace.active_tasks = []
        yield self._build_update(computation, "complete")

    def _run_slice(self, computation: Computation) -> None:
        try:
            computation.run_slice()
        except BaseException:
            # A generator that has raised is exhausted, and would be mistaken for a complete computation.
            self._state.computation = None
            raise

    def _apply_changes(self) -> None:
        """Applies each valid change, so that one invalid value does not discard another control's."""
        changes = self._request.changes
        for index in range(len(changes)):
            self._try_change(index)
        # A rejected value may be valid after a later one of the batch, as it would be if typed more slowly.
        last_index_by_key = {_get_control_key(change): index for index, change in enumerate(changes)}
        is_retrying = len(changes) > 1
        while is_retrying:
            rejected = [last_index_by_key[key] for key in self._errors]
            outcomes = [
                self._try_change(index) for index in rejected if isinstance(changes[index], SetValues)
            ]
            is_retrying = any(outcomes)

    def _try_change(self, index: int) -> bool:
        """Applies a change and returns True, or records its error."""
        change, previous = self._request.changes[index], self._settings
        key = _get_control_key(change)
        try:
            self._settings = self._apply_change(change)
        except InputError as error:
            prefix = _LINK_ERROR_PREFIX if isinstance(change, FollowLink) else ""
            self._errors[key] = f"{prefix}{error}"
            return False
        self._errors.pop(key, None)
        if self._figure.encode_link(self._settings) != self._figure.encode_link(previous):
            self._undo_steps.append(UndoStep(index, previous.to_data()))
        return True

    def _apply_change(self, change: Change) -> Any:
        figure, settings = self._figure, self._settings
        match change:
            case SetValues(values):
                return figure.apply_control_values(settings, values)
            case RunAction(action):
                return figure.parse_settings(figure.apply_action(settings, action))
            case FollowLink(link):
                return figure.resolve_link(self._request.initial_settings, link, settings)
            case RestoreSettings(restored):
                return figure.parse_settings(restored)
            case UploadFiles(files=files):
                stream = BytesIO(self._payload)
                contents = [(file.name[:_MAX_FILE_NAME_LENGTH], stream.read(file.size)) for file in files]
                settings = figure.parse_settings(figure.receive_files(settings, contents))
                self._state.computation = None
                return settings

    def _get_computation(self) -> Computation:
        """The figure's current computation if its inputs are unchanged, or else a new one."""
        state, inputs = self._state, self._settings.get_computation_inputs()
        if state.computation is None or state.computation.inputs != inputs:
            state.computation = Computation(
                inputs, self._figure.compute_results(self._settings), self._timing
            )
        return state.computation

    def _get_view_interval(self, computation: Computation, view_seconds: float) -> float:
        """Building a view takes time from the computation, so a long job sends fewer."""
        interval = max(3 * view_seconds, min(_LONG_JOB_VIEW_INTERVAL, computation.elapsed_seconds / 2))
        return max(self._timing.min_view_interval, min(_MAX_VIEW_INTERVAL, interval))

    def _get_delegation_status(self, computation: Computation) -> DelegationStatus | None:
        if not self._workspace.active_tasks:
            return None
        return DelegationStatus(computation.is_long, self._delegator.get_pending_shards())

    def _build_update(
        self,
        computation: Computation,
        status: Literal["running", "stopped", "complete"],
        *,
        with_view: bool = True,
    ) -> FigureUpdate:
        is_running = status == "running"
        remaining_seconds = computation.estimate_remaining_seconds() if is_running else None
        return FigureUpdate(
            status,
            computation.progress,
            self._errors,
            self._undo_steps,
            view=self._build_view(computation.result) if with_view else None,
            time_left=None if remaining_seconds is None else format_time_left(remaining_seconds),
            export_text=self._write_export(computation.result, is_running=is_running),
            delegation=self._get_delegation_status(computation) if is_running else None,
        )

    def _build_view(self, result: Any) -> View:
        figure, settings, preview = self._figure, self._settings, self._request.preview
        if not preview:
            return figure.build_view(settings, result)
        view = figure.build_view(figure.apply_control_values(settings, preview), result)
        return view | {"settings": settings.to_data(), "link": figure.encode_link(settings)}

    def _write_export(self, result: Any, *, is_running: bool) -> str | None:
        """The requested file, once. A TOML file holds only settings, so it does not wait for the result."""
        name = self._export_name
        if name is None or (is_running and not name.endswith(".toml")):
            return None
        self._export_name = None
        write = self._figure.get_exports(self._settings, result).get(name)
        return write() if write else None


def _get_control_key(change: Change) -> str:
    """The key of the control that made `change`, or "" if it has none."""
    match change:
        case SetValues(values):
            return next(iter(values), "")
        case UploadFiles(key):
            return key
        case _:
            return ""
