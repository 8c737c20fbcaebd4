"""What needs a person this morning, and what the fleet is doing."""

import time

from fastapi import APIRouter, Response

from benchyard import limits
from benchyard.api.dashboard.visit import Reading
from benchyard.models import AlertQuery
from benchyard.models.alert import LIVE
from benchyard.models.wording import CaseLabels, DeviceLabels

router = APIRouter()
_ROWS, _ALERTS_READ = 8, 30
_WEEK = 7 * 86_400


@router.get("/")
def overview_page(visit: Reading) -> Response:
    yard, project = visit.yard, visit.project
    live = AlertQuery(project=project, state=list(LIVE))
    alerts = yard.watch.alerts(live, _ALERTS_READ, patience=visit.patience)
    # Muted ones must not crowd out the others.
    while alerts.next and all(x.muted for x in alerts.items):
        alerts = yard.watch.alerts(live, _ALERTS_READ, alerts.next, patience=0)
    queue = [
        job
        for state in ("running", "planning", "queued")
        for job in yard.jobs(_ROWS, None, project, state).items
    ]
    jobs = queue + yard.jobs(_ROWS, None, project).items
    latest = next((x for x in jobs if x.counts.done > x.counts.cancelled), next(iter(jobs), None))
    ids = yard.store.outlook.latest_results(latest.id, _ROWS) if latest else []
    results = yard.store.results.by_id(ids)
    movers = yard.store.histories.movers(project, time.time() - _WEEK, None, _ROWS)
    return visit.live_page(
        "overview.html",
        alerts=[x for x in alerts.items if not x.muted],
        has_more_alerts=alerts.next is not None,
        behind=yard.store.outlook.series_behind(project),
        schedules=yard.schedules.all(project, 30).items,
        movers=movers,
        moved_cases=CaseLabels(x.series for x in movers),
        queue=queue,
        latest=latest,
        results=results,
        cases=CaseLabels(results),
        labels=DeviceLabels(x.device for x in results),
        devices=yard.devices(limits.PAGE_ITEMS).items,
        leased=yard.store.outlook.leased(),
    )
