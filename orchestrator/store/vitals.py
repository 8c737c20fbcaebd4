"""How much waits, and how the fleet is doing: what every service would say alike."""

from collections import Counter
from dataclasses import dataclass

import sqlalchemy as sa

from benchyard.messages import STATUSES
from benchyard.orchestrator.store.database import NOW, Database
from benchyard.orchestrator.store.progress import UNDER_WAY
from benchyard.orchestrator.store.schema import alerts, dispatcher, firings, jobs, notices

_COUNT = sa.func.count()
_WITHOUT_RESULT = jobs.c.total - sum((jobs.c[x] for x in STATUSES), start=sa.literal(0))
_BACKLOG = sa.select(_COUNT, sa.func.coalesce(sa.func.sum(_WITHOUT_RESULT), 0)).where(UNDER_WAY)


@dataclass(frozen=True)
class Tally:
    jobs: Counter[str]
    results: Counter[str]
    alerts: Counter[str]
    firings: Counter[str]
    queued_trials: int
    longest_wait_seconds: float
    undelivered_notices: int
    dispatchers: int


class Vitals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def backlog(self) -> tuple[int, int]:
        """The jobs that have not ended, and their trials that have no result."""
        with self._database.read() as connection:
            under_way, trials = connection.execute(_BACKLOG).one()
        return under_way, int(trials)

    def has_job(self, idempotency_key: str) -> bool:
        query = sa.select(jobs.c.id).where(jobs.c.idempotency_key == idempotency_key)
        with self._database.read() as connection:
            return connection.scalar(query) is not None

    def tally(self) -> Tally:
        """It reads no result and no trial, so a long history costs little."""
        with self._database.snapshot() as connection:

            def by_state(table: sa.Table) -> Counter[str]:
                query = sa.select(table.c.state, _COUNT).group_by(table.c.state)
                return Counter({row[0]: row[1] for row in connection.execute(query)})

            def count(table: sa.Table, which: sa.ColumnElement[bool]) -> int:
                return connection.scalar(sa.select(_COUNT).select_from(table).where(which)) or 0

            sums = connection.execute(sa.select(*(sa.func.sum(jobs.c[x]) for x in STATUSES))).one()
            wait = sa.select(NOW - sa.func.min(jobs.c.created_at))
            return Tally(
                jobs=by_state(jobs),
                results=Counter({x: int(n or 0) for x, n in zip(STATUSES, sums, strict=True)}),
                alerts=by_state(alerts),
                firings=by_state(firings),
                queued_trials=int(connection.execute(_BACKLOG).one()[1]),
                longest_wait_seconds=connection.scalar(
                    wait.where(UNDER_WAY, jobs.c.started_at.is_(None))
                )
                or 0.0,
                undelivered_notices=count(notices, notices.c.next_at.is_not(None)),
                dispatchers=count(dispatcher, dispatcher.c.expires_at > NOW),
            )
