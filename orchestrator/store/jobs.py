"""Accepting, reading and cancelling jobs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

import sqlalchemy as sa

from benchyard.errors import Conflict, NotFound
from benchyard.models import Counts, Job, JobRequest, Waiting
from benchyard.models.device import DeviceState
from benchyard.models.job import ENDED
from benchyard.orchestrator.plan import Checkout, JobPlan
from benchyard.orchestrator.store.database import NOW, Database, as_time
from benchyard.orchestrator.store.devices import states_by_class
from benchyard.orchestrator.store.enqueueing import enqueue
from benchyard.orchestrator.store.interning import upsert
from benchyard.orchestrator.store.progress import UNDER_WAY, end_trials, lock_job
from benchyard.orchestrator.store.schema import classes, demands, devices, jobs, leases
from benchyard.orchestrator.store.visibility import visible

JOBS = sa.select(*(column for column in jobs.c if column.name not in ("request", "checkouts")))
_BY_ID = JOBS.where(jobs.c.id == sa.bindparam("id"))
# The first of these states that a device of the class is in gives the reason.
_WAITING_REASONS: dict[DeviceState, str] = {
    "idle": "its device is free, and is next once the cores that it shares are",
    "busy": "its device is busy with another job",
    "draining": "its device is drained",
    "drained": "its device is drained",
    "quarantined": "its device is quarantined; see `benchyard devices`",
    "away": "its device is away",
}


class Sponsor(Protocol):
    """A firing or a bisection, which gets its job in the transaction that stores that job."""

    def columns(self) -> dict[str, Any]:
        """Of `jobs`."""

    def claim(self, connection: sa.Connection, job_id: int) -> None:
        """Raises `Conflict` if it has a job already."""


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self,
        request: JobRequest,
        checkouts: Sequence[Checkout],
        plan: JobPlan,
        idempotency_key: str | None,
        sponsor: Sponsor | None = None,
    ) -> Job:
        document = request.model_dump(mode="json", exclude_unset=True)
        # Someone is waiting for a gate, so it overtakes a sweep.
        default_priority = 10 if request.is_comparison else 0
        routine = f"job {request.name}" if request.name and plan.history is not None else None
        origin = {"routine": routine} | (sponsor.columns() if sponsor else {})
        with self._database.write() as connection:
            insert = upsert(connection, jobs).values(
                project=request.project,
                name=request.name,
                state="planning" if plan.recipes[0].surveys else "queued",
                priority=default_priority if request.priority is None else request.priority,
                request=document,
                checkouts=[each.model_dump(mode="json") for each in checkouts],
                is_comparison=request.is_comparison,
                **origin,
                audit_at=NOW if origin["routine"] else None,
                idempotency_key=idempotency_key,
                total=len(plan.trials),
                wait_seconds=request.wait_seconds,
                waiting_since=NOW,
                created_at=NOW,
            )
            job_id = connection.scalar(insert.on_conflict_do_nothing().returning(jobs.c.id))
            if job_id is None:
                job_id = _first_with_key(connection, idempotency_key, document)
            else:
                enqueue(connection, job_id, plan)
                if sponsor:
                    sponsor.claim(connection, job_id)
            return job_numbered(connection, job_id)

    def get(self, job_id: int) -> Job:
        with self._database.read() as connection:
            return job_numbered(connection, job_id)

    def as_accepted(self, job_id: int) -> tuple[JobRequest, list[Checkout]]:
        with self._database.read() as connection:
            row = connection.execute(jobs.select().where(jobs.c.id == job_id)).one()
        return JobRequest.model_validate(row.request), [Checkout(**x) for x in row.checkouts]

    def needed_snapshots(self) -> set[str]:
        with self._database.read() as connection:
            stored = connection.scalars(sa.select(jobs.c.checkouts).where(UNDER_WAY))
            return {each["build"]["snapshot"] for of_job in stored for each in of_job} - {None}

    def newest(
        self, limit: int, before: int | None, project: str | None, state: str | None
    ) -> list[Job]:
        """Newest first."""
        query = JOBS.where(*visible(jobs)).order_by(jobs.c.id.desc()).limit(limit)
        if before is not None:
            query = query.where(jobs.c.id < before)
        for column, wanted in ((jobs.c.project, project), (jobs.c.state, state)):
            if wanted is not None:
                query = query.where(column == wanted)
        with self._database.read() as connection:
            return described_jobs(connection, connection.execute(query).all())

    def cancel(self, job_id: int) -> Job:
        """Results so far stay. A job that has ended is left as it is."""
        with self._database.write() as connection:
            if lock_job(connection, job_id).state not in ENDED:
                connection.execute(
                    jobs.update().where(jobs.c.id == job_id).values(state="cancelled", ended_at=NOW)
                )
                end_trials(connection, job_id, sa.true(), "cancelled", None)
            return job_numbered(connection, job_id)


def _first_with_key(connection: sa.Connection, key: str | None, document: dict[str, Any]) -> int:
    first = connection.execute(jobs.select().where(jobs.c.idempotency_key == key)).one()
    if first.request != document:
        raise Conflict(f"this Idempotency-Key belongs to job {first.id}, which is a different one")
    return int(first.id)


def job_numbered(connection: sa.Connection, job_id: int) -> Job:
    query = _BY_ID.where(*limits) if (limits := visible(jobs)) else _BY_ID
    if found := described_jobs(connection, connection.execute(query, {"id": job_id}).all()):
        return found[0]
    raise NotFound(f"there is no job {job_id}")


def described_jobs(connection: sa.Connection, rows: Sequence[sa.Row[Any]]) -> list[Job]:
    waiting = _waiting(connection, [row.id for row in rows if row.state not in ENDED])
    return [
        Job(
            id=row.id,
            project=row.project,
            name=row.name,
            state=row.state,
            priority=row.priority,
            is_comparison=row.is_comparison,
            is_upload=row.is_upload,
            schedule=row.schedule_id,
            counts=Counts.model_validate(row, from_attributes=True),
            waiting=waiting[row.id],
            created_at=as_time(row.created_at),
            started_at=row.started_at and as_time(row.started_at),
            ended_at=row.ended_at and as_time(row.ended_at),
        )
        for row in rows
    ]


def _waiting(connection: sa.Connection, job_ids: Sequence[int]) -> dict[int, list[Waiting]]:
    waiting = defaultdict[int, list[Waiting]](list)
    if not job_ids:
        return waiting
    held = (
        sa.exists()
        .select_from(leases.join(devices))
        .where(leases.c.job_id == demands.c.job_id, devices.c.class_id == demands.c.class_id)
    )
    until = (jobs.c.waiting_since + jobs.c.wait_seconds).label("until")
    query = sa.select(demands, classes.c.name, until).select_from(demands.join(jobs).join(classes))
    states = states_by_class(connection)
    for row in connection.execute(query.where(demands.c.job_id.in_(job_ids), ~held)):
        present = states.get(row.class_id, {"away"})
        state, reason = next(each for each in _WAITING_REASONS.items() if each[0] in present)
        waiting[row.job_id].append(
            Waiting(device_class=row.name, state=state, reason=reason, until=as_time(row.until))
        )
    return waiting
