"""Copies projects from one database into another, where rows may get other ids.

What the other has already is left as it is, so copying twice stores nothing twice.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from benchyard.orchestrator.store import schema
from benchyard.orchestrator.store.bulk import insert_absent
from benchyard.orchestrator.store.edits import find_roots
from benchyard.orchestrator.store.interning import intern
from benchyard.orchestrator.store.progress import UNDER_WAY
from benchyard.orchestrator.store.schema import jobs, series
from benchyard.orchestrator.store.tracks import put_series_behind

_ROWS_AT_ONCE = 5000
_LEFT_BEHIND = (
    schema.demands,
    schema.leases,
    schema.trials,
    schema.dispatcher,
    schema.snapshot_parts,
    schema.targets,
    schema.notices,
    schema.tokens,
    schema.deeds,
    schema.packs,
)
_RESET: dict[str, dict[str, Any]] = {
    "devices": {"served": False},
    "jobs": {"idempotency_key": None},
    # An import must not start to run code, or tell old news.
    "bisections": {"idempotency_key": None},
    "schedules": {"next_at": None},
    "firings": {"digested": True},
}
type _Row = dict[str, Any]


def copy_projects(
    source: sa.Connection, target: sa.Connection, only: str | None, renamed: str | None = None
) -> dict[int, int]:
    """Jobs that have not ended are left out. Gives the others' new ids."""
    new_ids = defaultdict[str, dict[int, int]](dict)
    projects = set[str]()
    for table in _in_order():
        query = table.select().where(_wanted(table, only)).order_by(*table.primary_key)
        rows = source.execute(query.execution_options(yield_per=_ROWS_AT_ONCE))
        names, reset = table.c.keys(), _RESET.get(table.name, {})
        for some in rows.partitions():
            copies = [dict(zip(names, row, strict=True), **reset) for row in some]
            for row in copies if "project" in table.c else ():
                projects.add(row.update(project=renamed or row["project"]) or row["project"])
            copies = _relinked(table, copies, new_ids)
            for row in copies if "occasion" in table.c else ():
                _renumber_occasions(row, new_ids["jobs"])
            new_ids[table.name] |= _insert(target, table, copies) if copies else {}
    for project in sorted(projects):
        find_roots(target, project)
        put_series_behind(target, series.c.project == project)
    return new_ids["jobs"]


def _in_order() -> list[sa.Table]:
    loose = [
        (schema.schedules, jobs),
        (jobs, schema.firings),
        (jobs, schema.alerts),
        (schema.results, schema.changes),
        (schema.results, schema.edits),
    ]
    tables = sa.schema.sort_tables(schema.metadata.tables.values(), extra_dependencies=loose)
    return [table for table in tables if table not in _LEFT_BEHIND]


def _wanted(table: sa.Table, project: str | None) -> sa.ColumnElement[bool]:
    if "project" in table.c:
        own = sa.true() if project is None else table.c.project == project
        ended = {jobs: ~UNDER_WAY, schema.bisections: schema.bisections.c.state != "running"}
        return own & ended.get(table, sa.true())
    if owner := _owner(table):
        parent = owner.column.table
        return owner.parent.in_(sa.select(owner.column).where(_wanted(parent, project)))
    # A shared value goes along only if something that is wanted refers to it.
    return sa.or_(
        *(
            key.column.in_(sa.select(key.parent).where(_wanted(other, project)))
            for other in _in_order()
            for key in other.foreign_keys
            if key.column.table is table
        )
    )


def _owner(table: sa.Table) -> sa.ForeignKey | None:
    """Its first link that leads to a project."""
    keys = (key for column in table.c for key in column.foreign_keys)
    return next((x for x in keys if "project" in x.column.table.c or _owner(x.column.table)), None)


def _relinked(table: sa.Table, rows: list[_Row], new_ids: dict[str, dict[int, int]]) -> list[_Row]:
    """A row that needs one that was not copied is dropped."""
    for column in table.c:
        linked = column.info.get("to") or next(
            (x.column.table.name for x in column.foreign_keys), None
        )
        if not linked:
            continue
        name, new_id = column.name, new_ids[linked].get
        for row in rows:
            row[name] = new_id(row[name])
        if not column.nullable:
            rows = [row for row in rows if row[name] is not None]
    return rows


def _renumber_occasions(row: _Row, job_ids: dict[int, int]) -> None:
    def renumbered(occasion: str) -> str:
        # A deleted job's id must not come to mean another job.
        return re.sub(
            r"(?<=job )\d+$", lambda x: str(job_ids.get(int(x[0]), f"{x[0]}, deleted")), occasion
        )

    row["occasion"] = renumbered(row["occasion"])
    if "window" in row:
        row["window"] = list(map(renumbered, row["window"]))


def _insert(target: sa.Connection, table: sa.Table, rows: Sequence[_Row]) -> dict[int, int]:
    """From old ids to new."""
    if "id" not in table.c:
        insert_absent(target, table, rows)
        return {}
    old_ids = [row.pop("id") for row in rows]
    if "digest" in table.c:
        values = [{x: row[x] for x in row if x not in ("digest", "root_id")} for row in rows]
        return dict(zip(old_ids, intern(target, table, values), strict=True))
    names = table.info.get("known_by") or _unique_columns(table)
    keys = [tuple(row[name] for name in names) for row in rows]

    columns = table.c[tuple(names)]
    query = sa.select(*columns, table.c.id).where(
        *(x.in_({row[x.name] for row in rows}) for x in columns if not x.nullable)
    )

    def stored() -> dict[tuple[Any, ...], int]:
        return {row[:-1]: row[-1] for row in target.execute(query).all()}

    known = stored()
    if new := [row for row, key in zip(rows, keys, strict=True) if key not in known]:
        insert_absent(target, table, new)
        known = stored()
    return {old: known[key] for old, key in zip(old_ids, keys, strict=True) if key in known}


def _unique_columns(table: sa.Table) -> list[str]:
    if "uid" in table.c:
        return ["uid", "project"]
    (unique,) = (x for x in table.constraints if isinstance(x, sa.UniqueConstraint))
    return [column.name for column in unique.columns]
