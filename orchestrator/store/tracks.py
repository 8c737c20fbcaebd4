"""A track is a series on one branch. It is behind until its latest points have been analysed."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable

import sqlalchemy as sa

from benchyard.orchestrator.store.bulk import also_in, among, chunks
from benchyard.orchestrator.store.interning import upsert_in
from benchyard.orchestrator.store.schema import series, tracks

ROOT = sa.func.coalesce(series.c.root_id, series.c.id)
"""The series whose history has this one's points."""


def put_behind(connection: sa.Connection, touched: Iterable[tuple[int, str | None]]) -> None:
    """Takes series, each with the history that it has new points in."""
    by_branch = defaultdict[str, list[int]](list)
    for series_id, branch in touched:
        if branch is not None:
            by_branch[branch].append(series_id)
    for branch, ids in sorted(by_branch.items()):
        statement = _counting_on_branch(connection.dialect.name)
        connection.execute(statement, {"ids": sorted(ids), "history": branch})


def put_cases_behind(connection: sa.Connection, project: str, case_ids: Collection[int]) -> None:
    """For results that have no metric, and so name no series."""
    for some in chunks(case_ids):
        put_series_behind(connection, also_in(series, project) & series.c.case_id.in_(some))


def put_series_behind(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """On every branch. A joined series passes its branches on."""
    own, of_root = (tracks.c.series_id == x for x in series.c["id", "root_id"])
    # PostgreSQL joins slowly on an OR, so that is left to the few series that need it.
    passed_on = series.c.root_id.is_not(None) & (own | of_root)
    for target, link in ((series.c.id, own), (ROOT, passed_on), (series.c.id, passed_on)):
        rows = sa.select(target, tracks.c.branch).select_from(series.join(tracks, link))
        connection.execute(_counting_edit(connection.dialect.name, rows.where(which)))


@functools.cache
def _counting_on_branch(dialect: str) -> sa.Insert:
    rows = sa.select(ROOT, sa.bindparam("history", type_=sa.Text))
    return _counting_edit(dialect, rows.where(among(dialect, series.c.id, "ids")))


def _counting_edit(dialect: str, rows: sa.Select[int, str]) -> sa.Insert:
    # In one order, so that two transactions cannot each wait for a row of the other's.
    ordered = rows.distinct().order_by(sa.text("1"), sa.text("2"))
    insert = upsert_in(dialect, tracks).from_select(
        ["series_id", "branch", "edits", "behind"], ordered.add_columns(sa.literal(1), sa.true())
    )
    return insert.on_conflict_do_update(
        index_elements=["series_id", "branch"], set_={"edits": tracks.c.edits + 1, "behind": True}
    )
