"""What a runner can be asked to do."""

from __future__ import annotations

import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchyard.definition import Benchmark, Skipped
from benchyard.errors import Refused
from benchyard.messages import DeviceSpec, Execute, Project, Report, Round, Subject, Survey
from benchyard.workers.runner.comparing import WrongOutput
from benchyard.workers.runner.loading import Loader, named
from benchyard.workers.runner.round import run_round


@dataclass(frozen=True)
class Bench:
    """A runner's device and project."""

    device: DeviceSpec
    threads: int
    cache: Path
    loader: Loader

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Bench:
        loader = Loader(Project(**settings["project"]))
        return cls(
            DeviceSpec(**settings["device"]), settings["threads"], Path(settings["cache"]), loader
        )

    def load(self, subject: Subject) -> Benchmark | None:
        named(self.device.driver)
        if subject.command:
            named("benchyard.workers.runner.commands")
            return None
        if subject.entry:
            benchmark: Benchmark = named(subject.entry)
            return benchmark
        return self.loader.benchmark(subject)

    def perform(self, task: object) -> Report:
        try:
            return self._perform(task)
        except BaseException as error:
            return failure(error)

    def _perform(self, task: object) -> Report:
        if isinstance(task, Round) and (benchmark := self.load(task.subject)):
            report = run_round(benchmark, task, self.device, self.threads, self.cache)
            if task.subject.file and task.pace is None:
                # For what the function itself imported.
                self.loader.check_imports()
            return report
        if isinstance(task, Survey) and task.subject.file:
            return Report("ok", found=self.loader.survey(task.subject.file))
        if isinstance(task, Survey) and task.subject.entry:
            return Report("ok", found=named(task.subject.entry)())
        # Most runners never start a program, and these imports would slow their start.
        from benchyard.workers.runner import commands

        if isinstance(task, Execute):
            commands.execute(task)
            return Report("ok")
        commands.search_first(self.loader.python_path)
        if isinstance(task, Survey):
            return Report("ok", found=commands.list_cases(task, self.threads))
        assert isinstance(task, Round)
        return commands.run_command_round(task, self.device, self.threads, self.cache)


def failure(error: BaseException) -> Report:
    if isinstance(error, Skipped):
        return Report("skipped", str(error))
    if isinstance(error, WrongOutput):
        return Report("wrong", str(error), checked=True)
    if isinstance(error, Refused):
        return Report("failed", str(error))
    traceback.print_exception(error)
    summary = "".join(traceback.format_exception_only(error)).strip()[:4000]
    ours = str(Path(__file__).parent)
    frames = [
        x
        for x in traceback.extract_tb(error.__traceback__)
        if not x.filename.startswith((ours, "<"))
    ]
    return Report(
        "failed", summary + "".join(f"\n{x.rstrip()}" for x in traceback.format_list(frames[-3:]))
    )
