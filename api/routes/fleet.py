from typing import Annotated

from fastapi import APIRouter, Body

from benchyard.api.bodies import JsonRoute
from benchyard.api.context import DEFAULT_LIMIT, Cursor, Id, Limit, Service
from benchyard.models import BenchmarkInfo, Device, DeviceChange, Page

router = APIRouter(route_class=JsonRoute, tags=["fleet"])


@router.get("/devices")
def list_devices(
    service: Service, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[Device]:
    return service.yard.devices(limit, cursor)


@router.patch("/devices/{id}")
def change_device(
    service: Service, id: Id, change: Annotated[DeviceChange, Body(examples=[{"drain": True}])]
) -> Device:
    """Drain a device, or put it back to work, which also ends its quarantine."""
    return service.yard.drain(id, change.drain)


@router.delete("/devices/{id}", status_code=204)
def forget_device(service: Service, id: Id) -> None:
    """Stop planning for a device that is away. Its results stay, and it may come back."""
    service.yard.forget_device(id)


@router.get("/benchmarks")
def list_benchmarks(
    service: Service, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[BenchmarkInfo]:
    """The installed benchmarks, with their parameters."""
    return service.yard.benchmarks(limit, cursor)
