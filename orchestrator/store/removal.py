"""Deleting jobs and projects, and thinning old samples."""

import sqlalchemy as sa

from benchyard.errors import Conflict, NotFound
from benchyard.models.job import ENDED
from benchyard.orchestrator.store import schema
from benchyard.orchestrator.store.bulk import chunks
from benchyard.orchestrator.store.database import NOW, Database, take_turn
from benchyard.orchestrator.store.progress import UNDER_WAY, lock_job
from benchyard.orchestrator.store.samples import pack
from benchyard.orchestrator.store.schema import edits, jobs, measurements, projects, results, series
from benchyard.orchestrator.store.tracks import put_series_behind

_JOBS_THINNED_AT_ONCE = 20
_THINNING = (
    sa.select(projects.c.project).where(projects.c.keep_samples_days.is_not(None)).correlate(None)
)


class Removal:
    def __init__(self, database: Database) -> None:
        self._database = database

    def delete_job(self, job_id: int) -> None:
        """Alerts stay, with their notes. Series that are left with nothing go."""
        with self._database.read() as connection:
            project = connection.scalar(sa.select(jobs.c.project).where(jobs.c.id == job_id))
        with self._database.write() as connection:
            take_turn(connection, project or "")
            if lock_job(connection, job_id).state not in ENDED:
                raise Conflict(f"job {job_id} has not ended; cancel it first")
            user = sa.select(schema.bisections.c.id).join_from(schema.bisections, schema.probes)
            if bisection := connection.scalar(
                user.where(schema.probes.c.job_id == job_id, schema.bisections.c.state == "running")
            ):
                raise Conflict(f"bisection {bisection} needs job {job_id}; cancel that first")
            own = sa.select(results.c.case_id).where(results.c.job_id == job_id)
            case_ids = set(connection.scalars(own))
            put_series_behind(connection, (series.c.project == project) & series.c.case_id.in_(own))
            _delete(connection, jobs, jobs.c.id == job_id)
            unused = sa.select(series.c.id, series.c.case_id).where(
                series.c.project == project,
                ~sa.exists().where(measurements.c.series_id == series.c.id),
                ~sa.exists().where(series.c.id.in_((edits.c.series_id, edits.c.into_id))),
                ~sa.exists().where(series.alias().c.root_id == series.c.id),
                ~sa.exists().where(
                    schema.changes.c.series_id == series.c.id, schema.changes.c.alert_id > 0
                ),
            )
            empty = [row.id for row in connection.execute(unused) if row.case_id in case_ids]
            for some in chunks(empty):
                _delete(connection, series, series.c.id.in_(some))

    def delete_project(self, name: str) -> None:
        with self._database.write() as connection:
            take_turn(connection, name)
            running = sa.select(jobs.c.id).where(jobs.c.project == name, UNDER_WAY)
            if job_id := connection.scalar(running):
                raise Conflict(f"its job {job_id} has not ended; cancel it first")
            owned = [x for x in reversed(schema.metadata.sorted_tables) if "project" in x.c]
            if not sum(_delete(connection, x, x.c.project == name) for x in owned):
                raise NotFound(f"there is no project {name!r}")

    def thin(self) -> bool:
        """A few of the jobs that are past their project's `keep_samples_days`. True if any were."""
        due = (
            sa.select(jobs.c.id)
            .join(projects, projects.c.project == jobs.c.project)
            .where(
                ~jobs.c.thinned, jobs.c.ended_at <= NOW - projects.c.keep_samples_days * 86_400.0
            )
            # Mostly none, and then no job is looked at.
            .where(jobs.c.project.in_(_THINNING))
            .limit(_JOBS_THINNED_AT_ONCE)
        )
        with self._database.read() as connection:
            job_ids = connection.scalars(due).all()
        for job_id in job_ids:
            own = measurements.c.result_id.in_(
                sa.select(results.c.id).where(results.c.job_id == job_id)
            )
            with self._database.write() as connection:
                connection.execute(measurements.update().where(own).values(samples=pack([])))
                connection.execute(jobs.update().where(jobs.c.id == job_id).values(thinned=True))
        return bool(job_ids)


def _delete(connection: sa.Connection, table: sa.Table, which: sa.ColumnElement[bool]) -> int:
    """With every row that refers to them."""
    for other in reversed(schema.metadata.sorted_tables):
        for key in other.foreign_keys:
            if key.column.table is table:
                _delete(connection, other, key.parent.in_(sa.select(key.column).where(which)))
    return connection.execute(table.delete().where(which)).rowcount
