import tempfile
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from benchyard import limits
from benchyard.api.bodies import JsonRoute, bounded_chunks
from benchyard.api.context import IdempotencyKey, Service
from benchyard.models import ExportQuery, ImportOptions, Upload, UploadedJob
from benchyard.models.input import Name
from benchyard.orchestrator import exporting
from benchyard.orchestrator.store.archives import MAGIC

router = APIRouter(route_class=JsonRoute, tags=["uploads and exports"])
_RAW = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}
_FILES = {
    "csv": ("text/csv; charset=utf-8", "results.csv"),
    "jsonl": ("application/jsonl", "results.jsonl"),
    "google-benchmark": ("application/json", "results.json"),
    "full": ("application/vnd.sqlite3", "benchyard.db"),
}


@router.post("/results", status_code=201)
async def upload_results(
    service: Service, upload: Upload, idempotency_key: IdempotencyKey = None
) -> UploadedJob:
    """All of it is stored, or none. The same upload twice is stored once."""
    # Were this function not async, FastAPI would go to a thread again to check its answer.
    return await run_in_threadpool(service.yard.intake.upload, upload, idempotency_key)


@router.post("/imports", status_code=201, openapi_extra=_RAW)
async def import_file(
    service: Service,
    request: Request,
    options: Annotated[ImportOptions, Query()],
    idempotency_key: IdempotencyKey = None,
) -> UploadedJob:
    """Takes another tool's file, an archive of such files, or a full export."""

    def most_bytes(start: bytes) -> int:
        return (
            limits.ARCHIVE_BYTES if MAGIC.startswith(start[: len(MAGIC)]) else limits.IMPORT_BYTES
        )

    with tempfile.SpooledTemporaryFile(limits.BODY_BYTES) as file:
        async for chunk in bounded_chunks(request, most_bytes):
            file.write(chunk)
        take = service.yard.intake.import_file
        return await run_in_threadpool(take, file, options, idempotency_key)


@router.get("/export", response_class=StreamingResponse)
def export(service: Service, query: Annotated[ExportQuery, Query()]) -> StreamingResponse:
    return StreamingResponse(exporting.export(service.yard.store, query), **_as(query.format))


@router.post("/export/full", response_class=StreamingResponse)
def export_fully(service: Service, project: Name | None = None) -> StreamingResponse:
    """All that is stored, for `POST /imports`. It has jobs as posted, secrets included."""
    return StreamingResponse(exporting.export_fully(service.yard.store, project), **_as("full"))


def _as(format: str) -> dict[str, Any]:
    media_type, name = _FILES[format]
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return {"media_type": media_type, "headers": headers}
