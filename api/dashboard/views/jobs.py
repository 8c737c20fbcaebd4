"""The list of jobs, and one job's results and charts."""

from datetime import UTC, datetime
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from benchyard.api.context import Id
from benchyard.api.dashboard.charts.job import JobCharts, by_benchmark, is_swept
from benchyard.api.dashboard.paging import Leaf
from benchyard.api.dashboard.visit import Reading, Running, Visit, go_to, reload
from benchyard.errors import Conflict
from benchyard.messages import Status
from benchyard.models import Job
from benchyard.models.input import Name
from benchyard.models.job import JobState
from benchyard.models.wording import CaseLabels, DeviceLabels
from benchyard.orchestrator import sheet
from benchyard.orchestrator.store.sheets import spread

router = APIRouter()
_JOBS, _FAULTS = 50, 10


class _JobFilters(BaseModel):
    state: JobState | None = None
    cursor: str | None = None


class _ResultFilters(BaseModel):
    search: str = ""
    status: Status | None = None
    device: str | None = None
    metric: Name | None = None
    sort: Literal[*sheet.ORDERS, *(f"-{x}" for x in sheet.ORDERS)] | None = None  # type: ignore[valid-type]
    page: int = 1


@router.get("/jobs")
def jobs_page(visit: Reading) -> Response:
    wanted = visit.filters(_JobFilters)
    jobs = visit.yard.jobs(_JOBS, wanted.cursor, visit.project, wanted.state)
    return visit.live_page("jobs.html", jobs=jobs, wanted=wanted)


@router.get("/jobs/{id}")
def job_page(visit: Reading, id: Id) -> Response:
    wanted, store = visit.filters(_ResultFilters), visit.yard.store
    frame = measured_job(visit, id)
    if wanted.search or wanted.sort or wanted.device:
        rows = store.sheets.rows(id, frame["metric"])
        leaf = Leaf([x.id for x in sheet.ordered(_kept(rows, wanted), wanted.sort)], wanted.page)
    else:
        # The usual view is asked for again and again while a sweep runs, so it reads few cases.
        every = store.sheets.ids(id, None)
        leaf = Leaf(store.sheets.ids(id, wanted.status) if wanted.status else every, wanted.page)
        some = [*leaf.items, *spread(every), *store.sheets.one_for_each_class(id)]
        rows = store.sheets.rows(id, frame["metric"], only=some)
    devices = {x.device.device_class: x.device for x in rows}
    counts = frame["job"].counts
    return visit.live_page(
        "job_results.html",
        **frame,
        wanted=wanted,
        leaf=leaf,
        results=store.results.by_id(leaf.items),
        devices=devices,
        cases=CaseLabels(rows),
        labels=DeviceLabels(devices.values()),
        faults=store.sheets.faults(id, _FAULTS) if counts.done > counts.ok else [],
    )


def _kept(rows: list[sheet.Row], wanted: _ResultFilters) -> list[sheet.Row]:
    words = wanted.search.split()
    return [
        row
        for row in rows
        if wanted.status in (None, row.status)
        and wanted.device in (None, row.device.device_class)
        and (not words or sheet.matches(words, row))
    ]


@router.get("/jobs/{id}/charts")
def charts_page(visit: Reading, id: Id) -> Response:
    frame = measured_job(visit, id)
    rows = visit.yard.store.sheets.rows(id, frame["metric"])
    groups = by_benchmark(rows)
    sweeps = [name for name, own in groups.items() if is_swept(own)]
    largest = max(sweeps, key=lambda name: len(groups[name]), default="")
    benchmark = visit.query.get("benchmark", largest)
    charts = JobCharts(visit.yard, groups.get(benchmark, rows), visit.query)
    return visit.live_page(
        "job_charts.html", **frame, charts=charts, benchmark=benchmark, benchmarks=list(groups)
    )


@router.post("/jobs/{id}/cancel")
def cancel(visit: Running, id: Id) -> Response:
    visit.yard.cancel(id)
    return reload()


@router.post("/jobs/{id}/again")
def run_again(visit: Running, id: Id) -> Response:
    if visit.yard.job(id).is_upload:
        raise Conflict(f"job {id} was measured elsewhere, so it cannot be run here")
    request, _ = visit.yard.store.jobs.as_accepted(id)
    return go_to(f"/jobs/{visit.yard.submit(request).id}")


def job_frame(visit: Visit, job_id: int) -> dict[str, Any]:
    """What the head of each of a job's pages needs."""
    job = visit.yard.job(job_id)
    latest = visit.yard.store.results.by_id(visit.yard.store.outlook.latest_results(job_id, 1))
    revision = latest[0].revision if latest and not job.is_comparison else None
    return {"job": job, "seconds_left": seconds_left(job), "revision": revision}


def measured_job(visit: Visit, job_id: int) -> dict[str, Any]:
    metrics = visit.yard.store.sheets.metrics(job_id)
    metric = visit.filters(_ResultFilters).metric or next(iter(metrics), "time")
    return job_frame(visit, job_id) | {"metrics": metrics, "metric": metric}


def seconds_left(job: Job) -> float | None:
    """If the rest goes at the pace so far. Skips take no time."""
    counts = job.counts
    measured = counts.done - counts.skipped
    if job.ended or not (job.started_at and measured):
        return None
    elapsed = (datetime.now(UTC) - job.started_at).total_seconds()
    return elapsed / measured * (counts.total - counts.done)
