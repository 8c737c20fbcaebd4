import pytest

from tests.repository import Repository


@pytest.fixture
def repository(machine):
    """The commands run inside it."""
    made = Repository(machine.folder / "project")
    machine.cwd = made.path
    return made
