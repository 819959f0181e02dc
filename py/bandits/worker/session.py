"""The state of one browser worker. The worker's script starts a job for each request, and advances it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from bandits.figures import Figure, create_figure
from bandits.figures.author_code import AuthorCode
from bandits.figures.workspace import Workspace, current_workspace
from bandits.worker.computation import Timing
from bandits.worker.delegation import Delegator, run_shard
from bandits.worker.figure_job import FigureJob, FigureState
from bandits.worker.messages import (
    Acknowledgement,
    AssignShard,
    MergeShard,
    ReleaseFigure,
    Reply,
    Request,
    RunShard,
    UpdateFigure,
    decode_request,
    encode_reply,
    is_final,
)


class Session:
    """Holds the figures of a page, their shared workspace, and the jobs in progress.

    >>> session = Session()
    >>> session.start_job(1, '{"type": "ReleaseFigure", "figure_id": 7}')
    >>> session.advance_job(1), session.has_job(1)
    ('{"type":"Acknowledgement"}', False)
    """

    def __init__(
        self,
        figure_factory: Callable[[str], Figure[Any, Any]] = create_figure,
        timing: Timing | None = None,
        author_sources: Mapping[str, str] | None = None,
    ) -> None:
        self._figure_factory = figure_factory
        self._timing = timing or Timing()
        self._workspace = Workspace(AuthorCode(author_sources or {}))
        self._delegator = Delegator(self._workspace)
        self._figures: dict[int, FigureState] = {}
        self._jobs: dict[int, Iterator[Reply]] = {}

    def start_job(self, job_id: int, request_json: str, payload: bytes = b"") -> None:
        self._jobs[job_id] = self._handle_request(decode_request(request_json), payload)

    def advance_job(self, job_id: int) -> str:
        """Runs one time slice of a job, and returns its reply as JSON. A job that raises is removed."""
        replies = self._jobs.pop(job_id)
        with current_workspace.set(self._workspace):
            reply = next(replies)
        if not is_final(reply):
            self._jobs[job_id] = replies
        return encode_reply(reply)

    def has_job(self, job_id: int) -> bool:
        return job_id in self._jobs

    def cancel_job(self, job_id: int) -> None:
        self._jobs.pop(job_id, None)

    def _handle_request(self, request: Request, payload: bytes) -> Iterator[Reply]:
        match request:
            case UpdateFigure(figure_id, kind):
                self._workspace.cache.worker_count = request.worker_count
                if figure_id not in self._figures:
                    self._figures[figure_id] = FigureState(self._figure_factory(kind))
                state = self._figures[figure_id]
                job = FigureJob(state, request, payload, self._workspace, self._delegator, self._timing)
                yield from job.generate_replies()
            case ReleaseFigure(figure_id):
                self._figures.pop(figure_id, None)
                yield Acknowledgement()
            case AssignShard():
                yield self._delegator.assign_shard() or Acknowledgement()
            case RunShard(shard):
                yield from run_shard(shard)
            case MergeShard(shard_id, record):
                self._delegator.merge_shard(shard_id, record)
                yield Acknowledgement()
