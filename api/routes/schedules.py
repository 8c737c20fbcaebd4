from typing import Annotated

from fastapi import APIRouter, Query

from benchyard.api.bodies import JsonRoute
from benchyard.api.context import DEFAULT_LIMIT, Cursor, Id, Limit, Service
from benchyard.models import (
    Firing,
    Job,
    Page,
    Preview,
    PreviewQuery,
    Schedule,
    ScheduleChange,
    ScheduleRequest,
)
from benchyard.models.input import Name

router = APIRouter(route_class=JsonRoute, tags=["schedules"])


@router.post("/schedules", status_code=201)
def add_schedule(service: Service, request: ScheduleRequest) -> Schedule:
    """The very same request again gives the first schedule."""
    return service.yard.schedules.create(request)


@router.get("/schedules")
def list_schedules(
    service: Service,
    project: Name | None = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[Schedule]:
    return service.yard.schedules.all(project, limit, cursor)


@router.get("/schedules/preview")
def preview_schedule(service: Service, query: Annotated[PreviewQuery, Query()]) -> Preview:
    """When it would fire."""
    return service.yard.schedules.preview(query)


@router.get("/schedules/{id}")
def get_schedule(service: Service, id: Id) -> Schedule:
    return service.yard.schedules.get(id)


@router.patch("/schedules/{id}")
def change_schedule(service: Service, id: Id, change: ScheduleChange) -> Schedule:
    return service.yard.schedules.change(id, change)


@router.delete("/schedules/{id}", status_code=204)
def delete_schedule(service: Service, id: Id) -> None:
    """Its jobs stay."""
    service.yard.schedules.delete(id)


@router.post("/schedules/{id}/run", status_code=202)
def run_schedule(service: Service, id: Id) -> Job:
    """Now, paused or not, unless its last sweep is still running."""
    return service.yard.schedules.run_now(id)


@router.get("/schedules/{id}/firings")
def list_firings(
    service: Service, id: Id, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[Firing]:
    """Newest first."""
    return service.yard.schedules.firings(id, limit, cursor)
