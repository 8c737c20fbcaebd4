"""Trials in a real runner, without the worker around it, which needs Pydantic."""

import os
import pkgutil
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from benchyard.messages import DeviceSpec, Project, Report, Request, Round, Subject
from benchyard.workers.conditions import describe_conditions
from benchyard.workers.runner_process import RunnerProcess

ROOT = Path(__file__).resolve().parents[2]
_TIMEOUT_SECONDS, _MEMORY_BYTES = 120, 2**36


class TrialFailed(Exception):
    pass


@dataclass
class Result:
    values: dict[str, float]
    info: dict
    checked: bool
    amounts: dict[str, int]


class Trials:
    def __init__(self, device: DeviceSpec, cache: Path, rounds: int) -> None:
        self.device, self._rounds = device, rounds
        workspace = SimpleNamespace(project=Project(str(ROOT)), python=sys.executable)
        variables = os.environ | device.variables | {"POCL_CACHE_DIR": str(cache / "pocl")}
        self._runner = RunnerProcess(device, 1, cache, workspace, variables)

    def run(
        self,
        place: str,
        cold: bool = False,
        rounds: int = 0,
        implementation: str = "triton",
        module: str = "",
        **params: object,
    ) -> Result:
        """`place` is a built-in's name, or `file.py:name` from the checkout's root.

        `module` has the built-in, if it is not named after it.
        """
        file, _, name = place.rpartition(":")
        entry = None if file else f"benchyard.workers.kernels.{module or name}:{name}"
        if entry:
            declared = pkgutil.resolve_name(entry).signature.parameters.values()
            params = {x.name: x.default for x in declared if x.default is not x.empty} | params
        subject, reports = Subject(name, entry, file or None), list[Report]()
        for _ in range(rounds or self._rounds):
            task = Round(
                subject,
                params,
                implementation="default" if file else implementation,
                samples=None,
                seconds=0.05,
                fewest_calls=1,
                watch_seconds=(0.1, 0.4),
                warmup_seconds=None,
                cold_cache=cold,
                pace=reports[0].pace if reports else None,
            )
            reports.append(self._ask(task))
        medians = [
            {x: statistics.median(y.samples) for x, y in z.readings.items()} for z in reports
        ]
        return Result(
            {x: statistics.median(each[x] for each in medians if x in each) for x in medians[0]},
            describe_conditions([each for report in reports for each in report.conditions]),
            reports[0].checked,
            reports[0].amounts,
        )

    def _ask(self, task: Round) -> Report:
        self._runner.send(Request(task, self.device.cores, _TIMEOUT_SECONDS, _MEMORY_BYTES, True))
        waiting = self._runner.receive()
        try:
            while True:
                next(waiting)
        except StopIteration as done:
            report = done.value
        if report.status != "ok":
            # A crash has no traceback, and its last words are in the log.
            words = "" if "\n" in str(report.error) else report.log[-600:]
            raise TrialFailed(f"{report.status}: {report.error}\n{words}".strip())
        return report

    def close(self) -> None:
        self._runner.dismiss()
        self._runner.close()
