"""Bisections, their jobs, and what they do to their alerts."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from benchyard.errors import Conflict, NotFound
from benchyard.models import Bisection, Probe
from benchyard.models.alert import LIVE, AlertState
from benchyard.orchestrator.bisection.records import Evidence, Question, Standing, Task
from benchyard.orchestrator.store.database import NOW, Database, take_turn
from benchyard.orchestrator.store.interning import upsert
from benchyard.orchestrator.store.progress import UNDER_WAY
from benchyard.orchestrator.store.schema import alerts, bisections, jobs, probes
from benchyard.orchestrator.store.settling import add_note, judge
from benchyard.orchestrator.store.visibility import visible

_RUNNING = bisections.c.state == "running"
_VERDICTS: dict[str, AlertState] = {"code": "confirmed", "machine": "open", "noise": "dismissed"}


@dataclass(frozen=True)
class StoredProbe:
    number: int
    job_id: int
    question: Question
    evidence: Evidence | None


@dataclass(frozen=True)
class NextProbe:
    bisection_id: int
    number: int
    question: Question

    def columns(self) -> dict[str, Any]:
        return {}

    def claim(self, connection: sa.Connection, job_id: int) -> None:
        own = sa.select(bisections.c.id).where(bisections.c.id == self.bisection_id, _RUNNING)
        insert = upsert(connection, probes).values(
            vars(self) | {"job_id": job_id, "question": self.question.model_dump()}
        )
        if not (
            connection.scalar(own.with_for_update())
            and connection.scalar(insert.on_conflict_do_nothing().returning(probes.c.job_id))
        ):
            raise Conflict("the bisection has moved on")


class Bisections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, project: str, task: Task, alert_id: int | None, idempotency_key: str | None = None
    ) -> int:
        """An alert that has one running gives that one."""
        with self._database.write() as connection:
            take_turn(connection, project)
            running = sa.select(bisections.c.id).where(bisections.c.alert_id == alert_id, _RUNNING)
            if alert_id and (found := connection.scalar(running)):
                return int(found)
            keyed = bisections.select().where(bisections.c.idempotency_key == idempotency_key)
            if idempotency_key and (first := connection.execute(keyed).first()):
                if Task(**first.task) != task:
                    raise Conflict(f"this Idempotency-Key belongs to bisection {first.id}")
                return int(first.id)
            insert = bisections.insert().values(
                idempotency_key=idempotency_key,
                project=project,
                alert_id=alert_id,
                state="running",
                task=task.model_dump(mode="json"),
                standing=Standing().model_dump(),
                created_at=NOW,
            )
            return int(connection.execute(insert.returning(bisections.c.id)).scalar_one())

    def get(self, bisection_id: int) -> Bisection:
        with self._database.read() as connection:
            return _described(connection, _row(connection, bisection_id))

    def newest(self, project: str | None, limit: int, before: int | None) -> list[Bisection]:
        query = (
            bisections.select()
            .where(*visible(bisections))
            .order_by(bisections.c.id.desc())
            .limit(limit)
        )
        query = query.where(bisections.c.project == project) if project else query
        with self._database.read() as connection:
            rows = connection.execute(query.where(bisections.c.id < before) if before else query)
            return [_described(connection, row) for row in rows.all()]

    def ready(self) -> list[int]:
        """Those that are running, and wait for no job."""
        waits = sa.exists().select_from(probes.join(jobs))
        query = sa.select(bisections.c.id).where(
            _RUNNING, ~waits.where(probes.c.bisection_id == bisections.c.id, UNDER_WAY)
        )
        with self._database.read() as connection:
            return list(connection.scalars(query.order_by(bisections.c.id)))

    def progress(self, bisection_id: int) -> tuple[Task, list[StoredProbe]]:
        with self._database.read() as connection:
            return Task(**_row(connection, bisection_id).task), _probes(connection, bisection_id)

    def answer(self, bisection_id: int, number: int, evidence: Evidence) -> None:
        own = (probes.c.bisection_id == bisection_id) & (probes.c.number == number)
        with self._database.write() as connection:
            connection.execute(probes.update().where(own).values(evidence=evidence.model_dump()))

    def save(self, bisection_id: int, standing: Standing, state: str) -> None:
        """Unless it has ended meanwhile."""
        with self._database.write() as connection:
            take_turn(connection, _row(connection, bisection_id).project)
            row = _row(connection, bisection_id)
            if row.state != "running":
                return
            connection.execute(
                bisections.update()
                .where(bisections.c.id == bisection_id)
                .values(state=state, standing=standing.model_dump())
                .values(ended_at=None if state == "running" else NOW)
            )
            is_news = standing.cause != row.standing["cause"]
            if row.alert_id and is_news and standing.cause:
                _judge(connection, row.alert_id, standing.cause, row.task["is_whole"])
            if row.alert_id and (is_news or state != "running"):
                add_note(connection, row.project, row.alert_id, standing.summary)
            if row.alert_id and standing.culprit:
                connection.execute(
                    alerts.update().where(alerts.c.id == row.alert_id).values(told="")
                )


def _judge(connection: sa.Connection, alert_id: int, cause: str, is_whole: bool) -> None:
    """`is_whole`: all of the alert's cases were run again."""
    own = alerts.c.id == alert_id
    alert = connection.execute(alerts.select().where(own)).one()
    if cause != "code" and not is_whole:
        add_note(connection, alert.project, alert_id, "Only some of its cases were run again.")
        return
    state = alert.state
    # A re-run overrules no person and no recovery, nor the nights that belied an earlier one.
    if state in LIVE and (cause == "code" or not (alert.held or cause == alert.cause)):
        state = _VERDICTS[cause]
        judge(connection, alert_id, state, held=cause != "noise")
    connection.execute(alerts.update().where(own).values(cause=cause, examined=state))


def _row(connection: sa.Connection, bisection_id: int) -> sa.Row[Any]:
    if row := connection.execute(
        bisections.select().where(bisections.c.id == bisection_id, *visible(bisections))
    ).first():
        return row
    raise NotFound(f"there is no bisection {bisection_id}")


def _probes(connection: sa.Connection, bisection_id: int) -> list[StoredProbe]:
    query = probes.select().where(probes.c.bisection_id == bisection_id).order_by(probes.c.number)
    return [
        StoredProbe(
            x.number, x.job_id, Question(**x.question), x.evidence and Evidence(**x.evidence)
        )
        for x in connection.execute(query)
    ]


def _described(connection: sa.Connection, row: sa.Row[Any]) -> Bisection:
    blank = dict.fromkeys(("verdict", "ratio", "low", "high", "reason"))
    tried = [
        Probe(
            job=x.job_id,
            **x.question.model_dump(include={"purpose", "base", "head"}),
            **(x.evidence.model_dump(include=set(blank)) if x.evidence else blank),
        )
        for x in _probes(connection, row.id)
    ]
    ends = {"good": row.task["good"], "bad": row.task["bad"]}
    return Bisection(**row._asdict(), **row.standing, **ends, alert=row.alert_id, probes=tried)
