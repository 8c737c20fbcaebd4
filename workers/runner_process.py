"""The worker's hold on one runner: starting it, talking to it, and leaving nothing of it behind."""

from __future__ import annotations

import contextlib
import json
import os
import pickle
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Generator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

import benchyard
from benchyard.messages import PICKLE_PROTOCOL, STARTED, DeviceSpec, Execute, Report, Request
from benchyard.workers.accounts import OWN, Account
from benchyard.workers.runner.processes import describe_exit

if TYPE_CHECKING:
    from benchyard.workers.sources.build import Workspace

_PACKAGE = Path(benchyard.__file__).parent
_TICK_SECONDS = 0.1
_GRACE_SECONDS = 5
"""How long past its own deadline a runner may stay silent before it counts as frozen."""


class RunnerLost(Exception):
    pass


class RunnerProcess:
    def __init__(
        self,
        device: DeviceSpec,
        threads: int,
        cache: Path,
        workspace: Workspace,
        variables: Mapping[str, str],
        account: Account = OWN,
    ) -> None:
        settings = {
            "device": asdict(device),
            "project": asdict(workspace.project),
            "threads": threads,
            "cache": str(cache),
        }
        command = [workspace.python, _PACKAGE / "workers/runner/boot.py"]
        words = [*map(str, command), json.dumps(settings)]
        start = account.running(Execute(words, workspace.project.root, dict(variables)))
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the process)
        self._process = subprocess.Popen(
            start.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            cwd=start.folder,
            env=start.variables,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._reports = self._process.stdin, self._process.stdout
        self._timeout_seconds = 0.0

    def send(self, request: Request) -> None:
        self._timeout_seconds = request.timeout_seconds
        with contextlib.suppress(BrokenPipeError):
            self._requests.write(pickle.dumps(request, PICKLE_PROTOCOL))
            self._requests.flush()

    def receive(self) -> Generator[None, None, Report]:
        """Yields while it waits, so that the caller can see to other things."""
        received, deadline = bytearray(), None
        while received == STARTED or not received.endswith(b"\n"):
            if select.select([self._reports], [], [], _TICK_SECONDS)[0]:
                chunk = os.read(self._reports.fileno(), 1 << 20)
                if not chunk:
                    raise RunnerLost(self._cause_of_death())
                received += chunk
                deadline = deadline or time.monotonic() + self._timeout_seconds + _GRACE_SECONDS
            elif deadline and time.monotonic() > deadline:
                raise RunnerLost("the runner stopped answering")
            else:
                yield
        return Report.decode(bytes(received))

    def dismiss(self) -> None:
        """A runner ends its descendants and itself when its input closes."""
        with contextlib.suppress(BrokenPipeError):
            self._requests.close()

    def close(self) -> None:
        """After `dismiss`."""
        # Its end of the pipe closes as it exits. `wait` with a time limit would poll.
        while ended := select.select([self._reports], [], [], _GRACE_SECONDS)[0]:
            if not os.read(self._reports.fileno(), 1 << 20):
                break
        if not ended or self._process.wait() != 0:
            self._kill_session()
        self._process.wait()
        self._reports.close()
        self._errors.close()

    def _kill_session(self) -> None:
        for pid in psutil.pids():
            with contextlib.suppress(OSError):
                if os.getsid(pid) == self._process.pid:
                    os.kill(pid, signal.SIGKILL)

    def _cause_of_death(self) -> str:
        ending = describe_exit(self._process.wait())
        self._errors.seek(0)
        return (
            f"the runner {ending}\n{self._errors.read()[-2000:].decode(errors='replace')}".strip()
        )
