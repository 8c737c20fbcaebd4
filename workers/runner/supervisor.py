"""A runner's main loop: it holds the cores, the clock and the memory limit over an interpreter.

No benchmark code runs in this process, so nothing that a benchmark does can stop it.
"""

from __future__ import annotations

import contextlib
import json
import os
import pickle
import select
import signal
import sys
import time
from pathlib import Path

from benchyard.messages import PICKLE_PROTOCOL, STARTED, Execute, Load, Report, Request
from benchyard.workers.runner import processes
from benchyard.workers.runner.core_locks import CoreLocks
from benchyard.workers.runner.interpreter import Interpreter
from benchyard.workers.runner.tasks import Bench

LOG_BYTES = 16 * 1024
_POLL_SECONDS = 0.1
_FROM_WORKER = 0


class Supervisor:
    def __init__(self, settings: str) -> None:
        self._bench = Bench.from_settings(json.loads(settings))
        self._locks = CoreLocks(self._bench.device.cores)
        self._interpreter: _Watched | None = None

    def serve(self) -> None:
        """Answer requests until the worker closes the pipe, by its own hand or by dying."""
        processes.adopt_orphans()
        # When memory runs out, the kernel should pick a benchmark and not the service.
        with contextlib.suppress(OSError):
            Path("/proc/self/oom_score_adj").write_bytes(b"1000")
        try:
            while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
                request: Request = pickle.load(sys.stdin.buffer)
                with self._locks.held(request.alone, while_waiting=_exit_if_abandoned):
                    _send(STARTED)
                    report = self._answer(request)
                _send(report.encode())
        finally:
            processes.kill_children()
        # The worker waits for this, and an orderly exit of Python takes as long as a round.
        os._exit(0)

    def _answer(self, request: Request) -> Report:
        started = time.monotonic()
        if self._interpreter is None:
            self._interpreter = _Watched(self._bench, self._locks.descriptors)
        interpreter = self._interpreter
        report = interpreter.ask(request)
        if report.spent:
            processes.kill_children()
            report.log = interpreter.take_log()
            interpreter.close()
            self._interpreter = None
        elif not isinstance(request.task, Load):
            processes.kill_children(spared=interpreter.pid)
            report.log = interpreter.take_log()
        report.seconds = time.monotonic() - started
        return report


def _send(message: bytes) -> None:
    sys.stdout.buffer.write(message)
    sys.stdout.buffer.flush()


def _exit_if_abandoned() -> None:
    """The worker sends nothing during a request, so readable input means that it has closed."""
    if select.select([_FROM_WORKER], [], [], 0)[0]:
        raise SystemExit


class _Watched:
    """A forked `Interpreter`, and the pipes for its requests, its reports and its output."""

    def __init__(self, bench: Bench, private: list[int]) -> None:
        (requests, self._requests), (self._reports, reports), (self._log, log) = (
            os.pipe() for _ in range(3)
        )
        self.pid = os.fork()
        if self.pid == 0:
            for descriptor in (*private, self._requests, self._reports, self._log):
                os.close(descriptor)
            Interpreter(bench, reports).serve(requests, log)
        for descriptor in (requests, reports, log):
            os.close(descriptor)
        self._received = {self._reports: bytearray(), self._log: bytearray()}
        self._open = set(self._received)

    def ask(self, request: Request) -> Report:
        with contextlib.suppress(BrokenPipeError):
            os.write(self._requests, pickle.dumps(request, PICKLE_PROTOCOL))
        answer = self._received[self._reports]
        deadline = time.monotonic() + request.timeout_seconds
        next_look = time.monotonic() + _POLL_SECONDS
        while not answer.endswith(b"\n"):
            self._read(max(min(next_look, deadline) - time.monotonic(), 0))
            if (now := time.monotonic()) >= deadline:
                building = isinstance(request.task, Execute)
                limit = "source.build_seconds" if building else "measure.timeout_seconds"
                return Report("timeout", f"it ran past {limit}", spent=True)
            if now >= next_look:
                next_look = now + _POLL_SECONDS
                if not answer.endswith(b"\n") and (fault := self._fault(request)):
                    return Report("failed", fault, spent=True)
        report = Report.decode(bytes(answer))
        answer.clear()
        return report

    def take_log(self) -> str:
        """The end of the output. Call it once whatever wrote it is dead or idle."""
        while self._read(0):
            pass
        log = self._received[self._log].decode(errors="replace")
        self._received[self._log].clear()
        return log

    def close(self) -> None:
        for descriptor in (self._requests, *self._received):
            os.close(descriptor)

    def _read(self, seconds: float) -> bool:
        ready = select.select([_FROM_WORKER, *self._open], [], [], seconds)[0]
        for descriptor in ready:
            if descriptor == _FROM_WORKER:
                raise SystemExit
            chunk = os.read(descriptor, 1 << 16)
            self._received[descriptor] += chunk
            if not chunk:
                self._open.remove(descriptor)
        del self._received[self._log][:-LOG_BYTES]
        return bool(ready)

    def _fault(self, request: Request) -> str | None:
        if ended := os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            code = ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status
            if code == -signal.SIGKILL:
                # Somebody else's doing, so it is for the worker to try again.
                sys.exit(f"its interpreter {processes.describe_exit(code)}")
            return f"its process {processes.describe_exit(code)}"
        used = processes.resident_bytes(processes.descendants(os.getpid()))
        if used > request.memory_bytes:
            return f"it held {used:,} bytes, which is past measure.memory_bytes"
        return None
