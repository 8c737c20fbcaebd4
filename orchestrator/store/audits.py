"""What the search for missing cases reads and stores."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from benchyard.orchestrator.history.absences import (
    HABIT,
    JOBS_LOOKED_AT,
    Absence,
    Sighting,
    Subject,
    Visit,
)
from benchyard.orchestrator.history.findings import Found
from benchyard.orchestrator.history.points import StoredPoint, in_order
from benchyard.orchestrator.history.replacements import SubjectDetails, encode_params
from benchyard.orchestrator.store.analyses import IS_QUIET
from benchyard.orchestrator.store.bulk import also_in, chunks
from benchyard.orchestrator.store.database import NOW, Database, take_turn
from benchyard.orchestrator.store.points import (
    PLACE,
    leading_series,
    read_tracks,
    with_commits,
)
from benchyard.orchestrator.store.progress import OUT_OF_BUDGET, UNDER_WAY
from benchyard.orchestrator.store.projects import project_named
from benchyard.orchestrator.store.schema import (
    cases,
    changes,
    classes,
    jobs,
    measurements,
    results,
    series,
)
from benchyard.orchestrator.store.settling import save_changes
from benchyard.orchestrator.store.tracks import ROOT

_ABSENCES_AT_ONCE = 500
# hyperfine's files tell a command's peak only if it is the highest so far, and JMH's lack
# the figures of a collector that did not run.
_COMES_AND_GOES = (series.c.metric == "peak_memory") | series.c.metric.startswith("gc.")
_ARRIVED = (
    sa.select(*results.c["case_id", "class_id", "id"], results.c.status == "ok")
    .where(results.c.job_id == sa.bindparam("job"), results.c.history == sa.bindparam("history"))
    .where((results.c.status != "skipped") | (results.c.error == OUT_OF_BUDGET))
    .order_by(results.c.id)
)
_DUE = sa.select(jobs.c.id).where(jobs.c.audit_at <= NOW, ~UNDER_WAY).correlate(None)


@dataclass(frozen=True)
class Routine:
    project: str
    name: str
    now: float
    last_due: int
    """The latest of its jobs that ask for this audit."""


class Audits:
    def __init__(self, database: Database) -> None:
        self._database = database

    def due(self, project: str | None) -> list[Routine]:
        query = (
            sa.select(jobs.c.project, jobs.c.routine, NOW, sa.func.max(jobs.c.id))
            .where(jobs.c.id.in_(_DUE), also_in(jobs, project))
            .group_by(jobs.c.project, jobs.c.routine)
        )
        with self._database.read() as connection:
            return [Routine(*row) for row in connection.execute(query)]

    def visits(self, routine: Routine) -> dict[str, list[Visit]]:
        """For each branch that raises alerts."""
        latest = (
            sa.select(jobs.c.id, jobs.c.created_at)
            .where(_of(routine), jobs.c.state == "finished")
            .order_by(jobs.c.id.desc())
            .limit(JOBS_LOOKED_AT)
        )
        visits = defaultdict[str, list[Visit]](list)
        with self._database.read() as connection:
            project = project_named(connection, routine.project)
            created = {row[0]: row[1] for row in connection.execute(latest)}
            places = defaultdict[tuple[str, int], list[StoredPoint]](list)
            # The last result of each revision stands for it.
            last = (
                sa.select(sa.func.max(results.c.id))
                .where(results.c.job_id.in_(created), results.c.history.is_not(None))
                .group_by(*results.c["job_id", "history", "revision_id"])
            )
            query = sa.select(*PLACE, sa.literal(0.0), results.c.history)
            query = query.select_from(with_commits(results, routine.project))
            for row in connection.execute(query.where(results.c.id.in_(last))).all():
                places[row[-1], row[1]].append(StoredPoint._make(row[:-1]))
            # The same cases come in job after job, and need not be held once for each.
            subjects: dict[Subject, Subject] = {}
            for (branch, job_id), points in places.items():
                if project.watches(branch):
                    rows = connection.execute(_ARRIVED, {"job": job_id, "history": branch}).all()
                    brought = {subjects.setdefault(y := x[:2], y): x[2] for x in rows}
                    unmeasured = {x[:2] for x in rows if not x[3]}
                    visit = Visit(in_order(points)[-1], created[job_id], brought, unmeasured)
                    visits[branch].append(visit)
        return visits

    def read_details(self, subjects: Collection[Subject]) -> dict[Subject, SubjectDetails]:
        with self._database.read() as connection:
            case_rows, class_rows = (
                {
                    row.id: row
                    for ids in chunks({subject[index] for subject in subjects})
                    for row in connection.execute(table.select().where(table.c.id.in_(ids)))
                }
                for index, table in enumerate((cases, classes))
            )
        details = {}
        for subject in subjects:
            case, device_class = case_rows[subject[0]], class_rows[subject[1]]
            details[subject] = SubjectDetails(
                *(case.benchmark, encode_params(case.params), case.implementation, case.threads),
                *(device_class.id, device_class.kind, device_class.engine),
            )
        return details

    def sightings(self, visits: Sequence[Visit], branch: str) -> list[Sighting]:
        job_ids = [x.latest.job for x in visits]
        first = min(min(x.results.values(), default=x.latest.result) for x in visits)
        query = (
            sa.select(ROOT, *series.c["case_id", "class_id"])
            .add_columns(sa.func.max(results.c.job_id), sa.func.max(results.c.id))
            .select_from(
                results.join(measurements)
                .join(series)
                .join(classes, classes.c.id == series.c.class_id)
            )
            .where(results.c.job_id.in_(job_ids), results.c.history == branch)
            # Or PostgreSQL would go through all measurements.
            .where(measurements.c.result_id >= first)
            .where(~IS_QUIET, ~_COMES_AND_GOES)
            .group_by(series.c.id)
            .having(sa.func.count(results.c.job_id.distinct()) >= HABIT)
        )
        with self._database.read() as connection:
            return [Sighting(x[0], x[1:3], x[3], x[4]) for x in connection.execute(query).all()]

    def save(self, project: str, branch: str, absences: Sequence[Absence]) -> None:
        for some in chunks(absences, _ABSENCES_AT_ONCE):
            with self._database.write() as connection:
                take_turn(connection, project)
                _save(connection, project, branch, some)

    def finish(self, routine: Routine, again_at: float | None) -> None:
        audited = jobs.update().where(
            _of(routine), jobs.c.id <= routine.last_due, jobs.c.audit_at.is_not(None), ~UNDER_WAY
        )
        with self._database.write() as connection:
            again = sa.case((jobs.c.id == routine.last_due, sa.cast(again_at, sa.Double)))
            connection.execute(audited.values(audit_at=again))


def _of(routine: Routine) -> sa.ColumnElement[bool]:
    return (jobs.c.project == routine.project) & (jobs.c.routine == routine.name)


def _save(
    connection: sa.Connection, project: str, branch: str, absences: Sequence[Absence]
) -> None:
    leads = leading_series(connection, project, {x.subject[0] for x in absences})
    by_series = {x.series or leads[x.subject]: x for x in absences if x.subject in leads}
    points = read_tracks(connection, project, by_series, branch).points
    stored = changes.select().where(
        changes.c.series_id.in_(by_series), changes.c.branch == branch, changes.c.rule == "missing"
    )
    known = {(x.series_id, x.result_id): Found(**x._asdict()) for x in connection.execute(stored)}
    before, after = [], []
    for series_id, x in by_series.items():
        # It may have come in another routine, or under another name.
        if points[series_id].has_any_after(x.last_result):
            continue
        change = Found(series_id, branch, "missing", x.last_result, x.last_result, x.occasion)
        if old := known.get((series_id, x.last_result)):
            before.append(old)
            change = old
        after.append(replace(change, provisional=x.provisional and (not old or old.provisional)))
    save_changes(connection, project, branch, before, after, by_series)
