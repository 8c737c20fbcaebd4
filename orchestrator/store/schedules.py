"""Schedules and their firings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import sqlalchemy as sa

from benchyard.errors import Conflict, NotFound
from benchyard.messages import STATUSES
from benchyard.models import Counts, Firing
from benchyard.models.job import ENDED
from benchyard.models.schedule import FiringState
from benchyard.orchestrator.store.database import NOW, Database, as_time, take_turn
from benchyard.orchestrator.store.interning import upsert
from benchyard.orchestrator.store.progress import UNDER_WAY, storable
from benchyard.orchestrator.store.schema import firings, jobs, results, schedules
from benchyard.orchestrator.store.visibility import visible


@dataclass(frozen=True)
class StoredSchedule:
    id: int
    project: str
    name: str
    cron: str
    timezone: str
    job: dict[str, Any]
    budget_seconds: float | None
    follow_up_seconds: float
    next_at: float | None


@dataclass(frozen=True)
class Sweep:
    """A firing that has yet to get its job."""

    firing_id: int
    schedule: StoredSchedule

    def columns(self) -> dict[str, Any]:
        budget, own = self.schedule.budget_seconds, self.schedule.id
        return {
            "schedule_id": own,
            "routine": f"schedule {own}",
            "deadline": budget and NOW + budget,
        }

    def claim(self, connection: sa.Connection, job_id: int) -> None:
        if not _leave_starting(connection, self.firing_id, state="started", job_id=job_id):
            raise Conflict("another service has started this sweep")


_SCHEDULES = sa.select(*(schedules.c[x.name] for x in fields(StoredSchedule)))
FIRINGS = sa.select(
    firings, jobs.c.state.label("job_state"), *jobs.c[("total", *STATUSES)]
).select_from(firings.outerjoin(jobs, jobs.c.id == firings.c.job_id))


class Schedules:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, project: str | None, limit: int, after: int) -> list[StoredSchedule]:
        query = _SCHEDULES.where(schedules.c.id > after).order_by(schedules.c.id).limit(limit)
        return self._select(query.where(schedules.c.project == project) if project else query)

    def get(self, schedule_id: int) -> StoredSchedule:
        if found := self._select(_SCHEDULES.where(schedules.c.id == schedule_id)):
            return found[0]
        raise NotFound(f"there is no schedule {schedule_id}")

    def due(self, now: float) -> list[StoredSchedule]:
        return self._select(_SCHEDULES.where(schedules.c.next_at <= now))

    def save(self, values: Mapping[str, Any], schedule_id: int | None = None) -> int:
        with self._database.write() as connection:
            take_turn(connection, values["project"])
            namesake = connection.scalar(
                sa.select(schedules.c.id).where(
                    schedules.c.project == values["project"], schedules.c.name == values["name"]
                )
            )
            if namesake not in (None, schedule_id):
                raise Conflict(f"schedule {namesake} of this project has that name already")
            if schedule_id:
                connection.execute(schedules.update().where(schedules.c.id == schedule_id), values)
                return schedule_id
            return int(
                connection.execute(
                    schedules.insert().returning(schedules.c.id), values
                ).scalar_one()
            )

    def delete(self, schedule_id: int) -> None:
        """Its jobs stay."""
        with self._database.write() as connection:
            connection.execute(firings.delete().where(firings.c.schedule_id == schedule_id))
            if not connection.execute(
                schedules.delete().where(schedules.c.id == schedule_id)
            ).rowcount:
                raise NotFound(f"there is no schedule {schedule_id}")

    def fire(self, schedule: StoredSchedule, slots: Sequence[float], next_at: float | None) -> None:
        """The last slot is to run, and the others were missed. Only the first caller gets to."""
        with self._database.write() as connection:
            unchanged = (schedules.c.id == schedule.id) & (schedules.c.next_at == schedule.next_at)
            if not connection.execute(
                schedules.update().where(unchanged).values(next_at=next_at)
            ).rowcount:
                return
            missed = {"state": "missed", "reason": "no service was running"}
            connection.execute(firings.update().where(_starting(schedule.id)).values(missed))
            last: dict[str, Any] = {"state": "starting", "reason": None}
            if running := _running_job(connection, schedule.id):
                last = {
                    "state": "skipped",
                    "reason": f"the sweep before, job {running}, had not ended",
                }
            rows = [
                {"schedule_id": schedule.id, "slot": slot} | (last if slot == slots[-1] else missed)
                for slot in slots
            ]
            connection.execute(upsert(connection, firings).on_conflict_do_nothing(), rows)

    def fire_now(self, schedule: StoredSchedule, now: float) -> Sweep:
        with self._database.write() as connection:
            connection.execute(
                schedules.select().where(schedules.c.id == schedule.id).with_for_update()
            )
            if running := _running_job(connection, schedule.id):
                raise Conflict(f"its last sweep, job {running}, has not ended")
            starting = connection.scalar(sa.select(firings.c.id).where(_starting(schedule.id)))
            insert = firings.insert().values(schedule_id=schedule.id, slot=now, state="starting")
            return Sweep(
                starting or connection.execute(insert.returning(firings.c.id)).scalar_one(),
                schedule,
            )

    def starting(self) -> list[Sweep]:
        query = _SCHEDULES.add_columns(firings.c.id).join_from(schedules, firings)
        with self._database.read() as connection:
            rows = connection.execute(
                query.where(~firings.c.digested, firings.c.state == "starting")
            )
            return [Sweep(row[-1], StoredSchedule(*row[:-1])) for row in rows]

    def fail(self, sweep: Sweep, reason: str) -> None:
        with self._database.write() as connection:
            _leave_starting(connection, sweep.firing_id, state="failed", reason=storable(reason))

    def firings(self, schedule_id: int, limit: int, before: int | None) -> list[Firing]:
        """Newest first."""
        query = FIRINGS.where(firings.c.schedule_id == schedule_id).order_by(firings.c.id.desc())
        with self._database.read() as connection:
            query = query.where(firings.c.id < before) if before else query
            return [
                as_firing(connection, row) for row in connection.execute(query.limit(limit)).all()
            ]

    def _select(self, query: sa.Select[*tuple[Any, ...]]) -> list[StoredSchedule]:
        with self._database.read() as connection:
            return [
                StoredSchedule(*row) for row in connection.execute(query.where(*visible(schedules)))
            ]


def as_firing(connection: sa.Connection, row: Any) -> Firing:
    """From a row of `FIRINGS`."""
    state: FiringState = row.state
    reason, counts = row.reason, None
    if row.job_state:
        counts = Counts.model_validate(row, from_attributes=True)
        state = "ran" if counts.ok == counts.total else "partial" if counts.ok else "failed"
        state = state if row.job_state in ENDED else "running"
        if state in ("partial", "failed"):
            first = sa.select(sa.func.coalesce(results.c.error, results.c.status)).where(
                results.c.job_id == row.job_id, results.c.status != "ok"
            )
            reason = connection.scalar(first.order_by(results.c.position).limit(1))
    elif row.state == "started":
        state, reason = "ran", "its job has been deleted"
    return Firing(
        id=row.id,
        schedule=row.schedule_id,
        slot=as_time(row.slot),
        state=state,
        reason=reason,
        job=row.job_id if row.job_state else None,
        counts=counts,
    )


def _starting(schedule_id: int) -> sa.ColumnElement[bool]:
    return (firings.c.schedule_id == schedule_id) & (firings.c.state == "starting")


def _leave_starting(connection: sa.Connection, firing_id: int, **values: Any) -> bool:
    own = (firings.c.id == firing_id) & (firings.c.state == "starting")
    return bool(connection.execute(firings.update().where(own).values(values)).rowcount)


def _running_job(connection: sa.Connection, schedule_id: int) -> int | None:
    query = sa.select(jobs.c.id).where(jobs.c.schedule_id == schedule_id, UNDER_WAY)
    running: int | None = connection.scalar(query)
    return running
