"""Runs builds in a runner, so that they hold the cores, have limits and die with the worker."""

import logging
import sys
import time
from collections.abc import Generator
from contextlib import ExitStack, closing
from pathlib import Path

from benchyard.errors import BuildFailed
from benchyard.messages import Execute, Project
from benchyard.models import Measure
from benchyard.workers.accounts import Privileged
from benchyard.workers.runner_pool import Errand, RunnerPool, Seat
from benchyard.workers.site import Site
from benchyard.workers.sources import workspaces
from benchyard.workers.sources.build import Build, Workspace
from benchyard.workers.sources.git import without_credentials

_LINES_SHOWN = 20
_UNLIMITED = Measure(memory_bytes=2**44)
_COMPILED = ("numba", "triton", "halide", "hexagon", "pocl", "bytecode")
_TRIM_SECONDS = 600

_log = logging.getLogger(__name__)


class Builder:
    def __init__(self, site: Site, pool: RunnerPool, held: ExitStack) -> None:
        self._site, self._pool, self._held = site, pool, held
        self._own = Workspace(Project("/"), sys.executable, site.variables)
        self._built: list[tuple[Build, Workspace | BuildFailed]] = []
        self._has_trimmed = False

    def workspace(self, build: Build | None) -> Generator[None, None, Workspace]:
        """Without a build: Benchyard's own environment. Raises `BuildFailed`."""
        yield from self._trim_compiled()
        if build is None:
            return self._own
        built = next((known for each, known in self._built if each == build), None)
        if built is None:
            try:
                built = yield from self._build(build)
            except BuildFailed as failure:
                built = failure
            except OSError as error:
                built = BuildFailed(f"the build failed: {error}")
            self._built.append((build, built))
        if isinstance(built, BuildFailed):
            raise built.with_traceback(None)
        return built

    def _build(self, build: Build) -> Generator[None, None, Workspace]:
        worked = False
        with closing(workspaces.prepare(build, self._site, self._held)) as steps:
            while True:
                try:
                    step = next(steps)
                except StopIteration as done:
                    workspace: Workspace = done.value
                    break
                yield
                if step:
                    worked = True
                    yield from self._execute(step, build.seconds)
        if worked:
            workspaces.builds(self._site, self._held).trim()
        return workspace

    def _trim_compiled(self) -> Generator[None]:
        """Now and then, and in a runner, so that no measurement is disturbed."""
        if self._has_trimmed:
            return
        self._has_trimmed, site, stamp = True, self._site, self._site.cache / "trimmed"
        try:
            is_new = not stamp.exists()
            if is_new or abs(time.time() - stamp.stat().st_mtime) > _TRIM_SECONDS:
                site.cache.mkdir(parents=True, exist_ok=True)
                stamp.touch()
                if not is_new:
                    script = str(Path(workspaces.__file__).with_name("trim_files.py"))
                    folders = [str(site.runner_cache / name) for name in _COMPILED]
                    words = [sys.executable, "-I", script, str(site.cache_bytes // 10), *folders]
                    yield from self._execute(Execute(words, "/", site.variables), _TRIM_SECONDS)
        except (OSError, BuildFailed) as error:
            _log.warning("compiled kernels and bytecode were not trimmed: %s", error)

    def _execute(self, step: Execute | Privileged, seconds: float) -> Generator[None]:
        seat = Seat(None, 1, None, self._own)
        if isinstance(step, Privileged):
            step = step.step
            if self._site.account.is_separate:
                own = Workspace(
                    Project("/"), variables=self._site.own_variables, is_privileged=True
                )
                seat = Seat("privileged", 1, None, own)
        errand = Errand(seat, step, _UNLIMITED, seconds)
        (report,) = yield from self._pool.run_together([errand])
        if report.status != "ok":
            log = without_credentials(report.log)
            ending = "\n".join(log.splitlines()[-_LINES_SHOWN:])
            cause = without_credentials(str(report.error))
            raise BuildFailed(f"the build failed: {cause}\n{ending}".strip(), log)
