"""The client's calls, answered from the data folder. Jobs run in this process, without Ray.

It goes to the yard directly, since building the API would add half to every command's start.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import IO, Any, NamedTuple

from benchyard import limits
from benchyard.data_folder import DataFolder
from benchyard.models import (
    Bisection,
    BisectionRequest,
    CompareQuery,
    Comparison,
    Device,
    Edit,
    ExportQuery,
    Job,
    JobRequest,
    Join,
    Plan,
    Schedule,
    ScheduleChange,
    ScheduleRequest,
)
from benchyard.models.history import Reasoned
from benchyard.models.page import Page, every_item
from benchyard.orchestrator import exporting
from benchyard.orchestrator.dispatcher import Dispatcher
from benchyard.orchestrator.fleet import FixedWorkers
from benchyard.orchestrator.node import Offer
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings
from benchyard.workers.device_worker import DeviceWorker
from benchyard.workers.site import Site


def _all_pages[Item](fetch: Callable[..., Page[Item]]) -> Callable[..., list[Item]]:
    return lambda *arguments: list(
        every_item(lambda cursor: fetch(*arguments, limits.PAGE_ITEMS, cursor))
    )


def _first_page[Item](fetch: Callable[..., Page[Item]]) -> Callable[..., list[Item]]:
    return lambda *arguments: fetch(*arguments).items


class _Dispatch(NamedTuple):
    job_id: int
    dispatcher: Dispatcher
    running: Future[None]


class Local:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        DataFolder(settings.data).prepare()
        self._store = Store(settings.database_url)
        self._site = Site.here(settings)
        self._yard = yard = Yard(self._store, self._site)
        self._dispatch: _Dispatch | None = None

        self.snapshot = yard.snapshot
        self.cancel = yard.cancel
        self.delete_job = yard.delete_job
        self.results = _all_pages(yard.results)
        self.result = yard.result
        self.comparison = yard.comparison
        self.benchmarks = _all_pages(yard.benchmarks)
        self.drain = yard.drain
        self.forget_device = yard.forget_device
        self.import_file = yard.intake.import_file

        self.series = _all_pages(yard.history.series)
        self.one_series = yard.history.one_series
        self.history = yard.history.points
        self.changes = _all_pages(yard.history.changes)
        self.rename = yard.history.rename
        self.edits = _all_pages(yard.history.edits)
        self.undo = yard.history.undo

        self.alerts = _all_pages(yard.watch.alerts)
        self.alert = yard.watch.alert
        self.triage = yard.watch.triage
        self.mute = yard.watch.mute
        self.mutes = _all_pages(yard.watch.mutes)
        self.unmute = yard.watch.unmute

        self.projects = _all_pages(yard.projects.all)
        self.project = yard.projects.get
        self.change_project = yard.projects.change
        self.delete_project = yard.projects.delete

        self.schedules = _all_pages(yard.schedules.all)
        self.delete_schedule = yard.schedules.delete
        self.firings = _first_page(yard.schedules.firings)
        self.preview = yard.schedules.preview
        self.cancel_bisection = yard.bisections.cancel

        self.add_target = yard.notices.add_target
        self.targets = _all_pages(yard.notices.targets)
        self.remove_target = yard.notices.remove_target
        self.test_target = yard.notices.test
        self.notices = _first_page(yard.notices.notices)

        self.add_token = yard.access.add_token
        self.tokens = _all_pages(yard.access.tokens)
        self.revoke_token = yard.access.revoke
        self.audit = _first_page(yard.access.audit)

    def close(self) -> None:
        self._stop_dispatching()
        self._store.close()

    def plan(self, request: JobRequest) -> Plan:
        self._join_fleet(request)
        return self._yard.plan(request)

    def submit(self, request: JobRequest) -> Job:
        self._join_fleet(request)
        return self._dispatched(self._yard.submit(request))

    def job(self, job_id: int) -> Job:
        if self._dispatch and self._dispatch.running.done():
            # It ends early only by raising, and then the job would never end.
            self._dispatch.running.result()
        return self._yard.job(job_id)

    def jobs(self, limit: int, project: str | None) -> list[Job]:
        size = min(limit, limits.PAGE_ITEMS)
        return list(islice(every_item(lambda at: self._yard.jobs(size, at, project)), limit))

    def report(self, job_id: int) -> str:
        from benchyard.api.dashboard.report import job_report

        return job_report(self._yard, job_id)

    def devices(self) -> list[Device]:
        node = self._store.devices.enrol(Offer.here(self._settings), serves=False)
        return list(self._store.devices.by_id([device.id for device in node.devices]).values())

    def export(self, file: IO[bytes], query: ExportQuery) -> None:
        file.writelines(exporting.export(self._store, query))

    def export_fully(self, file: IO[bytes], project: str | None) -> None:
        file.writelines(exporting.export_fully(self._store, project))

    def compare(self, **query: Any) -> Comparison:
        return self._yard.history.compare(CompareQuery.read(query))

    def join(self, series_id: int, into: int, reason: str) -> Edit:
        return self._yard.history.join(series_id, Join.read({"into": into, "reason": reason}))

    def exclude(self, result_id: int, reason: str) -> Edit:
        return self._yard.history.exclude(result_id, Reasoned.read({"reason": reason}).reason)

    def add_schedule(self, request: ScheduleRequest) -> Schedule:
        self._join_fleet(request.job)
        return self._yard.schedules.create(request)

    def change_schedule(self, schedule_id: int, change: ScheduleChange) -> Schedule:
        if change.job:
            self._join_fleet(change.job)
        return self._yard.schedules.change(schedule_id, change)

    def run_schedule(self, schedule_id: int) -> Job:
        self._join_fleet(None)
        return self._dispatched(self._yard.schedules.run_now(schedule_id))

    def bisect(self, request: BisectionRequest) -> Bisection:
        self._join_fleet(request.job)
        return self.bisection(self._yard.bisections.start(request).id)

    def bisection(self, bisection_id: int) -> Bisection:
        """With no service to do so, asking is what takes it further."""
        if not self._dispatch or self.job(self._dispatch.job_id).ended:
            self._yard.bisections.advance(bisection_id)
            for probe in self._yard.bisections.get(bisection_id).probes[-1:]:
                self._dispatched(self._yard.job(probe.job))
        return self._yard.bisections.get(bisection_id)

    def _join_fleet(self, request: JobRequest | None) -> None:
        """Looking for GPUs takes time, so only the kinds that the job names are looked for."""
        kinds = None
        if request:
            selectors = (
                x for entry in request.benchmarks for x in entry.devices or request.devices
            )
            kinds = {"cpu", *(selector.kind for selector in selectors)}
        offer = Offer.here(self._settings, kinds)
        self._node = node = self._store.devices.enrol(offer, serves=False)
        self._yard.inventory = lambda: node.inventory

    def _dispatched(self, job: Job) -> Job:
        self._stop_dispatching()
        if not job.ended:
            workers = [(x, DeviceWorker(x.spec, self._site)) for x in self._node.devices]
            dispatcher = Dispatcher(self._yard, FixedWorkers(workers), only_job=job.id)
            running = ThreadPoolExecutor(1).submit(dispatcher.run)
            self._dispatch = _Dispatch(job.id, dispatcher, running)
        return job

    def _stop_dispatching(self) -> None:
        if self._dispatch:
            self._dispatch.dispatcher.stop()
            self._dispatch.running.exception()
        self._dispatch = None
