from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from benchyard.models.comparison import Side
from benchyard.models.device import DeviceState

JobState = Literal["planning", "queued", "running", "finished", "cancelled"]
ENDED: tuple[JobState, ...] = ("finished", "cancelled")


class Counts(BaseModel):
    """Of results."""

    total: int
    ok: int
    wrong: int
    failed: int
    timeout: int
    skipped: int
    cancelled: int

    @property
    def done(self) -> int:
        return self.ok + self.wrong + self.failed + self.timeout + self.skipped + self.cancelled


class Waiting(BaseModel):
    """A device class that the job needs and does not hold."""

    device_class: str
    state: DeviceState
    """That of the class's most available device."""
    reason: str
    until: datetime


class Job(BaseModel):
    id: int
    project: str
    name: str | None
    state: JobState
    priority: int
    is_comparison: bool
    is_upload: bool
    schedule: int | None = None
    counts: Counts
    waiting: list[Waiting]
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.state in ENDED


class PlannedTrial(BaseModel):
    benchmark: str
    params: dict[str, Any]
    implementation: str
    threads: int
    device_class: str
    side: Side | None
    skipped: str | None
    """Why it cannot run, if so."""


class Plan(BaseModel):
    """The trials that a job would have."""

    total: int
    items: list[PlannedTrial]
    undiscovered: list[str]
    """Files and harnesses, whose cases only a worker can list."""
    next: None = None
