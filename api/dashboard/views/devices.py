"""The fleet."""

from fastapi import APIRouter, Response

from benchyard import limits
from benchyard.api.context import Id
from benchyard.api.dashboard.visit import Administering, Reading, reload

router = APIRouter()


@router.get("/devices")
def devices_page(visit: Reading) -> Response:
    return visit.live_page(
        "devices.html",
        devices=visit.yard.devices(limits.PAGE_ITEMS).items,
        leased=visit.yard.store.outlook.leased(),
        drained=visit.yard.store.outlook.drained(),
        gaps=visit.yard.inventory().gaps,
    )


@router.post("/devices/{id}/drain")
def drain(visit: Administering, id: Id) -> Response:
    visit.yard.drain(id, True)
    return reload()


@router.post("/devices/{id}/resume")
def resume(visit: Administering, id: Id) -> Response:
    visit.yard.drain(id, False)
    return reload()
