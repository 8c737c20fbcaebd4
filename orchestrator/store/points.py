"""Reading the points of tracks."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from benchyard.orchestrator.history.points import ROW, Commits, Points, Rows
from benchyard.orchestrator.store.bulk import also_in, among
from benchyard.orchestrator.store.packs import OF_RESULT, history_code, read_series
from benchyard.orchestrator.store.schema import (
    FAULTY,
    commits,
    edits,
    jobs,
    results,
    revisions,
    series,
)
from benchyard.orchestrator.store.tracks import ROOT

_COMMIT = (revisions.c.commit, sa.func.coalesce(commits.c.time, revisions.c.time), commits.c.depth)
PLACE = (*results.c["id", "job_id", "measured_at"], *_COMMIT, results.c.status)
"""The columns of a `StoredPoint`, but for its value."""
_ROOTS: sa.BindParameter[Any] = sa.bindparam("roots", expanding=True)
_MEMBERS = sa.select(series.c.id, ROOT).where(
    series.c.id.in_(_ROOTS) | series.c.root_id.in_(_ROOTS)
)
_EXCLUSIONS = sa.select(edits.c.result_id, edits.c.reason).where(
    edits.c.project == sa.bindparam("project"),
    edits.c.kind == "exclude",
    edits.c.undone_at.is_(None),
)


class TrackPoints(NamedTuple):
    points: dict[int, Points]
    to_pack: Mapping[int, Mapping[int, Rows]]
    """For each track, those of its series that were largely read row by row."""


def with_commits(source: sa.FromClause, project: str) -> sa.Join:
    """`source` has `results` in it."""
    return _placed(source.outerjoin(revisions, revisions.c.id == results.c.revision_id), project)


def _placed(source: sa.FromClause, project: str | sa.BindParameter[str]) -> sa.Join:
    known = (commits.c.project == project) & (commits.c.commit == revisions.c.commit)
    return source.outerjoin(commits, known)


def members(connection: sa.Connection, roots: Collection[int]) -> dict[int, int]:
    """Each series whose points belong to one of these, with that one."""
    rows = connection.execute(_MEMBERS, {"roots": list(roots)}).all()
    return {row[0]: row[1] for row in rows if row[1] in roots}


def exclusions(connection: sa.Connection, project: str) -> dict[int, str]:
    """Results, with the reasons."""
    return {row[0]: row[1] for row in connection.execute(_EXCLUSIONS, {"project": project})}


def read_tracks(
    connection: sa.Connection,
    project: str,
    roots: Collection[int],
    branch: str,
    *,
    with_faults: bool = True,
    with_excluded: bool = False,
) -> TrackPoints:
    """A case's wrong and failed results are among the points of its leading series."""
    root_of, code = members(connection, set(roots)), history_code(branch)
    read = read_series(connection, root_of)
    parts: dict[int, list[Rows]] = {x: [] for x in roots}
    to_pack = defaultdict[int, dict[int, Rows]](dict)
    for member, (rows, is_worth_packing) in read.items():
        parts[root_of[member]].append(rows.compress(rows["history"] == code))
        if is_worth_packing:
            to_pack[root_of[member]][member] = rows
    statuses = defaultdict[int, dict[int, str]](dict)
    faults_of = _faults(connection, project, root_of, branch) if with_faults else {}
    for root, faults in faults_of.items():
        parts[root].append(np.array([(*x[:-3], 0, None, None, code) for x in faults], ROW))
        statuses[root] = {x[0]: x.status for x in faults}
    rows_of = {x: _joined(own) for x, own in parts.items()}
    if not with_excluded and (excluded := list(exclusions(connection, project))):
        rows_of = {x: rows[~np.isin(rows["result"], excluded)] for x, rows in rows_of.items()}
    known = _commits(connection, project, rows_of.values())
    points = {x: Points(known.in_order(rows), known, statuses[x]) for x, rows in rows_of.items()}
    return TrackPoints(points, to_pack)


def _joined(parts: Sequence[Rows]) -> Rows:
    return parts[0] if len(parts) == 1 else np.concatenate((np.empty(0, ROW), *parts))


def _commits(connection: sa.Connection, project: str, every: Iterable[Rows]) -> Commits:
    ids = np.unique(np.concatenate([[0], *(rows["revision"] for rows in every)]))
    wanted = {"project": project, "ids": ids[1:].tolist()}
    known = {
        x[0]: x[1:] for x in connection.execute(_describing(connection.dialect.name), wanted).all()
    }
    return Commits(known | {0: (None, None, None, None)})


@functools.cache
def _describing(dialect: str) -> sa.Executable:
    return (
        sa.select(revisions.c.id, *_COMMIT, revisions.c.branch)
        .select_from(_placed(revisions, sa.bindparam("project")))
        .where(among(dialect, revisions.c.id, "ids"))
    )


def _faults(
    connection: sa.Connection, project: str, root_of: Mapping[int, int], branch: str
) -> dict[int, list[sa.Row[Any]]]:
    case_ids = sa.select(series.c.case_id).where(series.c.id.in_(root_of))
    # As a join, SQLite would start from the project's jobs and go through all their results.
    owner = sa.select(jobs.c.project).where(jobs.c.id == results.c.job_id).scalar_subquery()
    rows = connection.execute(
        sa.select(*OF_RESULT, *results.c["status", "case_id", "class_id"])
        .where(FAULTY, results.c.case_id.in_(case_ids))
        .where(results.c.history == branch, owner == project)
    ).all()
    leads = leading_series(connection, project, {row.case_id for row in rows}) if rows else {}
    faults = defaultdict[int, list[sa.Row[Any]]](list)
    for row in rows:
        if (lead := leads.get(row[-2:], 0)) in root_of:
            faults[lead].append(row)
    return faults


def leading_series(
    connection: sa.Connection, project: str, case_ids: Collection[int]
) -> Mapping[tuple[int, ...], int]:
    """For each case and class, the series that stands for it where no metric is meant."""
    query = (
        sa.select(series.c.case_id, series.c.class_id, ROOT)
        .where(also_in(series, project), series.c.case_id.in_(case_ids))
        .order_by(series.c.metric == "time", series.c.cache == "warm", series.c.id.desc())
    )
    return {(row[0], row[1]): row[2] for row in connection.execute(query)}
