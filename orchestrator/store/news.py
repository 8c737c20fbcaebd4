"""What people have yet to be told."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from benchyard.models import Alert, Firing
from benchyard.models.alert import LIVE
from benchyard.orchestrator.notices.messages import Message
from benchyard.orchestrator.store.alerts import CHANGES_IN_A_LIST, described_alerts
from benchyard.orchestrator.store.database import NOW, Database
from benchyard.orchestrator.store.follow_ups import is_analysed
from benchyard.orchestrator.store.outbox import post
from benchyard.orchestrator.store.progress import UNDER_WAY
from benchyard.orchestrator.store.schedules import FIRINGS, as_firing
from benchyard.orchestrator.store.schema import (
    alerts,
    bisections,
    changes,
    firings,
    jobs,
    schedules,
)

PATIENCE_SECONDS = 2 * 3600
"""How long news waits for a bisection, so that it can name the culprit."""
_AWAITED = (bisections.c.state == "running") & (bisections.c.created_at > NOW - PATIENCE_SECONDS)


class Untold(NamedTuple):
    alert: Alert
    is_recent: bool
    was_announced: bool


class Night(NamedTuple):
    firing: Firing
    before: list[Firing]
    """The firings since the last digest that did not run."""
    repeats: bool
    """It was skipped, like the one before."""


class News:
    def __init__(self, database: Database) -> None:
        self._database = database

    def untold(self) -> list[Untold]:
        """Alerts whose state has changed, and for which no re-run is awaited."""
        recent = sa.exists().where(changes.c.alert_id == alerts.c.id, changes.c.recent)
        query = sa.select(alerts, recent.label("is_recent")).where(
            alerts.c.told != alerts.c.state,
            alerts.c.state != "provisional",
            alerts.c.state.not_in(LIVE) | (alerts.c.examined == alerts.c.state),
            ~sa.exists().where(bisections.c.alert_id == alerts.c.id, _AWAITED),
        )
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(alerts.c.id.desc()).limit(1000)).all()
            found = described_alerts(connection, rows, CHANGES_IN_A_LIST) if rows else []
        return [Untold(x, y.is_recent, y.announced) for x, y in zip(found, rows, strict=True)]

    def tell(
        self,
        handled: Sequence[tuple[Alert, bool]],
        compose: Callable[[list[Alert]], list[Message]],
    ) -> None:
        """Each alert comes with whether it is worth a word. Another service may be telling it."""
        with self._database.write() as connection:
            ours = []
            for alert, is_news in sorted(handled, key=lambda x: x[0].id):
                update = alerts.update().where(
                    alerts.c.id == alert.id,
                    alerts.c.state == alert.state,
                    alerts.c.told != alert.state,
                )
                values = {"told": alert.state} | ({"announced": True} if is_news else {})
                if connection.execute(update.values(values)).rowcount and is_news:
                    ours.append(alert)
            post(connection, compose(ours))

    def undigested(self) -> list[Night]:
        """Sweeps that have ended, once their alerts have been looked into."""
        ended = sa.func.coalesce(jobs.c.ended_at, 0)
        is_overdue = ended < NOW - PATIENCE_SECONDS
        is_settled = (
            is_analysed(schedules.c.project, ended)
            & (sa.func.coalesce(jobs.c.audit_at, 0) == 0)
            & ~sa.exists().where(
                bisections.c.project == schedules.c.project, bisections.c.alert_id > 0, _AWAITED
            )
        )
        query = FIRINGS.join(schedules, schedules.c.id == firings.c.schedule_id).where(
            ~firings.c.digested,
            firings.c.state.not_in(("starting", "missed")),
            jobs.c.id.is_(None) | (~UNDER_WAY & (is_settled | is_overdue)),
        )
        nights = []
        with self._database.read() as connection:
            for row in connection.execute(query.order_by(firings.c.id)).all():
                earlier = FIRINGS.where(
                    firings.c.schedule_id == row.schedule_id, firings.c.id < row.id
                ).order_by(firings.c.id.desc())
                missed = earlier.where(~firings.c.digested, firings.c.state == "missed")
                last = connection.execute(earlier.limit(1)).first()
                nights.append(
                    Night(
                        as_firing(connection, row),
                        [as_firing(connection, x) for x in connection.execute(missed).all()],
                        row.state == "skipped" and bool(last and last.state == "skipped"),
                    )
                )
        return nights

    def digest(self, firing: Firing, messages: Sequence[Message]) -> None:
        missed = (
            (firings.c.schedule_id == firing.schedule)
            & (firings.c.id < firing.id)
            & (firings.c.state == "missed")
        )
        mark = firings.update().where(~firings.c.digested).values(digested=True)
        with self._database.write() as connection:
            if connection.execute(mark.where(firings.c.id == firing.id)).rowcount:
                connection.execute(mark.where(missed))
                post(connection, messages)
