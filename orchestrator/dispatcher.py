"""Leases devices to jobs, and carries each lease's outcomes from its worker to the store."""

import logging
import threading
import time
import uuid
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from benchyard.errors import InvalidInput, NotFound, Unavailable
from benchyard.orchestrator.assignment import Usage, assign, lease_size
from benchyard.orchestrator.fleet import ClusterLost, FleetDevice, Worker, WorkerLeft, Workers
from benchyard.orchestrator.recorder import Recorder
from benchyard.orchestrator.store.queue import Delivery, Lease
from benchyard.orchestrator.upkeep import Upkeep
from benchyard.orchestrator.yard import Yard
from benchyard.workers.batch import Outcome

_log = logging.getLogger(__name__)
_LOOK_SECONDS = 1.0
"""For what other processes put in the queue. Our own changes wake the loop at once."""
_CONFIRM_SECONDS = 0.25
_RENEW_SECONDS = 3.0
_LEASES_AT_ONCE = 100


@dataclass
class _Running:
    lease: Lease
    project: str
    thread: threading.Thread = field(init=False)
    is_wanted: bool = True


class Dispatcher:
    """With `only_job` it claims that job alone. Otherwise run it under the dispatcher's lease."""

    def __init__(
        self, yard: Yard, workers: Workers, only_job: int | None = None, holder: str | None = None
    ) -> None:
        self._yard, self._store, self._queue = yard, yard.store, yard.store.queue
        yard.wake_dispatcher = self.wake
        self._workers, self._only_job, self._holder = workers, only_job, holder or uuid.uuid4().hex
        self._upkeep, self._recorder, self._usage = Upkeep(yard), Recorder(self._queue), Usage()
        self._running: dict[int, _Running] = {}
        self._endings = deque[Callable[[], None]]()
        """Of leases that ended badly. They keep until the database answers."""
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._nodes = set[int]()
        self._renewed = self._confirmed = -_RENEW_SECONDS
        self._charged, self._was_out = time.monotonic(), True

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Trials under way go back into the queue."""
        self._stopping.set()
        self.wake()

    def run(self) -> None:
        try:
            while not self._stopping.is_set():
                self._woken.clear()
                try:
                    self._take_turn()
                except Unavailable as outage:
                    if not self._was_out:
                        _log.warning("the database is unavailable: %s", outage)
                    self._was_out = True
                except NotFound:
                    _log.debug("a job was deleted as its turn came")
                self._woken.wait(_CONFIRM_SECONDS if self._running else _LOOK_SECONDS)
        finally:
            self._stopping.set()
            for each in self._running.copy().values():
                each.thread.join()
            self._recorder.close()
            with suppress(Unavailable):
                self._end_leases()

    def _take_turn(self) -> None:
        if self._was_out and self._only_job is None:
            self._queue.restart_waits()
        self._was_out = False
        self._end_leases()
        present = self._workers.present()
        self._keep_leases({device.node_id for device, _ in present})
        self._queue.end_overspent(self._only_job)
        self._tidy(self._upkeep.between_leases)
        self._start_leases([x for x, _ in present], {x.id: worker for x, worker in present})
        self._tidy(self._upkeep.when_idle)
        self._queue.skip_overdue(self._only_job)

    def _tidy(self, step: Callable[[bool], bool]) -> None:
        if self._only_job is None and step(bool(self._running)):
            self.wake()

    def _end_leases(self) -> None:
        while self._endings:
            with suppress(NotFound):
                self._endings[0]()
            self._endings.popleft()
            self._yard.wake_steward()

    def _keep_leases(self, nodes: set[int]) -> None:
        running, now = self._running.copy().values(), time.monotonic()
        self._usage.pass_time(now - self._charged, Counter(x.project for x in running))
        self._charged = now
        if now > self._renewed + _RENEW_SECONDS or not nodes <= self._nodes:
            if running:
                self._queue.renew([x.lease.id for x in running])
            self._store.devices.note_present(nodes)
            self._renewed, self._nodes = now, nodes
            self._queue.expire()
        if running and now > self._confirmed + _CONFIRM_SECONDS:
            wanted, self._confirmed = self._queue.wanted(self._holder), now
            for each in running:
                each.is_wanted = each.lease.id in wanted

    def _start_leases(self, present: list[FleetDevice], workers: dict[int, Worker]) -> None:
        running = self._running.copy()
        if workers.keys() <= running.keys() or not (demands := self._queue.demands(self._only_job)):
            return
        # A worker may still be winding up a lease that the database has ended.
        devices = [
            replace(x, state="busy") if x.id in running and x.state == "idle" else x
            for x in self._store.devices.with_states(present)
        ]
        held = Counter((x.project, x.lease.device.class_id) for x in running.values())
        assigned = defaultdict[int, list[FleetDevice]](list)
        for demand, device in assign(demands, devices, held, self._usage.seconds):
            assigned[id(demand)].append(device)
        room = _LEASES_AT_ONCE
        for demand in demands:
            if room > 0 and (chosen := assigned[id(demand)][:room]):
                size = lease_size(demand, demands, devices)
                for lease in self._queue.lease_each(demand.job_id, chosen, self._holder, size):
                    self._start(_Running(lease, demand.project), workers[lease.device.id])
                    room -= 1
        if room < _LEASES_AT_ONCE:
            # Devices that this job had no trials for may go to the next.
            self.wake()

    def _start(self, running: _Running, worker: Worker) -> None:
        running.thread = threading.Thread(target=self._serve, args=(running, worker), name="lease")
        self._running[running.lease.device.id] = running
        running.thread.start()

    def _serve(self, running: _Running, worker: Worker) -> None:
        lease, began = running.lease, False
        try:
            try:
                worker.begin(lease.trials)
                began = True
                last = self._work(running, worker)
            finally:
                worker.end()
            self._deliver(lease, last, release=True).result()
        except Exception as error:
            self._note_failure(lease, error, began)
        finally:
            del self._running[lease.device.id]
            self._yard.wake_steward()
            self.wake()

    def _note_failure(self, lease: Lease, error: Exception, began: bool) -> None:
        if isinstance(error, NotFound | Unavailable | WorkerLeft) or self._stopping.is_set():
            self._endings.append(partial(self._queue.record, lease, [], release=True))
            return
        cause = str(error) or repr(error)
        _log.warning(
            "job %d: lost the worker of device %d: %s", lease.job_id, lease.device.id, cause
        )
        if not isinstance(error, ClusterLost):
            self._endings.append(partial(self._store.devices.note_fault, lease.device.id, cause))
        lose = partial(self._queue.lose, lease.id, lease.job_id, cause)
        self._endings.append(lose if began else partial(self._queue.withdraw, lease))

    def _work(self, running: _Running, worker: Worker) -> list[Outcome]:
        """Gives the last outcomes. They go with the release, so a finished job holds no device."""
        unanswered, stored = len(running.lease.trials), None
        last = list[Outcome]()
        while running.is_wanted and not self._stopping.is_set():
            progress = worker.advance()
            unanswered -= len(progress.outcomes)
            if progress.done or not unanswered:
                last = progress.outcomes
                break
            if progress.outcomes:
                # A worker may run one delivery ahead of the database.
                if stored:
                    stored.result()
                stored = self._deliver(running.lease, progress.outcomes, release=False)
        if stored:
            stored.result()
        return last

    def _deliver(self, lease: Lease, outcomes: list[Outcome], release: bool) -> Future[None]:
        if outcomes and (findings := outcomes[0].findings) is not None:
            try:
                self._queue.replace_survey(lease, self._yard.plan_surveyed(lease.job_id, findings))
                outcomes = []
            except InvalidInput as refusal:
                outcomes = [Outcome(outcomes[0].position, "failed", str(refusal))]
        return self._recorder.deliver(Delivery(lease, outcomes, release))
