import pytest
from hypothesis import settings

from bandits.figures.workspace import Workspace, current_workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module", autouse=True)
def module_workspace():
    """Each test module starts like a new worker, with no uploaded file."""
    with current_workspace.set(Workspace()):
        yield
