"""Alerts: their evidence, their bisections and their triage."""

from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from benchyard.api.context import Id
from benchyard.api.dashboard.charts.history import around
from benchyard.api.dashboard.paging import Leaf
from benchyard.api.dashboard.visit import Reading, Running, Writing, reload
from benchyard.errors import InvalidInput
from benchyard.models import AlertQuery, BisectionRequest, Triage
from benchyard.models.alert import LIVE, AlertState
from benchyard.models.wording import CaseLabels
from benchyard.orchestrator.history.summaries import headline

router = APIRouter()
_ALERTS, _CHANGES = 30, 25
_MUTE_DAYS = {"1": "a day", "7": "a week", "30": "a month"}


class _Filters(BaseModel):
    state: AlertState | Literal["live", "all"] = "live"
    cursor: str | None = None
    page: int = 1


@router.get("/alerts")
def alerts_page(visit: Reading) -> Response:
    wanted, watch = visit.filters(_Filters), visit.yard.watch
    states = {"live": LIVE, "all": None}.get(wanted.state, wanted.state)
    query = AlertQuery.read({"project": visit.project, "state": states})
    return visit.live_page(
        "alerts.html",
        wanted=wanted,
        alerts=watch.alerts(query, _ALERTS, wanted.cursor, visit.patience),
        mutes=watch.mutes(visit.project, 100).items,
        behind=visit.yard.store.outlook.series_behind(visit.project),
    )


@router.get("/alerts/{id}")
def alert_page(visit: Reading, id: Id) -> Response:
    alert = visit.yard.watch.alert(id, visit.patience)
    main = headline(alert.changes) if alert.changes else None
    plot = None
    if main:
        plot = around(
            main.series, visit.yard.history.whole(main.series.id, alert.branch), main.change
        )
    return visit.live_page(
        "alert.html",
        alert=alert,
        main=main,
        plot=plot,
        leaf=Leaf(alert.changes, visit.filters(_Filters).page, _CHANGES),
        cases=CaseLabels(x.series for x in alert.changes),
        bisection=alert.bisection and visit.yard.bisections.get(alert.bisection),
        behind=visit.yard.store.outlook.series_behind(alert.project),
        mute_days=_MUTE_DAYS,
    )


@router.post("/alerts/{id}/triage")
def triage(visit: Writing, id: Id) -> Response:
    note, action = visit.form.get("note", "").strip(), visit.form.get("action", "note")
    document: dict[str, Any] = {"note": note or None}
    if action == "mute":
        days = visit.form.get("days", "")
        if days not in _MUTE_DAYS or not note:
            raise InvalidInput(("", "To mute it, say why in the note."))
        until = datetime.now(UTC) + timedelta(int(days))
        document["mute"] = {"reason": " ".join(note.split())[:200], "until": until}
    elif action != "note":
        document["state"] = action
    elif not note:
        raise InvalidInput(("", "The note is empty."))
    visit.yard.watch.triage(id, Triage.read(document))
    return reload()


@router.post("/mutes/{id}/end")
def unmute(visit: Writing, id: Id) -> Response:
    visit.yard.watch.unmute(id)
    return reload()


@router.post("/alerts/{id}/bisect")
def bisect(visit: Running, id: Id) -> Response:
    visit.yard.bisections.start(BisectionRequest.read({"alert": id}))
    return reload()


@router.post("/bisections/{id}/cancel")
def cancel_bisection(visit: Running, id: Id) -> Response:
    visit.yard.bisections.cancel(id)
    return reload()
