"""The process that imports benchmarks once, and forks a child for each task where that is safe."""

from __future__ import annotations

import contextlib
import faulthandler
import gc
import os
import pickle
import pkgutil
import sys
import traceback
import warnings
from collections.abc import Iterator
from typing import NoReturn

from benchyard.messages import Load, Report, Request, Round, Subject
from benchyard.workers.runner import processes
from benchyard.workers.runner.libraries import library_versions
from benchyard.workers.runner.process_pools import release_pool_resources
from benchyard.workers.runner.system_calls import memfd_create
from benchyard.workers.runner.tasks import Bench, failure

# What a child had to import of these, later ones inherit. None leaves a thread or a GPU context.
_SAFE_TO_PRELOAD = {"benchyard", "numpy", "halide", "llvmlite"}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_MAX_TRACEBACK_CHARACTERS = 4000


class Interpreter:
    def __init__(self, bench: Bench, reports: int) -> None:
        self._bench, self._reports = bench, reports
        self._loaded_at_start = set(sys.modules)
        self._loaded = set[str]()
        self._libraries: dict[str, str] = {}
        self._to_preload: list[str] = []
        self._cores: list[int] = []
        self._subject: Subject | None = None
        self._can_fork = True

    def serve(self, requests: int, log: int) -> NoReturn:
        sink = os.fdopen(self._reports, "wb")
        try:
            processes.die_with_parent()
            os.setpgid(0, 0)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(log, 1)
            os.dup2(log, 2)
            # What is printed just before a crash is what matters most.
            sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
            faulthandler.enable()
            with os.fdopen(requests, "rb") as source:
                while source.peek(1):
                    sink.write(self._answer(pickle.load(source)))
                    sink.flush()
        except BaseException:
            sink.write(_encode_internal_error())
            sink.flush()
        finally:
            os._exit(1)

    def _answer(self, request: Request) -> bytes:
        self._pin(request.cores)
        if isinstance(request.task, Load | Round):
            try:
                self._load(request.task.subject)
            except BaseException as error:
                report = failure(error)
                # Half an import is no state to go on from.
                report.spent = True
                return report.encode()
        if isinstance(request.task, Load):
            return Report("ok").encode()
        if self._can_fork:
            return self._in_a_child(request)
        return self._perform(request, spent=True)[1]

    def _pin(self, cores: list[int]) -> None:
        """Before any import: libraries size their thread pools from this."""
        if cores != self._cores:
            self._cores = cores
            for thread in processes.threads():
                with contextlib.suppress(ProcessLookupError):
                    os.sched_setaffinity(thread, cores)

    def _load(self, subject: Subject) -> None:
        """Done here and not in each child, which copies every page that it touches."""
        if subject == self._subject and not self._to_preload:
            return
        with _importing():
            self._bench.load(subject)
            for name in self._to_preload:
                with contextlib.suppress(ImportError, AttributeError):
                    pkgutil.resolve_name(name)
        self._subject, self._to_preload = subject, []
        if len(sys.modules) != len(self._loaded):
            self._libraries = library_versions(sys.modules.keys() - self._loaded_at_start)
            self._loaded = set(sys.modules)
            self._can_fork = not self._has_opened_cuda() and _is_alone()

    def _has_opened_cuda(self) -> bool:
        if self._bench.device.engine != "cuda":
            return False
        from benchyard.workers.devices import cuda_stream

        return cuda_stream.is_initialized()

    def _in_a_child(self, request: Request) -> bytes:
        # A collection in the child would copy every page that holds an object.
        gc.freeze()
        with os.fdopen(memfd_create("report"), "w+b", buffering=0) as file:
            child = os.fork()
            if child == 0:
                try:
                    processes.die_with_parent()
                    imported, report = self._perform(request, spent=False)
                    file.write(" ".join(imported).encode() + b"\n" + report)
                except BaseException:
                    file.write(b"\n" + _encode_internal_error())
                finally:
                    os._exit(1)
            ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            file.seek(0)
            modules, _, report = file.read().partition(b"\n")
        if not report.endswith(b"\n"):
            return Report("failed", f"its process {processes.describe_exit(ending)}").encode()
        if isinstance(request.task, Round):
            names = modules.decode().split()
            self._to_preload = [x for x in names if x.partition(".")[0] in _SAFE_TO_PRELOAD]
        return report

    def _perform(self, request: Request, spent: bool) -> tuple[list[str], bytes]:
        report = self._bench.perform(request.task)
        imported = []
        if len(sys.modules) != len(self._loaded):
            imported = [name for name in list(sys.modules) if name not in self._loaded]
        first_round = isinstance(request.task, Round) and request.task.pace is None
        if first_round:
            report.libraries = self._libraries | library_versions(imported) | report.libraries
        report.spent = spent
        release_pool_resources()
        sys.stdout.flush()
        sys.stderr.flush()
        return imported, report.encode()


def _encode_internal_error() -> bytes:
    """Report the exception being handled, which the runner's own code raised."""
    error = f"the runner failed\n{traceback.format_exc().strip()[-_MAX_TRACEBACK_CHARACTERS:]}"
    return Report("failed", error, spent=True).encode()


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    """With few collections. What the imports themselves ask of the collector stands."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if gc.get_threshold()[0] == _OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(*usual)


def _is_alone() -> bool:
    """No other thread (a GPU context has some) and no child process that the imports started."""
    if len(processes.threads()) > 1:
        # OpenBLAS ends its threads for a fork, and starts them again when they are needed.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            probe = os.fork() or os._exit(0)
        os.waitpid(probe, 0)
    return len(processes.threads()) == 1 and not processes.children(os.getpid())
