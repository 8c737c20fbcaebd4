"""A plug-in that replaces each test marked `halide` with a request to `server.py`."""

import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

from benchyard.workers.devices.discovery import discover
from tests import needs
from tests.processes import ROOT


class Server:
    """A second pytest process, which starts with the first test and again after a crash."""

    def __init__(self, test_files):
        self._test_files, self._resources, self._connection = test_files, ExitStack(), None

    def run_test(self, node_id):
        """Return the outcome and its message."""
        try:
            if self._connection is None:
                self._start()
            self._connection.send(node_id)
            return self._connection.recv()
        except (EOFError, ConnectionError):
            status, log = self._process.wait(), self._log_path.read_text(errors="replace")
            self.stop()
            return "failed", f"the Halide interpreter exited with status {status}:\n{log[-8000:]}"

    def stop(self):
        self._connection = None
        self._resources.close()

    def _start(self):
        python, enter = needs.halide_python(), self._resources.enter_context
        directory = Path(enter(tempfile.TemporaryDirectory(prefix="halide-tests-")))
        self._log_path = directory / "log"
        ours, theirs = socket.socketpair()
        command = [
            *(python, "-m", "pytest", "-p", f"{__package__}.server", "-p", "no:cacheprovider"),
            # tests/conftest.py imports the service, which needs a newer Python.
            "--confcutdir=tests/workers",
            "--continue-on-collection-errors",
            f"--basetemp={directory}/pytest",
            f"--proxy-descriptor={theirs.fileno()}",
            *self._test_files,
        ]
        with theirs, self._log_path.open("w") as log:
            self._process = subprocess.Popen(
                command,
                cwd=ROOT,
                env={x: value for x, value in os.environ.items() if not x.startswith("PYTEST_")},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
            )
        enter(self._process)
        # The server exits when this closes.
        self._connection = enter(Connection(ours.detach()))
        self._connection.send(discover(directory))


class ProxyItem(pytest.Item):
    def __init__(self, *, original, server, **arguments):
        super().__init__(**arguments)
        self._report_info, self._server = original.reportinfo(), server

    def runtest(self):
        outcome, message = self._server.run_test(self.nodeid)
        if outcome == "skipped":
            pytest.skip(message)
        if outcome != "passed":
            pytest.fail(message, pytrace=False)

    def reportinfo(self):
        return self._report_info


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """After `-k` and `-m` have been applied."""
    marked = {index: x for index, x in enumerate(items) if x.get_closest_marker("halide")}
    server = Server(sorted({str(item.path) for item in marked.values()}))
    config.add_cleanup(server.stop)
    for index, item in marked.items():
        items[index] = ProxyItem.from_parent(
            item.parent, name=item.name, original=item, server=server
        )
