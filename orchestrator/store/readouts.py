"""A job's stored values, as little of them as an unpaired comparison needs."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from benchyard.orchestrator.history.readouts import Readout, Value
from benchyard.orchestrator.plan import Case
from benchyard.orchestrator.store.analyses import IS_EXACT
from benchyard.orchestrator.store.bulk import among
from benchyard.orchestrator.store.database import Database
from benchyard.orchestrator.store.results import device_of_class, revision_of
from benchyard.orchestrator.store.schema import (
    cases,
    classes,
    measurements,
    results,
    revisions,
    series,
    tracks,
)
from benchyard.orchestrator.store.tracks import ROOT
from benchyard.stats.changes import Noise

_root = series.alias()
# Of an A/B job, the head.
_OWN = (results.c.job_id == sa.bindparam("job")) & (
    sa.func.coalesce(results.c.side, "head") == "head"
)
_COUNT = sa.select(sa.func.count()).select_from(results).where(_OWN)
_READOUTS = (
    sa.select(
        *results.c["id", "status", "error", "revision_id"],
        # A renamed case is matched under its new name.
        sa.func.coalesce(_root.c.case_id, results.c.case_id),
        sa.func.coalesce(_root.c.class_id, results.c.class_id),
        *(series.c.metric, ROOT, *series.c["unit", "better", "cache"], IS_EXACT),
        measurements.c.value,
    )
    .select_from(
        results.join(classes)
        .outerjoin(measurements)
        .outerjoin(series, series.c.id == measurements.c.series_id)
        .outerjoin(_root, _root.c.id == series.c.root_id)
    )
    .where(_OWN)
    .order_by(results.c.id)
)
# The driver's own parsing of JSON is several times as slow as Pydantic's.
_CASES = sa.select(
    *cases.c["id", "benchmark"],
    sa.cast(cases.c.params, sa.Text),
    *cases.c["implementation", "threads"],
)
_NOISE = sa.select(
    *tracks.c["series_id", "edits", "analysed"], sa.cast(tracks.c.noise, sa.Text)
).where(tracks.c.branch == "")
_IN_METRICS = _READOUTS.where(
    series.c.metric.in_(sa.bindparam("metrics", expanding=True)) | series.c.metric.is_(None)
)


class Readouts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_jobs(self, job_ids: Collection[int], metrics: list[str]) -> dict[int, list[Readout]]:
        """In those metrics alone, if any are named and each result with values has the first."""
        with self._database.read() as connection:
            rows = {x: _rows(connection, x, metrics) for x in job_ids}

            def by_id(query: sa.Select[Any], column: int) -> Sequence[Any]:
                ids = {row[column] for of_job in rows.values() for row in of_job} - {None}
                query = query.where(
                    among(connection.dialect.name, query.selected_columns.id, "ids")
                )
                return connection.execute(query, {"ids": list(ids)}).all()

            revision = {x.id: revision_of(x) for x in by_id(revisions.select(), 3)}
            case = {x[0]: Case(x[1], from_json(x[2]), x[3], x[4]) for x in by_id(_CASES, 4)}
            device = {x.id: device_of_class(x) for x in by_id(classes.select(), 5)}
        readouts: dict[int, list[Readout]] = {}
        for job_id, of_job in rows.items():
            by_result: dict[int, Readout] = {}
            for result, status, error, revision_id, case_id, class_id, metric, *value in of_job:
                if result not in by_result:
                    by_result[result] = Readout(
                        *(result, status, error, revision.get(revision_id)),
                        *(case_id, case[case_id], device[class_id], {}),
                    )
                if metric is not None:
                    by_result[result].values[metric] = Value(*value)
            readouts[job_id] = list(by_result.values())
        return readouts

    def noise(self, series_ids: Collection[int]) -> tuple[dict[int, Noise], list[int]]:
        """On the default branch, and the series whose noise is too far behind to be used."""
        noise, stale = {}, []
        with self._database.read() as connection:
            query = _NOISE.where(among(connection.dialect.name, tracks.c.series_id, "ids"))
            rows: Sequence[Any] = connection.execute(query, {"ids": list(series_ids)}).all()
        for series_id, edits, analysed, stored in rows:
            if stored:
                noise[series_id] = Noise(**from_json(stored))
            # A few more nights do not change what is known from many.
            if edits > analysed and (not stored or (edits - analysed) * 10 > analysed):
                stale.append(series_id)
        return noise, stale


def _rows(connection: sa.Connection, job_id: int, metrics: list[str]) -> Sequence[Any]:
    own = {"job": job_id}
    if metrics:
        rows = connection.execute(_IN_METRICS, own | {"metrics": metrics}).all()
        if len({x[0] for x in rows if x[6] in (metrics[0], None)}) == connection.scalar(
            _COUNT, own
        ):
            return rows
    return connection.execute(_READOUTS, own).all()
