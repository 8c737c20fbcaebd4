from fastapi import APIRouter

from benchyard.api.bodies import JsonRoute
from benchyard.api.context import DEFAULT_LIMIT, Cursor, Id, Limit, Service
from benchyard.models import NewTarget, Notice, Page, Target, TargetRequest

router = APIRouter(route_class=JsonRoute, tags=["notices"])


@router.post("/targets", status_code=201)
def add_target(service: Service, request: TargetRequest) -> NewTarget:
    """Where digests and alerts are sent. The same URL for the same project is one target."""
    return service.yard.notices.add_target(request)


@router.get("/targets")
def list_targets(
    service: Service, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[Target]:
    return service.yard.notices.targets(limit, cursor)


@router.delete("/targets/{id}", status_code=204)
def remove_target(service: Service, id: Id) -> None:
    service.yard.notices.remove_target(id)


@router.post("/targets/{id}/test")
def test_target(service: Service, id: Id) -> Notice:
    """Sends it a notice, and says how that went."""
    return service.yard.notices.test(id)


@router.get("/notices")
def list_notices(
    service: Service, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[Notice]:
    """The outbox, newest first."""
    return service.yard.notices.notices(limit, cursor)
