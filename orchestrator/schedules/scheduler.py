"""What users can do with schedules, and their firing. The time is always an argument."""

import glob
import logging
from collections import deque
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from benchyard import limits
from benchyard.errors import BenchyardError, Conflict, Forbidden, InvalidInput, Unavailable
from benchyard.models import (
    Firing,
    Job,
    JobRequest,
    Page,
    Preview,
    PreviewQuery,
    Schedule,
    ScheduleChange,
    ScheduleRequest,
    Snapshot,
)
from benchyard.models.input import inside
from benchyard.orchestrator.access.grant import ADMIN, current, granted
from benchyard.orchestrator.masking import masked, unmasked
from benchyard.orchestrator.paging import number, page
from benchyard.orchestrator.schedules.cron import Cron
from benchyard.orchestrator.selection import select
from benchyard.orchestrator.store.schedules import StoredSchedule, Sweep

if TYPE_CHECKING:
    from benchyard.orchestrator.yard import Yard

_log = logging.getLogger(__name__)
_FIRINGS_SHOWN = 5
_MISSED_KEPT = 10_000


class Scheduler:
    def __init__(self, yard: Yard) -> None:
        self._yard, self._stored = yard, yard.store.schedules

    def all(self, project: str | None, limit: int, cursor: str | None = None) -> Page[Schedule]:
        stored = self._stored.all(project, limit + 1, number(cursor) or 0)
        return page([self._described(each) for each in stored], limit)

    def get(self, schedule_id: int) -> Schedule:
        return self._described(self._stored.get(schedule_id))

    def create(self, request: ScheduleRequest, now: datetime | None = None) -> Schedule:
        """The very same request again gives the first schedule."""
        values = self._values(request, now)
        try:
            return self.get(self._stored.save(values))
        except Conflict:
            same = {key: value for key, value in values.items() if key != "next_at"}
            for other in self._stored.all(request.job.project, limits.EVERYTHING, 0):
                if same.items() <= vars(other).items() and request.paused == (
                    other.next_at is None
                ):
                    return self._described(other)
            raise

    def change(
        self, schedule_id: int, change: ScheduleChange, now: datetime | None = None
    ) -> Schedule:
        old, stated = (
            self._stored.get(schedule_id),
            change.model_dump(mode="json", exclude_unset=True),
        )
        self._yard.access.admit_to_run(old.project)
        if stated.get("job"):
            given = {"project": old.project} | stated["job"]
            stated["job"] = unmasked(given, old.job, masked(old.job))
            if stated["job"] != given and "admin" not in current().scopes:
                raise Forbidden("only an admin may hand a schedule's secrets to another job")
        kept = {x: getattr(old, x) for x in ScheduleRequest.model_fields if x != "paused"}
        request = ScheduleRequest.read(kept | {"paused": old.next_at is None} | stated)
        if request.job.project != old.project:
            raise InvalidInput(("job.project", f"the schedule belongs to {old.project!r}"))
        # A job that no longer plans must not stand in the way of pausing it.
        values = self._values(request, now, checks_job="job" in stated)
        is_timed_alike = (values["cron"], values["timezone"]) == (old.cron, old.timezone)
        if is_timed_alike and old.next_at and not request.paused:
            del values["next_at"]
        return self.get(self._stored.save(values, schedule_id))

    def delete(self, schedule_id: int) -> None:
        self._stored.delete(self._stored.get(schedule_id).id)

    @staticmethod
    def preview(query: PreviewQuery) -> Preview:
        return Cron(query.cron, query.timezone).preview(query.after, query.count)

    def firings(self, schedule_id: int, limit: int, cursor: str | None = None) -> Page[Firing]:
        self._stored.get(schedule_id)
        return page(self._stored.firings(schedule_id, limit + 1, number(cursor)), limit)

    def run_now(self, schedule_id: int) -> Job:
        schedule = self._stored.get(schedule_id)
        # Before there is a firing to fail, as the caller will try again.
        self._yard.admission.check()
        self._yard.access.admit_to_run(schedule.project)
        sweep = self._stored.fire_now(schedule, datetime.now(UTC).timestamp())
        try:
            # Its job was admitted when it was saved.
            with granted(ADMIN):
                return self._start(sweep)
        except Conflict:
            # A service's own round of firings got there first.
            latest = self._stored.firings(schedule_id, 1, sweep.firing_id + 1)[0]
            if latest.job is None:
                raise
            return self._yard.job(latest.job)

    def fire(self, now: datetime) -> None:
        """Any number of services may do this at once."""
        for schedule in self._stored.due(now.timestamp()):
            assert schedule.next_at
            slots = deque([schedule.next_at], _MISSED_KEPT)
            coming = Cron(schedule.cron, schedule.timezone).after(
                datetime.fromtimestamp(slots[0], UTC)
            )
            while (slot := next(coming, None)) and slot <= now:
                slots.append(slot.timestamp())
            self._stored.fire(schedule, slots, slot.timestamp() if slot else None)
        for sweep in self._stored.starting():
            try:
                self._start(sweep)
            except Conflict:
                continue
            except BenchyardError as error:
                _log.warning("schedule %d did not start: %s", sweep.schedule.id, error)

    def _start(self, sweep: Sweep) -> Job:
        try:
            self._yard.admission.check()
            job = self._yard.submit(
                JobRequest.read({"name": sweep.schedule.name} | sweep.schedule.job), sponsor=sweep
            )
        except Conflict, Unavailable:
            raise
        except Exception as error:
            self._stored.fail(
                sweep, str(error) if isinstance(error, BenchyardError) else repr(error)
            )
            raise
        self._watch_its_branch(job)
        return job

    def _watch_its_branch(self, job: Job) -> None:
        store = self._yard.store
        branch, project = (
            store.jobs.as_accepted(job.id)[1][-1].history,
            store.projects.get(job.project),
        )
        if branch and not project.watches(branch):
            store.projects.change(job.project, {"watched": [*project.watched, glob.escape(branch)]})

    def _values(
        self, request: ScheduleRequest, now: datetime | None, checks_job: bool = True
    ) -> dict[str, Any]:
        cron, job = Cron(request.cron, request.timezone), request.job.model_copy(deep=True)
        if checks_job:
            self._check(job)
            self._fix_engines(job)
        first = next(cron.after(now or datetime.now(UTC)))
        return request.model_dump(exclude={"paused"}) | {
            "project": job.project,
            "timezone": str(cron.zone),
            "job": job.model_dump(mode="json", exclude_unset=True),
            "next_at": None if request.paused else first.timestamp(),
        }

    def _check(self, job: JobRequest) -> None:
        if any(isinstance(x, Snapshot) for x in (job.source.revision, job.baseline)):
            raise InvalidInput(("job.source", "a snapshot does not last; give `source.git`"))
        try:
            self._yard.plan(job)
        except InvalidInput as error:
            raise inside("job", error) from None

    def _fix_engines(self, job: JobRequest) -> None:
        """Or installing QEMU one day would cut every history of plain `dsp`."""
        inventory = self._yard.inventory()
        for selector in (*job.devices, *(x for y in job.benchmarks for x in y.devices or ())):
            if selector.kind == "dsp" and not selector.engine:
                selector.engine = select([selector], inventory)[0].device_class.engine

    def _described(self, x: StoredSchedule) -> Schedule:
        cron = Cron(x.cron, x.timezone)
        coming = []
        if x.next_at:
            first = datetime.fromtimestamp(x.next_at, UTC)
            coming = [first, *islice(cron.after(max(first, datetime.now(UTC))), _FIRINGS_SHOWN - 1)]
        return Schedule(
            **vars(x) | {"job": masked(x.job)},
            explanation=str(cron),
            paused=x.next_at is None,
            next_firings=coming,
            last_firing=next(iter(self._stored.firings(x.id, 1, None)), None),
        )
