"""Series and changes as users see them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from benchyard.models import Change, Series
from benchyard.models.history import Differences
from benchyard.orchestrator.history.differences import differences
from benchyard.orchestrator.history.findings import Found
from benchyard.orchestrator.history.points import Setting
from benchyard.orchestrator.store.bulk import chunks
from benchyard.orchestrator.store.database import as_time
from benchyard.orchestrator.store.results import device_of_class, revision_of
from benchyard.orchestrator.store.schema import (
    cases,
    classes,
    devices,
    environments,
    nodes,
    results,
    revisions,
    series,
    tracks,
)
from benchyard.orchestrator.store.visibility import visible

SERIES = sa.select(
    *(column for column in series.c if column.name != "digest"),
    *cases.c["benchmark", "params", "implementation", "threads"],
    *classes.c["name", "kind", "engine", "simulated"],
).select_from(series.join(cases).join(classes))
_IDS: sa.BindParameter[Any] = sa.bindparam("ids", expanding=True)
_BRANCHES = sa.select(tracks.c.series_id, tracks.c.branch).where(
    tracks.c.series_id.in_(_IDS), tracks.c.branch != ""
)
_ENVIRONMENTS = environments.select().where(environments.c.id.in_(_IDS))
_NODES = (
    sa.select(devices.c.id, nodes.c.name).join_from(devices, nodes).where(devices.c.id.in_(_IDS))
)


def described_series(connection: sa.Connection, query: sa.Select[Any]) -> list[Series]:
    """`query` narrows `SERIES`."""
    rows = connection.execute(query.where(*visible(series))).all()
    branches = defaultdict[int, list[str]](list)
    for some in chunks(row.id for row in rows):
        for series_id, branch in connection.execute(_BRANCHES, {"ids": some}):
            branches[series_id].append(branch)
    by_class = {row.class_id: row for row in rows}
    device = {class_id: device_of_class(row) for class_id, row in by_class.items()}
    return [
        Series(
            **row._asdict(),
            device=device[row.class_id],
            joined_to=row.root_id,
            branches=sorted(branches[row.id]),
        )
        for row in rows
    ]


def series_by_id(connection: sa.Connection, ids: Collection[int]) -> dict[int, Series]:
    return {
        each.id: each
        for some in chunks(ids)
        for each in described_series(connection, SERIES.where(series.c.id.in_(some)))
    }


def environment_changes(
    connection: sa.Connection, pairs: Collection[tuple[Setting, Setting]]
) -> dict[tuple[Setting, Setting], Differences]:
    """A switch of device counts as one."""
    settings = {setting for pair in pairs for setting in pair}
    facts: dict[int | None, dict[str, Any]] = {
        row.id: row.facts
        for some in chunks({x[0] for x in settings})
        for row in connection.execute(_ENVIRONMENTS, {"ids": some})
    }
    device: dict[int | None, dict[str, str]] = {
        row.id: {"device": f"{row.id} on {row.name}"}
        for some in chunks({x[1] for x in settings if x[1]})
        for row in connection.execute(_NODES, {"ids": some})
    }
    return {
        pair: differences(*(facts[x[0]] | device.get(x[1], {}) for x in pair))
        if all(x[0] for x in pair)
        else {}
        for pair in pairs
    }


def described_changes(connection: sa.Connection, found: Sequence[Found]) -> list[Change]:
    """Those whose results were deleted are left out."""
    query = sa.select(
        *results.c["id", "measured_at", "environment_id", "device_id", "revision_id"],
        *revisions.c["commit", "branch", "time", "dirty"],
    ).select_from(results.outerjoin(revisions))
    rows = {
        row.id: row
        for some in chunks({result for x in found for result in (x.previous_id, x.result_id)})
        for row in connection.execute(query.where(results.c.id.in_(some))).all()
    }
    revision = {x.revision_id: x.revision_id and revision_of(x) for x in rows.values()}
    kept = [
        (x, rows[x.previous_id], rows[x.result_id])
        for x in found
        if x.previous_id in rows and x.result_id in rows
    ]
    pairs = [((a.environment_id, a.device_id), (b.environment_id, b.device_id)) for _, a, b in kept]
    environment = environment_changes(connection, set(pairs))
    return [
        Change(
            series=x.series_id,
            rule=x.rule,
            result=first.id,
            measured_at=as_time(first.measured_at),
            revision=revision[first.revision_id],
            previous=previous.id,
            previous_revision=revision[previous.revision_id],
            before=x.before,
            after=x.after,
            ratio=x.ratio,
            worse=x.worse,
            provisional=x.provisional,
            recovered=x.recovered,
            environment=environment[pair],
            alert=x.alert_id,
        )
        for (x, previous, first), pair in zip(kept, pairs, strict=True)
    ]
