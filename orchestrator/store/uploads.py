"""Jobs that are born finished."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from benchyard.errors import Conflict
from benchyard.models import Job, Revision
from benchyard.orchestrator.arrivals import Parcel
from benchyard.orchestrator.store import schema
from benchyard.orchestrator.store.bulk import among, chunks, insert_rows
from benchyard.orchestrator.store.database import NOW, Database, take_turn
from benchyard.orchestrator.store.interning import intern_together, revision_row
from benchyard.orchestrator.store.jobs import JOBS, described_jobs, job_numbered
from benchyard.orchestrator.store.schema import jobs, uploads
from benchyard.orchestrator.store.tokens import record_creation
from benchyard.orchestrator.store.writing import Place, write_results

_NEW_JOB = (
    jobs.insert()
    .values(state="finished", priority=0, checkouts=[], is_comparison=False, is_upload=True)
    .values(
        dict.fromkeys(("waiting_since", "created_at", "started_at", "ended_at", "audit_at"), NOW)
    )
    .returning(*JOBS.selected_columns)
)


class Uploads:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        project: str,
        name: str | None,
        parcels: Sequence[Parcel],
        idempotency_key: str | None,
    ) -> tuple[Job, int]:
        """The job, and how many of the results had been stored before."""
        with self._database.write() as connection:
            take_turn(connection, project)
            query = _stored(connection.dialect.name)
            stored = {
                row.digest: row.job_id
                for some in chunks(x.digest for x in parcels)
                for row in connection.execute(query, {"project": project, "digests": some})
            }
            new = list({x.digest: x for x in parcels if x.digest not in stored}.values())
            repeated = sum(len(x.arrivals) for x in parcels) - sum(len(x.arrivals) for x in new)
            if not new:
                return job_numbered(connection, max(stored.values())), repeated
            if idempotency_key and (first := _job_with_key(connection, idempotency_key)):
                raise Conflict(
                    f"this Idempotency-Key belongs to job {first}, which is a different one"
                )
            job = _store(connection, project, name, new, idempotency_key)
            record_creation(connection, job.id)
            return job, repeated


@functools.cache
def _stored(dialect: str) -> sa.Select[bytes, int]:
    return sa.select(uploads.c.digest, uploads.c.job_id).where(
        uploads.c.project == sa.bindparam("project"), among(dialect, uploads.c.digest, "digests")
    )


def _job_with_key(connection: sa.Connection, key: str) -> int | None:
    query: sa.Select[int] = sa.select(jobs.c.id).where(jobs.c.idempotency_key == key)
    return connection.scalar(query)


def _store(
    connection: sa.Connection,
    project: str,
    name: str | None,
    parcels: Sequence[Parcel],
    idempotency_key: str | None,
) -> Job:
    arrivals = [(parcel, arrival) for parcel in parcels for arrival in parcel.arrivals]
    values: dict[str, Any] = {
        "project": project,
        "name": name,
        "routine": f"upload {name or ''}",
        "idempotency_key": idempotency_key,
        "total": len(arrivals),
        "wait_seconds": 0,
    }
    values.update(Counter(x.outcome.status for _, x in arrivals).items())
    job = connection.execute(_NEW_JOB, values).one()
    insert_rows(
        connection, uploads, uploads.c.keys(), [(project, x.digest, job.id) for x in parcels]
    )
    classes = list({x.device_class for _, x in arrivals})
    revisions = list({x.revision for _, x in arrivals if x.revision})
    of_classes, of_revisions, case_ids, facts = intern_together(
        connection,
        {
            schema.classes: [vars(x) for x in classes],
            schema.revisions: [revision_row(x) for x in revisions],
            schema.cases: [x.case._asdict() for _, x in arrivals],
            schema.environments: [{"facts": x.environment} for x in parcels],
        },
    )
    class_ids = dict(zip(classes, of_classes, strict=True))
    revision_ids: dict[Revision | None, int] = dict(zip(revisions, of_revisions, strict=True))
    now = job.created_at
    environment_ids = dict(zip((x.digest for x in parcels), facts, strict=True))
    new = [
        (
            Place(
                *(case_id, class_ids[x.device_class], revision_ids.get(x.revision), x.history),
                *(x.measured_at or now, environment_ids[parcel.digest]),
            ),
            x.outcome if x.outcome.position == position else replace(x.outcome, position=position),
            "warm",
        )
        for position, ((parcel, x), case_id) in enumerate(zip(arrivals, case_ids, strict=True))
    ]
    write_results(connection, project, job.id, new)
    return described_jobs(connection, [job])[0]
