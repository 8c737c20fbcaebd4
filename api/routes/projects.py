from typing import Annotated

from fastapi import APIRouter, Path

from benchyard.api.bodies import JsonRoute
from benchyard.api.context import DEFAULT_LIMIT, Cursor, Limit, Service
from benchyard.models import Page, Project, ProjectSettings
from benchyard.models.input import Name

router = APIRouter(route_class=JsonRoute, tags=["projects"])
_Name = Annotated[Name, Path()]


@router.get("/projects")
def list_projects(
    service: Service, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[Project]:
    return service.yard.projects.all(limit, cursor)


@router.get("/projects/{project:path}")
def get_project(service: Service, project: _Name) -> Project:
    return service.yard.projects.get(project)


@router.patch("/projects/{project:path}")
def change_project(service: Service, project: _Name, settings: ProjectSettings) -> Project:
    return service.yard.projects.change(project, settings)


@router.delete("/projects/{project:path}", status_code=204)
def delete_project(service: Service, project: _Name) -> None:
    """With all its jobs, results, alerts and schedules, for good."""
    service.yard.projects.delete(project)
