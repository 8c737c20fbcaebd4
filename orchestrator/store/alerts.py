"""Reading alerts, and what people say of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from benchyard.errors import InvalidInput, NotFound
from benchyard.models import Alert, AlertQuery, Moved, Mute, MuteRequest, Series, Triage
from benchyard.models.alert import Note
from benchyard.orchestrator.history.findings import Found
from benchyard.orchestrator.history.grouping import lead
from benchyard.orchestrator.history.summaries import covers, headline, title
from benchyard.orchestrator.store.database import NOW, Database, as_time, take_turn
from benchyard.orchestrator.store.describing import described_changes, series_by_id
from benchyard.orchestrator.store.schema import alerts, bisections, changes, mutes, notes, series
from benchyard.orchestrator.store.settling import add_note, judge
from benchyard.orchestrator.store.visibility import visible

CHANGES_IN_A_LIST = 20


class Alerts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def newest(self, wanted: AlertQuery, limit: int, before: int | None) -> list[Alert]:
        query = alerts.select().where(*visible(alerts)).order_by(alerts.c.id.desc()).limit(limit)
        if before is not None:
            query = query.where(alerts.c.id < before)
        if wanted.project:
            query = query.where(alerts.c.project == wanted.project)
        if wanted.state:
            query = query.where(alerts.c.state.in_(wanted.state))
        with self._database.read() as connection:
            return described_alerts(connection, connection.execute(query).all(), CHANGES_IN_A_LIST)

    def get(self, alert_id: int) -> Alert:
        with self._database.read() as connection:
            return described_alerts(connection, [_alert(connection, alert_id)], None)[0]

    def project_of(self, alert_id: int) -> str:
        with self._database.read() as connection:
            return str(_alert(connection, alert_id).project)

    def triage(self, alert_id: int, triage: Triage) -> None:
        with self._database.write() as connection:
            project = _alert(connection, alert_id).project
            take_turn(connection, project)
            said = [triage.note] if triage.note else []
            if triage.state:
                judge(connection, alert_id, triage.state, held=True)
                said = said or [f"Marked as {triage.state}."]
            for text in said:
                add_note(connection, project, alert_id, text, automatic=False)
            if "mute" in triage.model_fields_set:
                connection.execute(mutes.delete().where(mutes.c.alert_id == alert_id))
            if triage.mute:
                request = MuteRequest(project=project, alert=alert_id, **dict(triage.mute))
                _mute(connection, request, "mute.until")

    def mute(self, request: MuteRequest) -> Mute:
        with self._database.write() as connection:
            if request.alert and _alert(connection, request.alert).project != request.project:
                raise InvalidInput(("alert", f"is not in the project {request.project!r}"))
            return _mute(connection, request, "until")

    def mutes(self, project: str | None) -> list[Mute]:
        with self._database.read() as connection:
            return [x for x in _mutes_in_force(connection) if project in (None, x.project)]

    def unmute(self, mute_id: int) -> Mute:
        with self._database.write() as connection:
            ended = mutes.delete().where(mutes.c.id == mute_id, *visible(mutes)).returning(mutes)
            if row := connection.execute(ended).first():
                return _as_mute(row)
        raise NotFound(f"there is no mute {mute_id}")


def described_alerts(
    connection: sa.Connection, rows: Sequence[sa.Row[Any]], most_changes: int | None
) -> list[Alert]:
    ids = [row.id for row in rows]
    found, subjects = defaultdict[int, list[Found]](list), dict[int, tuple[int, int]]()
    query = sa.select(changes, series.c.case_id, series.c.class_id).join_from(changes, series)
    for *fields, case_id, class_id in connection.execute(query.where(changes.c.alert_id.in_(ids))):
        change = Found(**dict(zip(changes.c.keys(), fields, strict=True)))
        found[change.alert_id or 0].append(change)
        subjects[change.series_id] = case_id, class_id
    for alert_id, own in found.items():
        standing = [x for x in own if not x.withdrawn] or own
        found[alert_id] = sorted(standing, key=lambda x: (x.recovered, -x.size, x.series_id))

    in_force = _mutes_in_force(connection)
    shown = [x for own in found.values() for x in (*own[:most_changes], lead(own))]
    needed = subjects.keys() if in_force else {x.series_id for x in shown}
    of_series = series_by_id(connection, needed)
    moved = {
        (x.alert, x.series, x.result): Moved(series=of_series[x.series], change=x)
        for x in described_changes(connection, shown)
    }
    said = defaultdict[int, list[Note]](list)
    written = notes.select().where(notes.c.alert_id.in_(ids)).order_by(notes.c.id)
    for note in connection.execute(written):
        said[note.alert_id].append(Note.model_validate(note._asdict()))

    tried = sa.select(*bisections.c["alert_id", "id", "standing"]).order_by(bisections.c.id)
    followed = {
        alert_id: {"bisection": bisection_id, "culprit": standing.get("culprit")}
        for alert_id, bisection_id, standing in connection.execute(
            tried.where(bisections.c.alert_id.in_(ids))
        )
    }
    described = []
    for row in rows:
        own = found[row.id]
        keys = [(row.id, x.series_id, x.result_id) for x in own[:most_changes]]
        listed = [moved[key] for key in keys if key in moved]
        where = own and moved.get((row.id, lead(own).series_id, lead(own).result_id))
        described.append(
            Alert(
                **row._asdict()
                | followed.get(row.id, {"bisection": None, "culprit": None})
                | {"branch": row.branch or None, "series": len({x.series_id for x in own})}
                | _summary(listed, where or None, len({subjects[x.series_id] for x in own})),
                changes=listed,
                muted=_muting(row.id, own, of_series, in_force) if in_force else None,
                notes=said[row.id],
            )
        )
    return described


def _summary(listed: Sequence[Moved], sharpest: Moved | None, cases: int) -> dict[str, Any]:
    if not listed:
        blank = dict.fromkeys(("rule", "ratio", "phase", "good", "bad"))
        return blank | {"title": "Its changes are gone; see its notes", "environment": {}}
    main = headline(listed)
    where = (sharpest or main).change
    return {
        "rule": where.rule,
        "title": title(main, cases),
        "ratio": main.change.ratio,
        "phase": None if main.change.before is None else main.series.metric,
        "good": where.previous_revision,
        "bad": None if where.rule == "missing" else where.revision,
        "environment": {k: v for x in listed for k, v in x.change.environment.items()},
    }


def _muting(
    alert_id: int, own: Sequence[Found], of_series: dict[int, Series], in_force: Sequence[Mute]
) -> Mute | None:
    """Every change must be covered, or one muted benchmark could hide another."""
    covering = [
        next((x for x in in_force if covers(x, alert_id, of_series[y.series_id], y.rule)), None)
        for y in own
    ]
    return covering[0] if covering and all(covering) else None


def _alert(connection: sa.Connection, alert_id: int) -> sa.Row[Any]:
    if row := connection.execute(
        alerts.select().where(alerts.c.id == alert_id, *visible(alerts))
    ).first():
        return row
    raise NotFound(f"there is no alert {alert_id}")


def _mute(connection: sa.Connection, request: MuteRequest, field: str) -> Mute:
    until = request.until.timestamp()
    if until <= connection.execute(sa.select(NOW)).scalar_one():
        raise InvalidInput((field, "has passed"))
    values = request.model_dump(exclude={"alert"}) | {"alert_id": request.alert, "until": until}
    return _as_mute(connection.execute(mutes.insert().values(values).returning(mutes)).one())


def _mutes_in_force(connection: sa.Connection) -> list[Mute]:
    rows = connection.execute(
        mutes.select().where(mutes.c.until > NOW, *visible(mutes)).order_by(mutes.c.id)
    )
    return [_as_mute(row) for row in rows]


def _as_mute(row: sa.Row[Any]) -> Mute:
    same = ("id", "project", "benchmark", "metric", "rule", "reason")
    return Mute(**{x: getattr(row, x) for x in same}, alert=row.alert_id, until=as_time(row.until))
