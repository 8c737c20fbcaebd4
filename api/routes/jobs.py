import asyncio
from collections.abc import AsyncIterable
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Header, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent

from benchyard.api.bodies import JsonRoute
from benchyard.api.context import DEFAULT_LIMIT, Cursor, Id, IdempotencyKey, Limit, Service
from benchyard.api.examples import JOBS
from benchyard.messages import Status
from benchyard.models import Comparison, Job, JobRequest, Page, Plan, Result, ResultDetail
from benchyard.models.input import Name
from benchyard.models.job import JobState

router = APIRouter(route_class=JsonRoute, tags=["jobs"])
_EVENT_SECONDS = 0.25


@router.post("/jobs", status_code=202, responses={200: {"model": Plan, "description": "A dry run"}})
def submit_job(
    service: Service,
    request: Annotated[JobRequest, Body(openapi_examples=JOBS)],
    response: Response,
    dry_run: Annotated[bool, Query(description="List the trials and store nothing.")] = False,
    idempotency_key: IdempotencyKey = None,
) -> Job | Plan:
    """The job is on disk before this answers. A repeated `Idempotency-Key` gives the first job."""
    if dry_run:
        response.status_code = 200
        return service.yard.plan(request)
    job = service.yard.submit(request, idempotency_key)
    response.headers["Location"] = f"/api/v1/jobs/{job.id}"
    return job


@router.get("/jobs")
def list_jobs(
    service: Service,
    project: Name | None = None,
    state: JobState | None = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[Job]:
    """Newest first."""
    return service.yard.jobs(limit, cursor, project, state)


@router.get("/jobs/{id}")
def get_job(service: Service, id: Id) -> Job:
    return service.yard.job(id)


@router.delete("/jobs/{id}", status_code=204)
def delete_job(service: Service, id: Id) -> None:
    """With its results, for good. It must have ended."""
    service.yard.delete_job(id)


@router.post("/jobs/{id}/cancel")
def cancel_job(service: Service, id: Id) -> Job:
    """Results so far stay, and the other trials end as `cancelled`."""
    return service.yard.cancel(id)


@router.get("/jobs/{id}/results")
def list_results(
    service: Service,
    id: Id,
    status: Status | None = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[Result]:
    """Those that have ended so far, in the order of the plan."""
    return service.yard.results(id, limit, cursor, status)


@router.get("/jobs/{id}/comparison")
def get_comparison(service: Service, id: Id) -> Comparison:
    """For a job with a `baseline` or `against`: the verdicts so far."""
    return service.yard.comparison(id)


# The dependency gives an unknown job its 404 before the stream has begun.
@router.get(
    "/jobs/{id}/events", response_class=EventSourceResponse, dependencies=[Depends(get_job)]
)
async def follow_job(
    service: Service, id: Id, last_event_id: Annotated[int, Header(ge=0, lt=2**63)] = 0
) -> AsyncIterable[ServerSentEvent]:
    """A `result` event for each result, and a `job` event at each change, until the job ends."""
    sent = None
    while not service.is_stopping():
        # The job first: once it has ended, all its results can be read.
        job = await run_in_threadpool(service.yard.job, id)
        while results := await run_in_threadpool(service.yard.results_since, id, last_event_id):
            for result in results:
                yield ServerSentEvent(
                    event="result", id=str(result.id), raw_data=result.model_dump_json()
                )
            last_event_id = results[-1].id
        if job != sent:
            yield ServerSentEvent(event="job", raw_data=job.model_dump_json())
            sent = job
        if job.ended:
            return
        await asyncio.sleep(_EVENT_SECONDS)


@router.get("/results/{id}")
def get_result(service: Service, id: Id) -> ResultDetail:
    """With its samples, log and environment."""
    return service.yard.result(id)
