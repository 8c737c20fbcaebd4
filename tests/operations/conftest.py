import os
import tempfile
from pathlib import Path

import pytest

from tests import needs
from tests.machine import COMMAND, Machine
from tests.operations import as_service
from tests.operations.as_service import BENCHMARKS, SERVICE


class Deployed(Machine):
    """Benchyard runs as one unused uid, and benchmarks as another."""

    def __init__(self, folder):
        folder.chmod(0o755)
        super().__init__(folder, "own-cache")
        (self.data / "cache").unlink()
        self.home, self.command = folder / "home", "env"
        self.home.mkdir()
        for path, owner, mode in ((self.data, SERVICE, 0o700), (self.home, BENCHMARKS, 0o750)):
            os.chown(path, owner, SERVICE)
            path.chmod(mode)
        self.program, self.capabilities = COMMAND, as_service.CAPABILITIES
        self.entering = []
        """The command that enters its network, if it has one of its own."""
        self.variables |= {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(self.data),
            "USER": "benchyard",
            "BENCHYARD_BENCHMARK_USER": str(BENCHMARKS),
            "BENCHYARD_BENCHMARK_HOME": str(self.home),
        }

    def __exit__(self, *ending):
        # A node takes long to stop once its head is gone.
        self._started.reverse()
        super().__exit__(*ending)

    def start(self, *arguments, **options):
        prefix = (*self.entering, *as_service.prefix(self.capabilities), self.program)
        return super().start(*prefix, *arguments, **options)

    @staticmethod
    def give(path, owner=SERVICE):
        for each in (path, *path.rglob("*")):
            os.lchown(each, owner, owner)


@pytest.fixture
def deployed():
    if os.geteuid():
        pytest.skip("needs root, to be two other users")
    needs.program("setpriv", "util-linux")
    # Not under pytest's folder, which only its owner can enter.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, Deployed(Path(folder)) as made:
        yield made
