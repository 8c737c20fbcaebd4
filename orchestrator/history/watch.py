"""What users can do with alerts. What they read reflects every stored result."""

import math

from benchyard.models import Alert, AlertQuery, Mute, MuteRequest, Page, Triage
from benchyard.orchestrator.access.grant import current
from benchyard.orchestrator.history.analyst import Analyst
from benchyard.orchestrator.paging import number, page
from benchyard.orchestrator.store import Store


class Watch:
    def __init__(self, store: Store, analyst: Analyst) -> None:
        self._store, self._analyst = store, analyst

    def alerts(
        self, query: AlertQuery, limit: int, cursor: str | None = None, patience: float = math.inf
    ) -> Page[Alert]:
        """`patience` is how many seconds to spend on series that are behind."""
        self._analyst.catch_up(query.project, patience)
        return page(self._store.alerts.newest(query, limit + 1, number(cursor)), limit)

    def alert(self, alert_id: int, patience: float = math.inf) -> Alert:
        self._analyst.catch_up(self._store.alerts.project_of(alert_id), patience)
        return self._store.alerts.get(alert_id)

    def triage(self, alert_id: int, triage: Triage) -> Alert:
        self._store.alerts.triage(alert_id, triage)
        return self._store.alerts.get(alert_id)

    def mute(self, request: MuteRequest) -> Mute:
        current().require("write", request.project)
        return self._store.alerts.mute(request)

    def mutes(self, project: str | None, limit: int, cursor: str | None = None) -> Page[Mute]:
        after = number(cursor) or 0
        return page([x for x in self._store.alerts.mutes(project) if x.id > after], limit)

    def unmute(self, mute_id: int) -> Mute:
        return self._store.alerts.unmute(mute_id)
