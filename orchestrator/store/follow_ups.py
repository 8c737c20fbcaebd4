"""Which alerts wait to be considered for a re-run."""

from typing import NamedTuple

import sqlalchemy as sa

from benchyard.models import Alert
from benchyard.models.alert import LIVE
from benchyard.orchestrator.store.alerts import CHANGES_IN_A_LIST, described_alerts
from benchyard.orchestrator.store.bulk import also_in
from benchyard.orchestrator.store.database import NOW, Database
from benchyard.orchestrator.store.progress import UNDER_WAY
from benchyard.orchestrator.store.schema import (
    BEHIND,
    alerts,
    bisections,
    changes,
    jobs,
    results,
    schedules,
    series,
    tracks,
)
from benchyard.orchestrator.store.settling import add_note

_ANALYSIS_PATIENCE_SECONDS = 900


def is_analysed(
    project: sa.ColumnElement[str], since: sa.ColumnElement[float]
) -> sa.ColumnElement[bool]:
    """More series may yet join an alert. A project that never comes to rest is not waited for."""
    behind = sa.exists().select_from(tracks.join(series)).where(BEHIND, also_in(series, project))
    return ~behind | (since < NOW - _ANALYSIS_PATIENCE_SECONDS)


class SweepOfAlert(NamedTuple):
    has_ended: bool
    budget_seconds: float
    is_recent: bool
    followed: int
    """How many of its alerts have been re-run."""


class FollowUps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def unexamined(self) -> list[Alert]:
        """The largest first."""
        query = alerts.select().where(
            alerts.c.state.in_(LIVE),
            alerts.c.examined != alerts.c.state,
            is_analysed(alerts.c.project, alerts.c.opened_at),
        )
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(alerts.c.id.desc()).limit(1000)).all()
            found = described_alerts(connection, rows, CHANGES_IN_A_LIST) if rows else []
        return sorted(found, key=lambda x: -max(x.ratio or 1e9, 1 / (x.ratio or 1)))

    def sweep_of(self, alert_id: int) -> SweepOfAlert | None:
        """The first sweep that brought one of its changes."""
        brought = changes.join(results, results.c.id == changes.c.result_id)
        query = (
            sa.select(jobs.c.id, ~UNDER_WAY, schedules.c.follow_up_seconds, changes.c.recent)
            .select_from(brought.join(jobs).join(schedules, schedules.c.id == jobs.c.schedule_id))
            .where(changes.c.alert_id == alert_id, changes.c.rule != "missing")
        )
        with self._database.read() as connection:
            if not (row := connection.execute(query.order_by(jobs.c.id).limit(1)).first()):
                return None
            followed = (
                sa.select(sa.func.count(sa.distinct(changes.c.alert_id)))
                .select_from(brought.join(bisections, bisections.c.alert_id == changes.c.alert_id))
                .where(results.c.job_id == row[0])
            )
            return SweepOfAlert(row[1], row[2], row[3], connection.scalar(followed) or 0)

    def ends(self, alert_id: int, series_id: int) -> tuple[int, int]:
        query = sa.select(
            sa.func.coalesce(changes.c.good_id, changes.c.previous_id),
            sa.func.coalesce(changes.c.bad_id, changes.c.result_id),
        ).where(changes.c.alert_id == alert_id, changes.c.series_id == series_id)
        with self._database.read() as connection:
            good, bad = connection.execute(query.order_by(changes.c.withdrawn).limit(1)).one()
        return good, bad

    def examined(self, alert: Alert, note: str | None = None) -> None:
        own = (alerts.c.id == alert.id) & (alerts.c.state == alert.state)
        with self._database.write() as connection:
            update = alerts.update().where(own, alerts.c.examined != alert.state)
            is_first = connection.execute(update.values(examined=alert.state)).rowcount
            if is_first and note and note not in (x.text for x in alert.notes):
                add_note(connection, alert.project, alert.id, note)
