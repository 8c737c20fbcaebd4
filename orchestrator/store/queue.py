"""Leases: who may run which trials on which device, and until when."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from benchyard.orchestrator.fleet import Demand, FleetDevice
from benchyard.orchestrator.plan import JobPlan
from benchyard.orchestrator.store.database import NOW, Database
from benchyard.orchestrator.store.devices import AVAILABLE, clear_faults
from benchyard.orchestrator.store.enqueueing import enqueue
from benchyard.orchestrator.store.interning import upsert
from benchyard.orchestrator.store.leasing import Rows, next_batches, waiting_demands
from benchyard.orchestrator.store.progress import OUT_OF_BUDGET, UNDER_WAY, end_trials, lock_job
from benchyard.orchestrator.store.recording import record_outcomes
from benchyard.orchestrator.store.schema import devices, jobs, leases, recipes, trials
from benchyard.orchestrator.store.tracks import put_cases_behind
from benchyard.workers.batch import Outcome, Recipe, Trial

LEASE_TERM_SECONDS = 15.0
MOST_LOSSES = 4
"""A trial whose worker was lost this often fails."""


@dataclass(frozen=True)
class Lease:
    id: int
    """Also the attempt id of its trials: a write that carries an old one is dropped."""
    job_id: int
    device: FleetDevice
    trials: list[Trial]
    recipes: dict[int, Recipe]


@dataclass(frozen=True)
class Delivery:
    lease: Lease
    outcomes: Sequence[Outcome]
    release: bool
    """Requeues the lease's other trials."""


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def demands(self, only_job: int | None = None) -> list[Demand]:
        """Work that could start now, the most urgent first."""
        with self._database.read() as connection:
            return waiting_demands(connection, only_job)

    def lease(
        self, job_id: int, device: FleetDevice, holder: str, term: float = LEASE_TERM_SECONDS
    ) -> Lease | None:
        return next(iter(self.lease_each(job_id, [device], holder, term=term)), None)

    def lease_each(
        self,
        job_id: int,
        wanted: Sequence[FleetDevice],
        holder: str,
        size: int | None = None,
        term: float = LEASE_TERM_SECONDS,
    ) -> list[Lease]:
        """Devices of one class. Some get none, if they or the trials were taken meanwhile."""
        with self._database.write(brisk=True) as connection:
            lock_job(connection, job_id)
            query = sa.select(devices.c.id).where(devices.c.id.in_([x.id for x in wanted]))
            usable = set(connection.scalars(query.where(AVAILABLE)))
            if not (wanted := [device for device in wanted if device.id in usable]):
                return []
            granted = [
                each
                for batches in next_batches(connection, job_id, wanted, size)
                for each in _grant(connection, job_id, batches, holder, term)
            ]
            if not granted:
                return []
            connection.execute(
                jobs.update()
                .where(jobs.c.id == job_id, jobs.c.state == "queued")
                .values(state="running", started_at=NOW)
            )
            numbers = {row.recipe for _, _, rows in granted for row in rows}
            stored = connection.execute(
                recipes.select().where(recipes.c.job_id == job_id, recipes.c.number.in_(numbers))
            )
            by_number = {row.number: Recipe.model_validate(row.recipe) for row in stored}
        return [
            Lease(
                lease_id, job_id, device, [_trial(x, by_number[x.recipe]) for x in rows], by_number
            )
            for lease_id, device, rows in granted
        ]

    def wanted(self, holder: str) -> set[int]:
        """Its leases, but for those that expired, were cancelled, or have all their results."""
        # Not EXISTS, for which PostgreSQL may go through every leased trial.
        one = sa.select(trials.c.lease_id).where(trials.c.lease_id == leases.c.id).limit(1)
        query = sa.select(one.scalar_subquery()).where(leases.c.holder == holder)
        with self._database.read() as connection:
            return set(filter(None, connection.scalars(query)))

    def record(self, lease: Lease, outcomes: Sequence[Outcome], release: bool = False) -> None:
        self.record_each([Delivery(lease, outcomes, release)])

    def record_each(self, deliveries: Sequence[Delivery]) -> None:
        """Of one job. Stores the outcomes that are still their leases' to give."""
        job_id, by_id = deliveries[0].lease.job_id, {x.lease.id: x.lease for x in deliveries}
        with self._database.write(brisk=True) as connection:
            project = lock_job(connection, job_id).project
            live = set(connection.scalars(sa.select(leases.c.id).where(leases.c.id.in_(by_id))))
            deliveries = [x for x in deliveries if x.lease.id in live]
            if outcomes := [y for x in deliveries for y in x.outcomes]:
                record_outcomes(connection, project, [by_id[x] for x in live], outcomes)
            if released := [x for x in deliveries if x.release]:
                _release(connection, [x.lease.id for x in released])
                _restart_wait(connection, job_id)
                clear_faults(connection, [x.lease.device.id for x in released if x.outcomes])

    def withdraw(self, lease: Lease) -> None:
        """A lease on which work never began. Its job has been waiting all along."""
        with self._database.write(brisk=True) as connection:
            lock_job(connection, lease.job_id)
            _release(connection, [lease.id])

    def replace_survey(self, lease: Lease, plan: JobPlan) -> None:
        """Put a job's real trials in place of the one that listed them."""
        with self._database.write() as connection:
            lock_job(connection, lease.job_id)
            if connection.execute(trials.delete().where(trials.c.lease_id == lease.id)).rowcount:
                connection.execute(recipes.delete().where(recipes.c.job_id == lease.job_id))
                planned = {"state": "queued", "total": len(plan.trials)}
                connection.execute(jobs.update().where(jobs.c.id == lease.job_id).values(planned))
                enqueue(connection, lease.job_id, plan)

    def lose(self, lease_id: int, job_id: int, cause: str) -> None:
        """The worker is gone. Its trials are retried, but not for ever."""
        with self._database.write(brisk=True) as connection:
            _lose(connection, job_id, leases.c.id == lease_id, cause)

    def renew(self, lease_ids: Collection[int], term: float = LEASE_TERM_SECONDS) -> None:
        # One that is locked is being released, and waiting for it could be a deadlock.
        free = sa.select(leases.c.id).where(leases.c.id.in_(lease_ids))
        renewed = leases.c.id.in_(free.with_for_update(skip_locked=True, key_share=True))
        with self._database.write(brisk=True) as connection:
            connection.execute(leases.update().where(renewed).values(expires_at=NOW + term))

    def expire(self) -> None:
        """Take back leases that were not renewed."""
        lapsed = leases.c.expires_at <= NOW
        with self._database.read() as connection:
            lapsed_leases = connection.execute(leases.select().where(lapsed)).all()
        for lease in lapsed_leases:
            with self._database.write(brisk=True) as connection:
                cause = "the process that held its lease stopped"
                _lose(connection, lease.job_id, (leases.c.id == lease.id) & lapsed, cause)

    def restart_waits(self) -> None:
        """Time during which no service ran is not time spent waiting for a device."""
        with self._database.write(brisk=True) as connection:
            connection.execute(jobs.update().where(UNDER_WAY).values(waiting_since=NOW))

    def end_overspent(self, only_job: int | None = None) -> None:
        """Sweeps that are past their time budget."""
        query = sa.select(jobs.c.id).where(UNDER_WAY, jobs.c.deadline <= NOW)
        with self._database.read() as connection:
            overspent = connection.scalars(query).all()
        for job_id in (x for x in overspent if only_job in (None, x)):
            with self._database.write(brisk=True) as connection:
                lock_job(connection, job_id)
                end_trials(connection, job_id, sa.true(), "skipped", OUT_OF_BUDGET)

    def skip_overdue(self, only_job: int | None = None) -> None:
        overdue = (
            UNDER_WAY
            & (jobs.c.waiting_since + jobs.c.wait_seconds <= NOW)
            & ~sa.exists().where(leases.c.job_id == jobs.c.id)
            & (sa.true() if only_job is None else jobs.c.id == only_job)
        )
        with self._database.read() as connection:
            overdue_jobs = connection.scalars(sa.select(jobs.c.id).where(overdue)).all()
        for job_id in overdue_jobs:
            with self._database.write(brisk=True) as connection:
                lock_job(connection, job_id)
                query = sa.select(jobs.c.wait_seconds).where(jobs.c.id == job_id, overdue)
                if waited := connection.scalar(query):
                    reason = (
                        f"no device of its class came free in {waited:g} s; "
                        "see `benchyard devices`, or raise the job's wait_seconds"
                    )
                    end_trials(connection, job_id, sa.true(), "skipped", reason)


def _grant(
    connection: sa.Connection,
    job_id: int,
    batches: Sequence[tuple[FleetDevice, Rows]],
    holder: str,
    term: float,
) -> list[tuple[int, FleetDevice, Rows]]:
    insert = upsert(connection, leases).values(job_id=job_id, holder=holder, expires_at=NOW + term)
    inserted = connection.execute(
        insert.on_conflict_do_nothing().returning(leases.c.device_id, leases.c.id),
        [{"device_id": device.id} for device, _ in batches],
    )
    ids = {row.device_id: row.id for row in inserted}
    granted = [(ids[device.id], device, rows) for device, rows in batches if device.id in ids]
    mark = (
        trials.update()
        .where(trials.c.job_id == job_id, trials.c.class_id == batches[0][0].class_id)
        .where(trials.c.position.between(sa.bindparam("first"), sa.bindparam("last")))
    )
    if runs := [x | {"lease_id": id} for id, _, rows in granted for x in _runs(rows)]:
        connection.execute(mark, runs)
    return granted


def _runs(rows: Rows) -> Iterator[dict[str, int]]:
    """Of consecutive positions."""
    for _, numbered in groupby(enumerate(rows), lambda each: each[1].position - each[0]):
        positions = [row.position for _, row in numbered]
        yield {"first": positions[0], "last": positions[-1]}


def _trial(row: sa.Row[Any], recipe: Recipe) -> Trial:
    return Trial(row.position, recipe, row.params, row.implementation, row.threads, row.pair)


def _lose(
    connection: sa.Connection, job_id: int, which: sa.ColumnElement[bool], cause: str
) -> None:
    project = lock_job(connection, job_id).project
    if lease := connection.execute(leases.select().where(which).with_for_update()).first():
        held = trials.c.lease_id == lease.id
        connection.execute(trials.update().where(held).values(losses=trials.c.losses + 1))
        error = f"its worker was lost {MOST_LOSSES} times; the last time, {cause}"
        hopeless = held & (trials.c.losses >= MOST_LOSSES)
        failing = connection.scalars(sa.select(trials.c.case_id).where(hopeless)).all()
        put_cases_behind(connection, project, failing)
        end_trials(connection, job_id, hopeless, "failed", error, lease.device_id)
        _release(connection, [lease.id])
        _restart_wait(connection, job_id)


def _release(connection: sa.Connection, lease_ids: Sequence[int]) -> None:
    connection.execute(
        trials.update().where(trials.c.lease_id.in_(lease_ids)).values(lease_id=None)
    )
    connection.execute(leases.delete().where(leases.c.id.in_(lease_ids)))


def _restart_wait(connection: sa.Connection, job_id: int) -> None:
    connection.execute(jobs.update().where(jobs.c.id == job_id).values(waiting_since=NOW))
