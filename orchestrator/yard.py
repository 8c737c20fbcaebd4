"""What users can do, whichever way they come in: REST or the command line without a service."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

from benchyard import limits
from benchyard.errors import NotFound
from benchyard.models import (
    BenchmarkInfo,
    Comparison,
    Device,
    Job,
    JobRequest,
    Page,
    Plan,
    PlannedTrial,
    Result,
    ResultDetail,
    Snapshot,
)
from benchyard.models.page import every_item
from benchyard.orchestrator import catalogue, revisions
from benchyard.orchestrator.access.keeper import Keeper
from benchyard.orchestrator.admission import Admission
from benchyard.orchestrator.bisection.bisector import Bisector
from benchyard.orchestrator.comparing import compare
from benchyard.orchestrator.history.analyst import Analyst
from benchyard.orchestrator.history.archivist import Archivist
from benchyard.orchestrator.history.watch import Watch
from benchyard.orchestrator.idempotency import within
from benchyard.orchestrator.intake import Intake
from benchyard.orchestrator.listings import needs_survey
from benchyard.orchestrator.notices.courier import Courier
from benchyard.orchestrator.paging import number, page
from benchyard.orchestrator.plan import Checkout, JobPlan
from benchyard.orchestrator.planning import Findings, plan_job, survey_plan
from benchyard.orchestrator.projects import Projects
from benchyard.orchestrator.reproducing import reproduce
from benchyard.orchestrator.schedules.scheduler import Scheduler
from benchyard.orchestrator.snapshots import store_snapshot, trim_snapshots
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.store.jobs import Sponsor
from benchyard.workers.devices.discovery import Inventory
from benchyard.workers.site import Site


class Yard:
    def __init__(self, store: Store, site: Site) -> None:
        self.store, self._site = store, site
        self.inventory: Callable[[], Inventory] = store.devices.served
        """The devices that jobs are planned for."""
        self.wake_dispatcher: Callable[[], None] = lambda: None
        self.wake_steward: Callable[[], None] = lambda: None
        self.admission = Admission(store.vitals)
        self.access = Keeper(store, runs_apart=site.account.is_separate)
        self.analyst = Analyst(store)
        self.history = Archivist(store, self.analyst)
        self.watch = Watch(store, self.analyst)
        self.intake = Intake(store, site)
        self.projects = Projects(store, site)
        self.schedules = Scheduler(self)
        self.bisections = Bisector(self, site)
        self.notices = Courier(store)

    def plan(self, request: JobRequest) -> Plan:
        self.access.admit(request)
        plan = plan_job(request, self.inventory(), self._resolve(request))
        items = [
            PlannedTrial(
                **x.case._asdict(),
                device_class=x.device_class.name,
                side=x.side,
                skipped=x.ending and x.ending.error,
            )
            for x in plan.trials
        ]
        undiscovered = [entry.label for entry in request.benchmarks if needs_survey(entry)]
        return Plan(total=len(items), items=items, undiscovered=undiscovered)

    def submit(
        self,
        request: JobRequest,
        idempotency_key: str | None = None,
        sponsor: Sponsor | None = None,
    ) -> Job:
        self.access.admit(request)
        idempotency_key = within(request.project, idempotency_key)
        if not sponsor:
            self.admission.check(idempotency_key)
        checkouts, inventory = self._resolve(request), self.inventory()
        self.projects.place(request, checkouts)
        # Also where a survey must come first, so that what can be refused is refused now.
        plan = plan_job(request, inventory, checkouts)
        first = survey_plan(request, inventory, checkouts) or plan
        job = self.store.jobs.create(request, checkouts, first, idempotency_key, sponsor)
        self.wake_dispatcher()
        return job

    def plan_surveyed(self, job_id: int, findings: Findings) -> JobPlan:
        request, checkouts = self.store.jobs.as_accepted(job_id)
        return plan_job(request, self.inventory(), checkouts, findings)

    def snapshot(self, archive: IO[bytes]) -> Snapshot:
        self.access.admit_to_run()
        digest = store_snapshot(self._site.snapshots, archive)
        needed = self.store.jobs.needed_snapshots()
        self.store.snapshots.keep(self._site.snapshots / digest, needed)
        trim_snapshots(self._site.snapshots, needed)
        return Snapshot(snapshot=digest)

    def snapshot_file(self, digest: str) -> Path | None:
        """Also of one that another service took in."""
        folder = self._site.snapshots
        if not (folder / digest).exists():
            with tempfile.TemporaryFile() as archive:
                archive.writelines(self.store.snapshots.parts(digest))
                if not archive.tell():
                    return None
                trim_snapshots(folder, {store_snapshot(folder, archive)})
        return folder / digest

    def _resolve(self, request: JobRequest) -> list[Checkout]:
        for version in (request.baseline, request.source.revision):
            if isinstance(version, Snapshot):
                self.snapshot_file(version.snapshot)
        return revisions.resolve(request, self._site)

    def job(self, job_id: int) -> Job:
        return self.store.jobs.get(job_id)

    def cancel(self, job_id: int) -> Job:
        return self.store.jobs.cancel(job_id)

    def delete_job(self, job_id: int) -> None:
        self.store.removal.delete_job(job_id)

    def jobs(
        self,
        limit: int,
        cursor: str | None = None,
        project: str | None = None,
        state: str | None = None,
    ) -> Page[Job]:
        return page(self.store.jobs.newest(limit + 1, number(cursor), project, state), limit)

    def results(
        self, job_id: int, limit: int, cursor: str | None = None, status: str | None = None
    ) -> Page[Result]:
        self.job(job_id)
        return self.store.results.of_job(job_id, limit, number(cursor), status)

    def results_since(self, job_id: int, result_id: int) -> list[Result]:
        return self.store.results.since(job_id, result_id, limit=1000)

    def result(self, result_id: int) -> ResultDetail:
        result, recipe = self.store.results.get(result_id)
        if recipe:
            result.reproduce = reproduce(result, self.store.jobs.as_accepted(result.job)[0], recipe)
        return result

    def comparison(self, job_id: int) -> Comparison:
        """Of the pairs that have ended so far."""
        if not self.job(job_id).is_comparison:
            raise NotFound(f"job {job_id} compares nothing: it has no `baseline` or `against`")
        ended = every_item(lambda cursor: self.results(job_id, limits.PAGE_ITEMS, cursor))
        return compare(self.store.results.pairs(job_id, ended))

    def devices(self, limit: int, cursor: str | None = None) -> Page[Device]:
        return page(self.store.devices.in_service(limit + 1, number(cursor) or 0), limit)

    def drain(self, device_id: int, drain: bool) -> Device:
        device = self.store.devices.set_drain(device_id, drain)
        self.wake_dispatcher()
        return device

    def forget_device(self, device_id: int) -> None:
        self.store.devices.forget(device_id)

    @staticmethod
    def benchmarks(limit: int, cursor: str | None = None) -> Page[BenchmarkInfo]:
        names = [name for name in catalogue.names() if name > (cursor or "")]
        items = [catalogue.listing(name).info for name in names[:limit]]
        return Page(items=items, next=names[limit - 1] if names[limit:] else None)
