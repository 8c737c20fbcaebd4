import tempfile

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from benchyard import limits
from benchyard.api.bodies import bounded_chunks
from benchyard.api.context import Service
from benchyard.models import Snapshot

router = APIRouter(tags=["jobs"])
_TAR = {"requestBody": {"required": True, "content": {"application/x-tar": {}}}}


@router.post("/snapshots", status_code=201, openapi_extra=_TAR)
async def add_snapshot(service: Service, request: Request) -> Snapshot:
    """Takes a tar archive. The answer can be a job's `source.revision` or `baseline`."""
    with tempfile.TemporaryFile() as archive:
        async for chunk in bounded_chunks(request, limits.SNAPSHOT_BYTES):
            archive.write(chunk)
        return await run_in_threadpool(service.yard.snapshot, archive)
