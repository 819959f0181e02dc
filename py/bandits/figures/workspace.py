"""The state that all figures in one worker share."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import cast

from bandits.engine.tasks import Cache, Task
from bandits.figures.author_code import AuthorCode


@dataclass
class Workspace:
    """Owned by the worker's session, which makes it current while a figure's methods run."""

    author_code: AuthorCode = field(default_factory=lambda: AuthorCode({}))
    # One cache for all figures, so that the worker's memory has one bound.
    cache: Cache = field(default_factory=lambda: Cache(entries=500))
    # The tasks of the computation that ran last. Other workers may take shards of them.
    active_tasks: list[Task] = field(default_factory=list)
    _shared: dict[type, object] = field(default_factory=dict)

    def get_shared[T](self, state_class: type[T]) -> T:
        """This workspace's one instance of `state_class`, such as the uploaded file. Created on first use."""
        if state_class not in self._shared:
            self._shared[state_class] = state_class()
        return cast(T, self._shared[state_class])


current_workspace: ContextVar[Workspace] = ContextVar("current_workspace")


def get_workspace() -> Workspace:
    """The current workspace. Outside a session, as in a build, the first call creates one."""
    workspace = current_workspace.get(None)
    if workspace is None:
        workspace = Workspace()
        current_workspace.set(workspace)
    return workspace
