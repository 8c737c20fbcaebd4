"""Benchmarks that are programs, and the steps of a build. No shell stands in between."""

from __future__ import annotations

import importlib
import json
import os
import re
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from benchyard.definition import Benchmark, skip
from benchyard.errors import Refused
from benchyard.messages import DeviceSpec, Execute, Pace, Report, Round, Subject, Survey
from benchyard.workers.runner.processes import describe_exit
from benchyard.workers.runner.round import refuse_other_devices, run_round


@dataclass
class Command:
    words: list[str]
    variables: dict[str, str]
    folder: str | None = None

    @classmethod
    def of(cls, subject: Subject, params: Mapping[str, Any], threads: int) -> Command:
        """`{n}` is the parameter n. Other braces are left alone, and so is what was put in."""
        texts = {x: v if isinstance(v, str) else json.dumps(v) for x, v in params.items()}
        known = {"threads": str(threads)} | texts

        def filled(template: str) -> str:
            return re.sub(r"\{([^{}]*)\}", lambda match: known.get(match[1], match[0]), template)

        variables = dict(os.environ)
        variables |= {f"BENCHYARD_PARAM_{x.upper()}": text for x, text in texts.items()}
        variables |= {name: filled(value) for name, value in subject.env.items()}
        return cls([filled(word) for word in subject.command or ()], variables)

    def run(
        self, *flags: str, stdout: Any = subprocess.DEVNULL, fine: Collection[int] = (0,)
    ) -> None:
        try:
            status = subprocess.call(
                [*self.words, *flags], env=self.variables, cwd=self.folder, stdout=stdout
            )
        except OSError as error:
            raise Refused(f"cannot run {self.words[0]}: {error.strerror}") from None
        if status not in fine:
            raise Refused(f"{shlex.join(self.words)[:300]} {describe_exit(status)}")


def search_first(folders: list[str]) -> None:
    """A program that is Python must import the revision being measured."""
    if paths := [*folders, *filter(None, [os.environ.get("PYTHONPATH")])]:
        os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(paths))


def execute(step: Execute) -> None:
    Command(step.command, step.variables, step.folder).run(stdout=None)


def list_cases(survey: Survey, threads: int) -> list[dict[str, Any]]:
    command = Command.of(survey.subject, survey.params, threads)
    with tempfile.NamedTemporaryFile() as scratch:
        names = _harness(survey.subject).list_cases(
            command, survey.subject.filter, Path(scratch.name)
        )
    return [{"name": name} for name in names]


def run_command_round(request: Round, device: DeviceSpec, threads: int, cache: Path) -> Report:
    subject = request.subject
    refuse_other_devices(subject.name, subject.devices, device)
    command = Command.of(subject, request.params, threads)
    if subject.format is None:
        whole_process = Benchmark(lambda: command.run, devices=subject.devices)
        return run_round(whole_process, replace(request, params={}), device, threads, cache)
    if request.cold_cache:
        skip(f"{subject.format} has its own timing loop, so `cache: cold` cannot apply")
    with tempfile.NamedTemporaryFile() as scratch:
        imported = _harness(subject).run_case(command, request, Path(scratch.name))
    case = imported and next((x for x in imported.cases if x.name == subject.name), None)
    if not (imported and case):
        skip(f"{subject.format} gave no result for it: it skipped, or is not a case")
    if case.status != "ok":
        return Report(case.status, case.error)
    pace = Pace(1, statistics.median(case.readings["time"].samples), 0.0, steady=True)
    return Report("ok", readings=case.readings, pace=pace, libraries=imported.libraries)


def _harness(subject: Subject) -> ModuleType:
    module = str(subject.format).replace("-", "_")
    return importlib.import_module(f"benchyard.workers.runner.harnesses.{module}")
