"""Stores changes, and brings their alerts into line with them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from benchyard.models.alert import LIVE, AlertState
from benchyard.orchestrator.history.findings import Found
from benchyard.orchestrator.history.grouping import Group, home_of, lead, next_state, sharpness
from benchyard.orchestrator.store.bulk import chunks
from benchyard.orchestrator.store.database import NOW
from benchyard.orchestrator.store.progress import storable
from benchyard.orchestrator.store.schema import alerts, bisections, changes, mutes, notes

_GROUP = alerts.c["id", "kind", "occasion", "state", "held", "cause"]
_WHY: dict[AlertState, str] = {
    "provisional": "Provisional again: too few points bear it out.",
    "open": "Open: later points bear it out.",
    "dismissed": "Withdrawn: the history no longer shows it. It was a spike, or was edited out.",
    "fixed": "Fixed: it is back to about what it was.",
}


def save_changes(
    connection: sa.Connection,
    project: str,
    branch: str,
    before: Sequence[Found],
    after: Sequence[Found],
    alerting: Collection[int],
) -> None:
    """`after` takes the place of `before`. Only the `alerting` series open alerts."""
    stored = {x.id: x for x in before}
    for some in chunks(stored.keys() - {x.id for x in after}):
        connection.execute(changes.delete().where(changes.c.id.in_(some)))
    homeless, altered = [], []
    for x in after:
        if x.worse and not x.alert_id and x.series_id in alerting:
            homeless.append(x)
        elif x != stored.get(x.id):
            altered.append(x)
    if homeless:
        altered += _housed(connection, project, branch, homeless)
    rows = [{key: value for key, value in vars(x).items() if key != "id"} for x in altered]
    if new := [row for row, x in zip(rows, altered, strict=True) if not x.id]:
        connection.execute(changes.insert(), new)
    if old := [row | {"own": x.id} for row, x in zip(rows, altered, strict=True) if x.id]:
        connection.execute(changes.update().where(changes.c.id == sa.bindparam("own")), old)
    for alert_id in sorted({x.alert_id for x in altered if x.alert_id}):
        settle(connection, alert_id)


def _housed(
    connection: sa.Connection, project: str, branch: str, homeless: Sequence[Found]
) -> list[Found]:
    own = (alerts.c.project == project) & (alerts.c.branch == branch)
    occasions = {occasion for x in homeless for occasion in (x.occasion, *x.window)}
    groups = {
        row.id: Group(*row)
        for row in connection.execute(sa.select(*_GROUP).where(own).order_by(alerts.c.id)).all()
        if row.state in LIVE or row.occasion in occasions
    }
    for some in chunks(groups):
        for row in connection.execute(changes.select().where(changes.c.alert_id.in_(some))):
            groups[row.alert_id].changes.append(Found(**row._asdict()))
    for each in groups.values():
        each.changes.sort(key=sharpness)
    housed = []
    for change in sorted(homeless, key=lambda x: (x.recovered, x.provisional, len(x.window))):
        if not (group := home_of(change, groups.values())):
            group = Group(0, change.kind, change.occasion, "provisional", False, None, [change])
            row = connection.execute(
                alerts.insert()
                .values(project=project, branch=branch, opened_at=NOW, changed_at=NOW)
                .values(kind=group.kind, occasion=group.occasion, state=next_state(group))
                .returning(alerts.c.id)
            ).one()
            group.id, groups[row.id] = row.id, group
        housed.append(replace(change, alert_id=group.id))
    return housed


def settle(connection: sa.Connection, alert_id: int) -> None:
    alert = connection.execute(alerts.select().where(alerts.c.id == alert_id)).one()
    group = _group(connection, alert)
    if not group.changes:
        return
    if (occasion := lead(group.changes).occasion) != group.occasion:
        connection.execute(alerts.update().where(alerts.c.id == alert_id).values(occasion=occasion))
        twins = alerts.select().where(
            *(alerts.c[x] == getattr(alert, x) for x in ("project", "branch", "kind")),
            alerts.c.occasion == occasion,
        )
        # The one that a person has spoken of stays, or else the older.
        rows = connection.execute(twins.order_by(alerts.c.held.desc(), alerts.c.id)).all()
        kept, *others = (_group(connection, row) for row in rows)
        if merged := [x for x in others if all(map(kept.admits, x.changes))]:
            for other in merged:
                _merge(connection, alert.project, other.id, kept.id)
            settle(connection, kept.id)
            if alert_id == kept.id or group.id in (x.id for x in merged):
                return
    if (state := next_state(group)) != group.state:
        set_state(connection, alert_id, state, held=False)
        add_note(connection, alert.project, alert_id, _WHY[state])


def _group(connection: sa.Connection, alert: sa.Row[Any]) -> Group:
    group = Group(*(getattr(alert, x.name) for x in _GROUP))
    rows = connection.execute(changes.select().where(changes.c.alert_id == alert.id))
    group.changes = [Found(**row._asdict()) for row in rows]
    return group


def _merge(connection: sa.Connection, project: str, alert_id: int, into: int) -> None:
    for table in (changes, notes, mutes, bisections):
        connection.execute(table.update().where(table.c.alert_id == alert_id).values(alert_id=into))
    connection.execute(alerts.update().where(alerts.c.id == alert_id).values(occasion=""))
    set_state(connection, alert_id, "dismissed", held=True)
    add_note(connection, project, alert_id, f"The same change as alert {into}.")


def judge(connection: sa.Connection, alert_id: int, state: AlertState, held: bool) -> None:
    """Sets a state that a person or a re-run has chosen."""
    set_state(connection, alert_id, state, held)
    judged = {"judged_after": changes.c.after, "judged_points": changes.c.points}
    connection.execute(changes.update().where(changes.c.alert_id == alert_id).values(judged))


def set_state(connection: sa.Connection, alert_id: int, state: AlertState, held: bool) -> None:
    changed = {"state": state, "held": held, "changed_at": NOW}
    connection.execute(alerts.update().where(alerts.c.id == alert_id).values(changed))


def add_note(
    connection: sa.Connection, project: str, alert_id: int, text: str, automatic: bool = True
) -> None:
    note = {"alert_id": alert_id, "text": storable(text), "automatic": automatic}
    connection.execute(notes.insert().values(project=project, created_at=NOW, **note))
