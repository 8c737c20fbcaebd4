from typing import Annotated

from fastapi import APIRouter, Query, Response

from benchyard.api.bodies import JsonRoute
from benchyard.api.context import DEFAULT_LIMIT, Cursor, Id, Limit, Paged, Service
from benchyard.models import (
    Change,
    CompareQuery,
    Comparison,
    Edit,
    Join,
    Page,
    Point,
    Rename,
    Series,
    SeriesQuery,
)
from benchyard.models.history import Reasoned
from benchyard.models.input import Name

router = APIRouter(route_class=JsonRoute, tags=["history"])
Branch = Annotated[Name | None, Query(description="Default: the project's default branch.")]


class _SeriesPage(SeriesQuery, Paged):
    pass


@router.get("/series")
def list_series(service: Service, query: Annotated[_SeriesPage, Query()]) -> Page[Series]:
    return service.yard.history.series(query, query.limit, query.cursor)


@router.get("/series/{id}")
def get_series(service: Service, id: Id) -> Series:
    return service.yard.history.one_series(id)


@router.get("/series/{id}/history", response_model=Page[Point])
def list_points(
    service: Service,
    id: Id,
    branch: Branch = None,
    excluded: Annotated[bool, Query(description="List excluded results too.")] = False,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Response:
    """Oldest first: by git where the repository is known, else by commit time, else as measured."""
    page = service.yard.history.points_as_json(id, branch, limit, cursor, excluded)
    return Response(page, media_type="application/json")


@router.get("/series/{id}/changes")
def list_changes(
    service: Service,
    id: Id,
    branch: Branch = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[Change]:
    """Oldest first. They reflect every stored point."""
    return service.yard.history.changes(id, branch, limit, cursor)


@router.get("/compare")
def compare(service: Service, query: Annotated[CompareQuery, Query()]) -> Comparison:
    """Stored results, judged by their series' night-to-night noise."""
    return service.yard.history.compare(query)


@router.post("/series/{id}/rename", status_code=201)
def rename_series(service: Service, id: Id, rename: Rename) -> Edit:
    """Its history, in every metric, goes on under the new name."""
    return service.yard.history.rename(id, rename)


@router.post("/series/{id}/join", status_code=201)
def join_series(service: Service, id: Id, join: Join) -> Edit:
    """Its history, in every metric, becomes part of the other series'."""
    return service.yard.history.join(id, join)


@router.post("/results/{id}/exclude", status_code=201)
def exclude_result(service: Service, id: Id, why: Reasoned) -> Edit:
    """It stays in its job, and leaves every history."""
    return service.yard.history.exclude(id, why.reason)


@router.get("/edits")
def list_edits(
    service: Service,
    project: Name | None = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[Edit]:
    """Newest first."""
    return service.yard.history.edits(project, limit, cursor)


@router.delete("/edits/{id}")
def undo_edit(service: Service, id: Id) -> Edit:
    """It stays in the list, marked as undone."""
    return service.yard.history.undo(id)
