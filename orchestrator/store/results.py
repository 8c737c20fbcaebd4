"""Reading results."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from benchyard.errors import NotFound
from benchyard.models import Device, Page, Result, ResultDetail, Revision
from benchyard.orchestrator.comparing import Pair
from benchyard.orchestrator.store.bulk import among
from benchyard.orchestrator.store.comparisons import pairs_of
from benchyard.orchestrator.store.database import Database, as_time
from benchyard.orchestrator.store.devices import devices_by_id
from benchyard.orchestrator.store.samples import unpack
from benchyard.orchestrator.store.schema import (
    cases,
    classes,
    environments,
    measurements,
    recipes,
    results,
    revisions,
    series,
)
from benchyard.orchestrator.store.visibility import visible
from benchyard.workers.batch import Recipe

_RESULTS = sa.select(
    *(column for column in results.c if column.name != "log"),
    *cases.c["benchmark", "params", "implementation", "threads"],
    *classes.c["name", "kind", "engine", "simulated"],
    *revisions.c["commit", "branch", "time", "dirty"],
).select_from(results.join(cases).join(classes).outerjoin(revisions))
_DETAILS = _RESULTS.add_columns(results.c.log, environments.c.facts).outerjoin(
    environments, environments.c.id == results.c.environment_id
)
_METRICS = (
    sa.select(
        *(column for column in measurements.c if column.name != "samples"),
        *series.c["metric", "unit", "better", "estimated"],
    )
    .select_from(measurements.join(series))
    .order_by(measurements.c.result_id, series.c.metric)
)


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_job(
        self, job_id: int, limit: int, after: int | None, status: str | None
    ) -> Page[Result]:
        """In the order of the plan."""
        query = _RESULTS.where(results.c.job_id == job_id)
        if after is not None:
            query = query.where(results.c.position > after)
        if status:
            query = query.where(results.c.status == status)
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(results.c.position).limit(limit + 1)).all()
            items = _results(connection, rows[:limit])
        return Page(items=items, next=str(rows[limit - 1].position) if rows[limit:] else None)

    def since(self, job_id: int, result_id: int, limit: int) -> list[Result]:
        """In the order of arrival."""
        query = _RESULTS.where(results.c.job_id == job_id, results.c.id > result_id)
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(results.c.id).limit(limit)).all()
            return _results(connection, rows)

    def by_id(self, ids: Sequence[int]) -> list[Result]:
        """In the order given."""
        with self._database.read() as connection:
            rows = connection.execute(
                _RESULTS.where(results.c.id.in_(ids), *visible(results))
            ).all()
            found = {x.id: x for x in _results(connection, rows)}
        return [found[x] for x in ids if x in found]

    def pairs(self, job_id: int, ended: Iterable[Result]) -> list[Pair]:
        by_id = {result.id: result for result in ended}
        with self._database.read() as connection:
            return pairs_of(connection, job_id, by_id)

    def get(self, result_id: int) -> tuple[ResultDetail, Recipe | None]:
        """An uploaded result has no recipe."""
        with self._database.read() as connection:
            row = connection.execute(
                _DETAILS.where(results.c.id == result_id, *visible(results))
            ).first()
            if row is None:
                raise NotFound(f"there is no result {result_id}")
            own = (recipes.c.job_id == row.job_id) & (recipes.c.number == row.recipe)
            stored = connection.scalar(sa.select(recipes.c.recipe).where(own))
            (detail,) = _details(connection, [row])
        return detail, None if stored is None else Recipe.model_validate(stored)

    def in_pages(self, job_id: int) -> Iterator[list[Result]]:
        """A few at a time, in the order of the plan."""
        return self._in_pages(job_id, _RESULTS, _results)

    def in_detail(self, job_id: int) -> Iterator[list[ResultDetail]]:
        return self._in_pages(job_id, _DETAILS, _details)

    def _in_pages[Item: Result](
        self,
        job_id: int,
        query: sa.Select[Any],
        described: Callable[[sa.Connection, Sequence[sa.Row[Any]]], list[Item]],
    ) -> Iterator[list[Item]]:
        query = query.where(results.c.job_id == job_id).order_by(results.c.position).limit(500)
        after = -1
        while True:
            with self._database.read() as connection:
                rows = connection.execute(query.where(results.c.position > after)).all()
                some = described(connection, rows)
            if not rows:
                return
            after = rows[-1].position
            yield some


def _results(connection: sa.Connection, rows: Sequence[sa.Row[Any]]) -> list[Result]:
    return [Result(**fields) for fields in _fields(connection, rows)]


def _details(connection: sa.Connection, rows: Sequence[sa.Row[Any]]) -> list[ResultDetail]:
    return [
        ResultDetail(**fields, log=row.log or "", environment=row.facts or {}, reproduce="")
        for row, fields in zip(rows, _fields(connection, rows, with_samples=True), strict=True)
    ]


def _fields(
    connection: sa.Connection, rows: Sequence[sa.Row[Any]], with_samples: bool = False
) -> list[dict[str, Any]]:
    if not rows:
        return []
    devices = devices_by_id(connection, {row.device_id for row in rows} - {None})
    query = _METRICS.add_columns(measurements.c.samples) if with_samples else _METRICS
    metrics = defaultdict[int, dict[str, Any]](dict)
    query = query.where(among(connection.dialect.name, measurements.c.result_id, "ids"))
    for row in connection.execute(query, {"ids": [x.id for x in rows]}).all():
        metrics[row.result_id][row.metric] = metric = {
            "unit": row.unit,
            "better": row.better,
            "estimated": row.estimated,
            "value": row.value,
            "low": row.low,
            "high": row.high,
            "best": {"value": row.best, "index": row.best_index},
            "worst": {"value": row.worst, "index": row.worst_index},
            "series": row.series_id,
        }
        if with_samples:
            metric["round_sizes"], metric["samples"] = unpack(row.samples)
    of_class = {x: device_of_class(row) for x, row in {y.class_id: y for y in rows}.items()}
    revision = {x: x and revision_of(row) for x, row in {y.revision_id: y for y in rows}.items()}
    return [
        {
            "id": row.id,
            "job": row.job_id,
            "benchmark": row.benchmark,
            "params": row.params,
            "implementation": row.implementation,
            "threads": row.threads,
            "device": devices.get(row.device_id) or of_class[row.class_id],
            "revision": revision[row.revision_id],
            "side": row.side,
            "measured_at": as_time(row.measured_at),
            "status": row.status,
            "error": row.error,
            "checked": row.checked,
            "info": row.info or {},
            "metrics": metrics[row.id],
        }
        for row in rows
    ]


def revision_of(row: sa.Row[Any]) -> Revision:
    time = row.time and as_time(row.time)
    return Revision(commit=row.commit, branch=row.branch, time=time, dirty=row.dirty)


def device_of_class(row: sa.Row[Any]) -> Device:
    return Device(kind=row.kind, device_class=row.name, engine=row.engine, simulated=row.simulated)
