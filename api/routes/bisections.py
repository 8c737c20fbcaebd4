from fastapi import APIRouter

from benchyard.api.bodies import JsonRoute
from benchyard.api.context import DEFAULT_LIMIT, Cursor, Id, IdempotencyKey, Limit, Service
from benchyard.models import Bisection, BisectionRequest, Page
from benchyard.models.input import Name

router = APIRouter(route_class=JsonRoute, tags=["bisections"])


@router.post("/bisections", status_code=202)
def start_bisection(
    service: Service, request: BisectionRequest, idempotency_key: IdempotencyKey = None
) -> Bisection:
    return service.yard.bisections.start(request, idempotency_key)


@router.get("/bisections")
def list_bisections(
    service: Service,
    project: Name | None = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[Bisection]:
    """Newest first."""
    return service.yard.bisections.all(project, limit, cursor)


@router.get("/bisections/{id}")
def get_bisection(service: Service, id: Id) -> Bisection:
    return service.yard.bisections.get(id)


@router.post("/bisections/{id}/cancel")
def cancel_bisection(service: Service, id: Id) -> Bisection:
    return service.yard.bisections.cancel(id)
