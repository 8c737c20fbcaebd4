"""The runners of a lease. Each pass over its cases has new ones."""

import random
import uuid
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from benchyard.messages import DeviceSpec, Execute, Load, Report, Request, Round, Subject, Survey
from benchyard.models import Measure
from benchyard.workers.accounts import OWN
from benchyard.workers.runner_process import RunnerLost, RunnerProcess
from benchyard.workers.site import Site
from benchyard.workers.sources.build import Workspace

_RUNNER_STARTS = 3
_MOST_STARTED_AT_ONCE = 8
_BOOT_SECONDS = 0.04
"""Roughly. It is not timed, since the wait for the cores would be counted too."""

Waiting = Generator[None, None, list[Report]]


@dataclass(frozen=True)
class Seat:
    """Cases with equal seats share an interpreter."""

    side: str | None
    threads: int
    neighbours: str | None
    """A file's folder: two folders may each have a module of one name. None for a program."""
    workspace: Workspace = field(compare=False)
    root: str = ""
    """Stands for the workspace, which cannot be hashed."""

    @classmethod
    def of(
        cls, subject: Subject, workspace: Workspace, threads: int, side: str | None = None
    ) -> Seat:
        folder = None if subject.command else str(PurePosixPath(subject.file or "").parent)
        return cls(side, threads, folder, workspace, workspace.project.root)


@dataclass(frozen=True)
class Errand:
    seat: Seat
    task: Round | Load | Survey | Execute
    measure: Measure
    timeout_seconds: float


class RunnerPool:
    def __init__(self, device: DeviceSpec, site: Site) -> None:
        self._device, self._site = device, site
        self._runners: dict[tuple[int | None, Seat], RunnerProcess] = {}
        self._pass, self._first_seed = 0, random.randrange(2**31)
        self._starting_seconds = 0.0
        # Numba's `cache=True` misses a change in another file, so its cache lasts for one lease.
        self._numba_cache = site.runner_cache / "numba" / uuid.uuid4().hex

    @property
    def seconds_to_start_a_pass(self) -> float:
        started = max((number or 0 for number, _ in self._runners), default=0)
        return self._starting_seconds / max(started + 1, self._pass, 1)

    def next_pass(self) -> None:
        self._close([key for key in self._runners if key[0] == self._pass])
        self._pass += 1

    def close(self) -> None:
        self._close(list(self._runners))

    def measure(self, errand: Errand) -> Generator[None, None, Report]:
        """With the device to itself."""
        (report,) = yield from self._ask([(self._key(errand.seat), errand)], alone=True)
        return report

    def run_together(self, errands: Sequence[Errand]) -> Waiting:
        """For what is no measurement: side by side where each can have a core of its own."""
        seats = {errand.seat for errand in errands}
        cores = len(self._device.cores) if self._device.kind == "cpu" else 1
        fits = len(seats) == len(errands) and sum(seat.threads for seat in seats) <= cores
        reports = []
        for group in [errands] if fits else [[errand] for errand in errands]:
            reports += yield from self._ask([(self._key(x.seat), x) for x in group], alone=False)
        return reports

    def start(self, errands: Sequence[Errand]) -> Generator[None]:
        """Start these rounds' interpreters together, and those of later passes on idle cores."""
        loads = {
            x.seat: Errand(x.seat, Load(x.task.subject), x.measure, x.timeout_seconds)
            for x in errands
            if isinstance(x.task, Round) and self._key(x.seat) not in self._runners
        }
        if not loads:
            return
        # A second pass shows that there will be more. An import on a GPU may take its memory.
        is_spare_wanted = self._pass > 0 and self._device.kind == "cpu"
        at_once = min(len(self._device.cores), _MOST_STARTED_AT_ONCE) if is_spare_wanted else 1
        asks = {
            self._key(seat, ahead): load
            for ahead in range(max(at_once // len(loads), 1))
            for seat, load in loads.items()
        }
        fresh = [(key, load) for key, load in asks.items() if key not in self._runners]
        # A load that fails will fail again in the round, which is where it is reported.
        reports = yield from self._ask(fresh, alone=False)
        self._starting_seconds += _BOOT_SECONDS + max(report.seconds for report in reports)

    def _key(self, seat: Seat, ahead: int = 0) -> tuple[int | None, Seat]:
        """A program is a new process at each call, so its runner serves every pass."""
        return (None if seat.neighbours is None else self._pass + ahead), seat

    def _ask(self, asks: Sequence[tuple[tuple[int | None, Seat], Errand]], alone: bool) -> Waiting:
        """No benchmark code runs in a runner itself, so its death earns a retry."""
        requests = [
            Request(
                x.task, self._cores(x, position), x.timeout_seconds, x.measure.memory_bytes, alone
            )
            for position, (_, x) in enumerate(asks)
        ]
        reports: dict[int, Report] = {}
        for start in range(1, _RUNNER_STARTS + 1):
            unanswered = [position for position in range(len(asks)) if position not in reports]
            for position in unanswered:
                self._runner(asks[position][0]).send(requests[position])
            for position in unanswered:
                key = asks[position][0]
                try:
                    reports[position] = yield from self._runners[key].receive()
                except RunnerLost as loss:
                    self._close([key])
                    if start == _RUNNER_STARTS:
                        reports[position] = Report("failed", f"{loss} (at each of {start} starts)")
        return [reports[position] for position in range(len(asks))]

    def _cores(self, errand: Errand, position: int) -> list[int]:
        """The last cores, as the first one serves most interrupts."""
        cores, threads = self._device.cores, errand.seat.threads
        if isinstance(errand.task, Execute) or self._device.kind != "cpu":
            return cores
        end = len(cores) - position % max(len(cores) // threads, 1) * threads
        return cores[max(end - threads, 0) : end]

    def _runner(self, key: tuple[int | None, Seat]) -> RunnerProcess:
        if key not in self._runners:
            number, seat = key
            # One seed for both sides of a pair takes its luck out of their ratio.
            seed = {} if number is None else {"PYTHONHASHSEED": str(self._first_seed + number)}
            variables = seed | {"NUMBA_CACHE_DIR": str(self._numba_cache)}
            variables |= seat.workspace.variables
            variables |= self._site.device_variables(self._device, seat.threads)
            account = OWN if seat.workspace.is_privileged else self._site.account
            self._runners[key] = RunnerProcess(
                self._device,
                seat.threads,
                self._site.runner_cache,
                seat.workspace,
                variables,
                account,
            )
        return self._runners[key]

    def _close(self, keys: Sequence[tuple[int | None, Seat]]) -> None:
        runners = [self._runners.pop(key) for key in keys]
        for runner in runners:
            runner.dismiss()
        for runner in runners:
            runner.close()
