"""Stores results, each metric under its series."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from benchyard.orchestrator.store.bulk import insert_rows
from benchyard.orchestrator.store.database import compact_json
from benchyard.orchestrator.store.interning import intern
from benchyard.orchestrator.store.progress import storable
from benchyard.orchestrator.store.samples import pack
from benchyard.orchestrator.store.schema import measurements, results, series
from benchyard.orchestrator.store.tracks import put_behind, put_cases_behind
from benchyard.workers.batch import Outcome


class Place(NamedTuple):
    """Where an outcome belongs. These are columns of `results`."""

    case_id: int
    class_id: int
    revision_id: int | None
    history: str | None
    measured_at: float
    environment_id: int | None
    device_id: int | None = None
    recipe: int = 0
    side: str | None = None
    pair: int | None = None


_OF_OUTCOME = ("position", "status", "error", "checked", "info", "log")
_LATEST = (
    sa.select(*results.c["position", "id"])
    .where(results.c.job_id == sa.bindparam("job"))
    .order_by(results.c.id.desc())
    .limit(sa.bindparam("count", type_=sa.Integer))
)


def write_results(
    connection: sa.Connection, project: str, job_id: int, new: Sequence[tuple[Place, Outcome, str]]
) -> None:
    """Each comes with its cache mode. The job's row must be locked."""
    rows = [
        (
            *(job_id, *place, x.position, x.status, storable(x.error), x.checked),
            *(compact_json(x.info) if x.info else None, storable(x.log)),
        )
        for place, x, _ in new
    ]
    insert_rows(connection, results, ("job_id", *Place._fields, *_OF_OUTCOME), rows)
    added = connection.execute(_LATEST, {"job": job_id, "count": len(rows)}).all()
    result_ids: dict[int, int] = {row[0]: row[1] for row in added}

    found = [(*each, *metric) for each in new for metric in each[1].metrics.items()]
    keys = [
        {
            "project": project,
            "case_id": place.case_id,
            "class_id": place.class_id,
            "cache": cache,
            "metric": name,
            "unit": metric.unit,
            "better": metric.better,
            "estimated": metric.estimated,
        }
        for place, _, cache, name, metric in found
    ]
    values, touched = [], set()
    for (place, outcome, _, _, x), series_id in zip(
        found, intern(connection, series, keys), strict=True
    ):
        summary = (x.estimate.value, x.estimate.low, x.estimate.high, *x.best, *x.worst)
        values.append((result_ids[outcome.position], series_id, *summary, pack(x.rounds)))
        touched.add((series_id, place.history))
    insert_rows(connection, measurements, measurements.c.keys(), values)
    put_behind(connection, touched)
    faulty = {place.case_id for place, x, _ in new if x.status in ("wrong", "failed", "timeout")}
    put_cases_behind(connection, project, faulty)
