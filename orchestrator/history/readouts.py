"""One stored result, as a comparison sees it."""

from typing import NamedTuple

from benchyard.messages import Better, Status
from benchyard.models import Device, Revision
from benchyard.orchestrator.plan import Case


class Value(NamedTuple):
    series: int
    unit: str
    better: Better
    cache: str
    exact: bool
    value: float
    points: int = 1
    """It is the median of so many."""


class Readout(NamedTuple):
    id: int
    status: Status
    error: str | None
    revision: Revision | None
    case_id: int
    case: Case
    device: Device
    values: dict[str, Value]
