from typing import Annotated

from fastapi import APIRouter, Query

from benchyard.api.bodies import JsonRoute
from benchyard.api.context import DEFAULT_LIMIT, Cursor, Id, Limit, Paged, Service
from benchyard.models import Alert, AlertQuery, Mute, MuteRequest, Page, Triage
from benchyard.models.input import Name

router = APIRouter(route_class=JsonRoute, tags=["alerts"])


class _AlertPage(AlertQuery, Paged):
    pass


@router.get("/alerts")
def list_alerts(service: Service, query: Annotated[_AlertPage, Query()]) -> Page[Alert]:
    """Newest first. They reflect every stored result."""
    return service.yard.watch.alerts(query, query.limit, query.cursor)


@router.get("/alerts/{id}")
def get_alert(service: Service, id: Id) -> Alert:
    return service.yard.watch.alert(id)


@router.patch("/alerts/{id}")
def triage_alert(service: Service, id: Id, triage: Triage) -> Alert:
    return service.yard.watch.triage(id, triage)


@router.post("/mutes", status_code=201)
def add_mute(service: Service, request: MuteRequest) -> Mute:
    """A muted alert is still listed, but nobody is told of it and nothing is re-run for it."""
    return service.yard.watch.mute(request)


@router.get("/mutes")
def list_mutes(
    service: Service,
    project: Name | None = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[Mute]:
    """Those that have not expired."""
    return service.yard.watch.mutes(project, limit, cursor)


@router.delete("/mutes/{id}")
def end_mute(service: Service, id: Id) -> Mute:
    return service.yard.watch.unmute(id)
