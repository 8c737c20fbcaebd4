from fastapi import APIRouter

from benchyard.api.context import Service
from benchyard.errors import Unavailable

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def is_alive() -> dict[str, str]:
    return {"status": "alive"}


@router.get("/readyz", responses={503: {"description": "Jobs cannot run yet"}})
def is_ready(service: Service) -> dict[str, str]:
    """200 once jobs can run. Jobs that are posted earlier wait in the queue."""
    if not service.is_ready():
        raise Unavailable("the workers are not running")
    try:
        service.yard.jobs(limit=1)
    except Unavailable:
        # Its cause may name the database's host and user, and this route is open.
        raise Unavailable("the database does not answer") from None
    return {"status": "ready"}
