"""Reading series, their points and their changes."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from benchyard.errors import NotFound
from benchyard.models import Change, Moved, Series, SeriesQuery
from benchyard.orchestrator.history.findings import Found
from benchyard.orchestrator.history.points import StoredPoint, in_order
from benchyard.orchestrator.history.showing import History
from benchyard.orchestrator.store.bulk import among
from benchyard.orchestrator.store.database import Database
from benchyard.orchestrator.store.describing import (
    SERIES,
    described_changes,
    described_series,
    environment_changes,
    series_by_id,
)
from benchyard.orchestrator.store.points import PLACE, exclusions, read_tracks, with_commits
from benchyard.orchestrator.store.schema import (
    cases,
    changes,
    classes,
    results,
    series,
)
from benchyard.orchestrator.store.visibility import visible

_STANDING = ~changes.c.withdrawn & changes.c.rule.in_(("step", "outlier", "creep"))


class Histories:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, wanted: SeriesQuery, limit: int, after: int) -> list[Series]:
        """A joined series is left out, unless its benchmark is asked for by name."""
        query = SERIES.where(series.c.id > after).order_by(series.c.id).limit(limit)
        exact = SeriesQuery.model_fields.keys() - {"search"}
        for name, value in wanted.model_dump(include=exact, exclude_none=True).items():
            query = query.where(SERIES.selected_columns[name] == value)
        if not wanted.benchmark:
            query = query.where(series.c.root_id.is_(None))
        texts = (cases.c.benchmark, sa.cast(cases.c.params, sa.Text), classes.c.name)
        for word in (wanted.search or "").split():
            # `n=8` is stored as `"n":8`.
            name, equals, value = word.partition("=")
            spellings = [word, *([f'"{name}":{value}', f'"{name}":"{value}'] if equals else [])]
            query = query.where(
                sa.or_(*(x.icontains(y, autoescape=True) for x in texts for y in spellings))
            )
        with self._database.read() as connection:
            return described_series(connection, query)

    def get(self, series_id: int) -> Series:
        with self._database.read() as connection:
            if found := series_by_id(connection, [series_id]):
                return found[series_id]
        raise NotFound(f"there is no series {series_id}")

    def history(self, root: Series, branch: str, with_excluded: bool) -> History:
        with self._database.read() as connection:
            tracks = read_tracks(
                connection,
                root.project,
                [root.id],
                branch,
                with_faults=False,
                with_excluded=with_excluded,
            )
            points = tracks.points[root.id]
            excluded = exclusions(connection, root.project) if with_excluded else {}
            switches = points.switches()
            changed = environment_changes(connection, set(switches.values())) if switches else {}
        marks = {index: changed[pair] for index, pair in switches.items() if changed[pair]}
        return History(points, marks, excluded)

    def changes(self, root: Series, branch: str) -> list[Change]:
        own = (changes.c.series_id == root.id) & (changes.c.branch == branch)
        with self._database.read() as connection:
            found = _found(connection.execute(changes.select().where(own, _STANDING)).all())
            if len(found) > 1:
                query = sa.select(*PLACE, sa.literal(0.0))
                query = query.select_from(with_commits(results, root.project))
                firsts = among(connection.dialect.name, results.c.id, "ids")
                rows = connection.execute(
                    query.where(firsts), {"ids": [x.result_id for x in found]}
                )
                places = {
                    x.result: at for at, x in enumerate(in_order(map(StoredPoint._make, rows)))
                }
                found.sort(key=lambda x: places.get(x.result_id, len(places)))
            return described_changes(connection, found)

    def movers(
        self, project: str | None, since: float | None, job_id: int | None, limit: int
    ) -> list[Moved]:
        """The largest changes in `time`, whether measured `since` or in one job."""
        query = (
            sa.select(changes)
            .select_from(changes.join(series).join(results, results.c.id == changes.c.result_id))
            .where(_STANDING, ~changes.c.recovered, series.c.metric == "time", *visible(series))
        )
        conditions = (
            project and series.c.project == project,
            since and results.c.measured_at >= since,
            job_id and results.c.job_id == job_id,
        )
        query = query.where(*(x for x in conditions if isinstance(x, sa.ColumnElement)))
        with self._database.read() as connection:
            found = sorted(_found(connection.execute(query).all()), key=lambda x: -x.size)[:limit]
            of_series = series_by_id(connection, {x.series_id for x in found})
            described = described_changes(connection, found)
        return [Moved(series=of_series[x.series], change=x) for x in described]


def _found(rows: Sequence[sa.Row[Any]]) -> list[Found]:
    return [Found(**row._asdict()) for row in rows]
