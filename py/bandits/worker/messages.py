"""The requests that a page sends and the replies that it gets, as JSON objects tagged with their class name.

The TypeScript types are generated from these classes (`bandits_site.typescript`).
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

type Values = dict[str, Any]
"""Settings or control values by key, as JSON-ready data."""
type View = dict[str, Any]
"""The result of `Figure.build_view`."""
type Errors = dict[str, str]
"""Error messages by control key, with "" for the whole figure."""


@dataclass(frozen=True)
class SetValues:
    values: Values


@dataclass(frozen=True)
class RunAction:
    action: str


@dataclass(frozen=True)
class FollowLink:
    link: str


@dataclass(frozen=True)
class RestoreSettings:
    settings: Values


@dataclass(frozen=True)
class FileInfo:
    name: str
    size: int


@dataclass(frozen=True)
class UploadFiles:
    """The job's payload is the concatenation of the files."""

    key: str
    files: Sequence[FileInfo]


type Change = SetValues | RunAction | FollowLink | RestoreSettings | UploadFiles


@dataclass(frozen=True)
class UpdateFigure:
    """Apply `changes` to `settings` in order, and compute the view."""

    figure_id: int
    kind: str
    initial_settings: Values  # of the page's block
    settings: Values
    changes: Sequence[Change]
    is_result_shown: bool = False  # whether the page displays the complete result of `settings`
    is_stopped: bool = False  # whether the user stopped the computation
    preview: Values | None = None  # view-only settings that affect neither the settings nor the link
    export_name: str | None = None
    worker_count: int = 1


@dataclass(frozen=True)
class ReleaseFigure:
    figure_id: int


@dataclass(frozen=True)
class AssignShard:
    """To the primary worker: select a shard for an idle worker."""


@dataclass(frozen=True)
class RunShard:
    """To a secondary worker."""

    shard: str


@dataclass(frozen=True)
class MergeShard:
    """To the primary worker. Without `record`, the shard was cancelled."""

    shard_id: int
    record: str | None = None


type Request = UpdateFigure | ReleaseFigure | AssignShard | RunShard | MergeShard


@dataclass(frozen=True)
class DelegationStatus:
    is_long_job: bool  # whether starting more workers pays off
    pending_shard_ids: Sequence[int]


@dataclass(frozen=True)
class UndoStep:
    change_index: int
    previous_settings: Values


@dataclass(frozen=True)
class FigureUpdate:
    """Without `view`, the page keeps the one that it displays."""

    status: Literal["running", "stopped", "complete"]
    progress: float
    errors: Errors
    undo_steps: Sequence[UndoStep]
    view: View | None = None
    time_left: str | None = None
    export_text: str | None = None
    delegation: DelegationStatus | None = None


@dataclass(frozen=True)
class FigureFailure:
    """The computation raised InputError, so the page returns to its last complete view."""

    errors: Errors


@dataclass(frozen=True)
class Heartbeat:
    """A time slice ended with nothing new to display."""

    delegation: DelegationStatus | None = None


@dataclass(frozen=True)
class ShardAssignment:
    shard_id: int
    shard: str


@dataclass(frozen=True)
class ShardResult:
    record: str


@dataclass(frozen=True)
class Acknowledgement:
    """The request is complete and has no result."""


type Reply = FigureUpdate | FigureFailure | Heartbeat | ShardAssignment | ShardResult | Acknowledgement

_CHANGE_CLASSES = {cls.__name__: cls for cls in Change.__value__.__args__}
_REQUEST_CLASSES = {cls.__name__: cls for cls in Request.__value__.__args__}


def is_final(reply: Reply) -> bool:
    """Whether `reply` is the last of its job."""
    if isinstance(reply, FigureUpdate):
        return reply.status != "running"
    return not isinstance(reply, Heartbeat)


def decode_request(text: str) -> Request:
    fields = json.loads(text)
    if "changes" in fields:
        fields["changes"] = [_decode_change(change) for change in fields["changes"]]
    request: Request = _REQUEST_CLASSES[fields.pop("type")](**fields)
    return request


def _decode_change(fields: dict[str, Any]) -> Change:
    if "files" in fields:
        fields["files"] = [FileInfo(**file) for file in fields["files"]]
    change: Change = _CHANGE_CLASSES[fields.pop("type")](**fields)
    return change


def encode_reply(reply: Reply) -> str:
    """Fields that are None are omitted."""
    fields = {name: value for name, value in vars(reply).items() if value is not None}
    # Only nested dataclasses reach `default`, so the large view is not traversed a second time.
    return json.dumps(
        {"type": type(reply).__name__, **fields}, separators=(",", ":"), allow_nan=False, default=vars
    )
