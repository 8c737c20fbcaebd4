from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from benchyard.api.context import Id, Service
from benchyard.api.dashboard.report import job_report

router = APIRouter(tags=["jobs"])


@router.get("/jobs/{id}/report", response_class=HTMLResponse)
def get_report(service: Service, id: Id) -> HTMLResponse:
    """One HTML file that works offline."""
    headers = {"Content-Disposition": f'attachment; filename="benchyard-job-{id}.html"'}
    return HTMLResponse(job_report(service.yard, id), headers=headers)
