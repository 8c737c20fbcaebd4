"""What is going on now, and what came last."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from benchyard.models import Series
from benchyard.orchestrator.history.points import StoredPoint, in_order
from benchyard.orchestrator.plan import Case
from benchyard.orchestrator.store.bulk import also_in
from benchyard.orchestrator.store.database import Database
from benchyard.orchestrator.store.describing import SERIES, described_series
from benchyard.orchestrator.store.points import PLACE, exclusions, with_commits
from benchyard.orchestrator.store.schema import (
    cases,
    devices,
    leases,
    measurements,
    results,
    series,
    tracks,
    trials,
)
from benchyard.orchestrator.store.schema.history import BEHIND
from benchyard.orchestrator.store.visibility import visible


class Leased(NamedTuple):
    job: int
    trials: int
    """Those of the lease that have not ended. Their rounds take turns."""
    first: Case


class Recent(NamedTuple):
    values: list[float]
    """In the history's order."""
    result: int
    value: float
    low: float | None
    high: float | None
    unit: str
    estimated: bool


class Outlook:
    def __init__(self, database: Database) -> None:
        self._database = database

    def leased(self) -> dict[int, Leased]:
        """By device."""
        query = sa.select(
            *leases.c["device_id", "job_id"], *cases.c[Case._fields], trials.c.position
        ).select_from(leases.join(trials, trials.c.lease_id == leases.c.id).join(cases))
        work: dict[int, Leased] = {}
        with self._database.read() as connection:
            for device, job, *case, _ in connection.execute(
                query.where(*visible(leases)).order_by(trials.c.position)
            ):
                so_far = work.get(device) or Leased(job, 0, Case._make(case))
                work[device] = so_far._replace(trials=so_far.trials + 1)
        return work

    def drained(self) -> set[int]:
        """The state of a device that is away does not tell."""
        with self._database.read() as connection:
            return set(connection.scalars(sa.select(devices.c.id).where(devices.c.drain)))

    def series_behind(self, project: str | None) -> int:
        query = sa.select(sa.func.count()).select_from(tracks).where(BEHIND)
        if own := (*visible(series), *([also_in(series, project)] if project else [])):
            query = query.join(series).where(*own)
        with self._database.read() as connection:
            return connection.execute(query).scalar_one()

    def recent(self, wanted: Sequence[Series], count: int) -> dict[int, Recent]:
        """The points that were stored last on the default branch, for the series that have any."""
        found = {}
        with self._database.read() as connection:
            for project in {x.project for x in wanted}:
                excluded = exclusions(connection, project)
                query = (
                    sa.select(*PLACE, *measurements.c["value", "low", "high"])
                    .select_from(with_commits(measurements.join(results), project))
                    .where(measurements.c.series_id == sa.bindparam("id"), results.c.history == "")
                    .order_by(measurements.c.result_id.desc())
                    .limit(count)
                )
                for x in (each for each in wanted if each.project == project):
                    stored = connection.execute(query, {"id": x.id})
                    rows = {row[0]: row for row in stored if row[0] not in excluded}
                    if points := in_order(StoredPoint._make(row[:-2]) for row in rows.values()):
                        last, values = rows[points[-1].result], [y.value for y in points]
                        found[x.id] = Recent._make(
                            (values, last[0], *last[-3:], x.unit, x.estimated)
                        )
        return found

    def same_work(self, series_id: int, limit: int) -> list[Series]:
        """The project's series of the same benchmark and parameters, this one among them."""
        with self._database.read() as connection:
            own = connection.execute(SERIES.where(series.c.id == series_id)).one()
            named = sa.select(cases.c.id, cases.c.params).where(cases.c.benchmark == own.benchmark)
            alike = [x[0] for x in connection.execute(named).all() if x[1] == own.params]
            query = SERIES.where(series.c.case_id.in_(alike), series.c.root_id.is_(None))
            found = described_series(connection, query.order_by(series.c.id))
        return [x for x in found if x.project == own.project][:limit]

    def latest_results(self, job_id: int, count: int) -> list[int]:
        query = sa.select(results.c.id).where(results.c.job_id == job_id)
        with self._database.read() as connection:
            return list(connection.scalars(query.order_by(results.c.id.desc()).limit(count)))
