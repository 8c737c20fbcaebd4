"""Renames, joins and exclusions. No result is touched, so each can be undone."""

from typing import Any

import sqlalchemy as sa

from benchyard.errors import Conflict, InvalidInput, NotFound
from benchyard.models import Edit, Rename, Series
from benchyard.orchestrator.store.database import NOW, Database, take_turn
from benchyard.orchestrator.store.interning import intern
from benchyard.orchestrator.store.schema import cases, changes, edits, jobs, results, series
from benchyard.orchestrator.store.tracks import put_cases_behind, put_series_behind
from benchyard.orchestrator.store.visibility import visible

_IDENTITY = [x.name for x in series.c if x.name not in ("id", "digest", "root_id")]
_IN_FORCE = edits.c.undone_at.is_(None)


class Edits:
    def __init__(self, database: Database) -> None:
        self._database = database

    def newest(self, project: str | None, limit: int, before: int | None) -> list[Edit]:
        query = edits.select().where(*visible(edits)).order_by(edits.c.id.desc()).limit(limit)
        if project is not None:
            query = query.where(edits.c.project == project)
        with self._database.read() as connection:
            rows = connection.execute(query.where(edits.c.id < before) if before else query)
            return [_edit(row) for row in rows]

    def rename(self, old: Series, rename: Rename) -> Edit:
        case = old.model_dump(include={"benchmark", "params", "implementation", "threads"})
        case |= rename.model_dump(exclude={"reason"}, exclude_none=True)
        with self._database.write() as connection:
            take_turn(connection, old.project)
            (case_id,) = intern(connection, cases, [case])
            renamed = _identity(_row(connection, old.id)) | {"case_id": case_id}
            (into,) = intern(connection, series, [renamed])
            return _join(connection, "rename", old, into, rename.reason)

    def join(self, old: Series, into: Series, reason: str) -> Edit:
        for name in ("project", "metric", "unit", "better", "estimated"):
            if (ours := getattr(old, name)) != (theirs := getattr(into, name)):
                raise InvalidInput(("into", f"its {name} is {theirs!r}, and not {ours!r}"))
        if old.device.simulated != into.device.simulated:
            raise InvalidInput(("into", "simulated and real numbers never share a series"))
        with self._database.write() as connection:
            take_turn(connection, old.project)
            return _join(connection, "join", old, into.id, reason)

    def exclude(self, result_id: int, reason: str) -> Edit:
        with self._database.write() as connection:
            if not (owner := _owner(connection, result_id)):
                raise NotFound(f"there is no result {result_id}")
            take_turn(connection, owner.project)
            again = edits.select().where(_IN_FORCE, edits.c.result_id == result_id)
            if earlier := connection.execute(again).first():
                return _edit(earlier)
            put_cases_behind(connection, owner.project, [owner.case_id])
            return _add(connection, owner.project, "exclude", reason, result_id=result_id)

    def undo(self, edit_id: int) -> Edit:
        own = sa.and_(edits.c.id == edit_id, *visible(edits))
        with self._database.write() as connection:
            if not (edit := connection.execute(edits.select().where(own)).first()):
                raise NotFound(f"there is no edit {edit_id}")
            take_turn(connection, edit.project)
            connection.execute(edits.update().where(own, _IN_FORCE).values(undone_at=NOW))
            if edit.kind != "exclude":
                find_roots(connection, edit.project)
            elif owner := _owner(connection, edit.result_id):
                put_cases_behind(connection, owner.project, [owner.case_id])
            return _edit(connection.execute(edits.select().where(own)).one())


def find_roots(connection: sa.Connection, project: str) -> None:
    """Works out every `root_id` anew, from the edits in force.

    An edit joins all the metrics of its case, as they were when this last ran.
    """
    joins = edits.select().where(_IN_FORCE, edits.c.project == project, edits.c.kind != "exclude")
    parents: dict[int, int] = {}
    for edit in connection.execute(joins.order_by(edits.c.id)).all():
        old, into = _row(connection, edit.series_id), _row(connection, edit.into_id)
        place = ("project", "case_id", "class_id", "cache")
        own = connection.execute(
            series.select().where(*(series.c[x] == getattr(old, x) for x in place))
        ).all()
        moved = [_identity(row) | {x: getattr(into, x) for x in place} for row in own]
        for row, parent in zip(own, intern(connection, series, moved), strict=True):
            if _root(parents, parent) != row.id:
                parents.setdefault(row.id, parent)
    joined = sa.select(series.c.id, series.c.root_id).where(
        series.c.project == project, series.c.root_id.is_not(None)
    )
    was = {row[0]: row[1] for row in connection.execute(joined)}
    now = {x: _root(parents, x) for x in parents}
    for series_id in sorted(was.keys() | now.keys()):
        if was.get(series_id) != now.get(series_id):
            own_row = series.c.id == series_id
            put_series_behind(connection, own_row)
            connection.execute(series.update().where(own_row).values(root_id=now.get(series_id)))
            # Its changes go along, and with them their alerts and triage.
            along = changes.update().where(changes.c.series_id == series_id)
            connection.execute(along.values(series_id=now.get(series_id, series_id)))
            put_series_behind(connection, own_row)


def _root(parents: dict[int, int], series_id: int) -> int:
    while series_id in parents:
        series_id = parents[series_id]
    return series_id


def _join(connection: sa.Connection, kind: str, old: Series, into: int, reason: str) -> Edit:
    if root := _row(connection, old.id).root_id:
        raise Conflict(f"series {old.id} is joined to {root} already; undo that, or edit that one")
    if old.id in (into, _row(connection, into).root_id):
        raise Conflict(f"series {into} is series {old.id} or is joined to it; undo that edit")
    edit = _add(connection, old.project, kind, reason, series_id=old.id, into_id=into)
    find_roots(connection, old.project)
    return edit


def _add(connection: sa.Connection, project: str, kind: str, reason: str, **ids: int) -> Edit:
    insert = edits.insert().values(project=project, kind=kind, reason=reason, created_at=NOW, **ids)
    return _edit(connection.execute(insert.returning(edits)).one())


def _edit(row: sa.Row[Any]) -> Edit:
    return Edit.model_validate({x.removesuffix("_id"): value for x, value in row._asdict().items()})


def _row(connection: sa.Connection, series_id: int) -> sa.Row[Any]:
    return connection.execute(series.select().where(series.c.id == series_id)).one()


def _identity(row: sa.Row[Any]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in _IDENTITY}


def _owner(connection: sa.Connection, result_id: int) -> sa.Row[Any, Any] | None:
    query = sa.select(jobs.c.project, results.c.case_id).join_from(results, jobs)
    return connection.execute(query.where(results.c.id == result_id, *visible(jobs))).first()
