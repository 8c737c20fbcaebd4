"""Jobs that are submitted by the clock."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from benchyard.models.input import Input, Name, Number
from benchyard.models.job import Counts
from benchyard.models.page import Page
from benchyard.models.request import JobRequest
from benchyard.models.upload import Time

FiringState = Literal["starting", "running", "ran", "partial", "failed", "missed", "skipped"]
_MONTH = 30 * 86_400


class ScheduleRequest(Input):
    name: Name
    """Unique within the job's project."""
    cron: Name
    """Five fields, or a word such as `@nightly`."""
    timezone: Name = "UTC"
    job: JobRequest
    paused: bool = Field(False, strict=True)
    budget_seconds: Number | None = Field(None, gt=0, le=_MONTH)
    """A sweep ends this long after it fired. The next one starts with what did not run."""
    follow_up_seconds: Number = Field(1800, ge=0, le=_MONTH)
    """Device time for confirming and bisecting each of a sweep's alerts. 0 turns that off."""


class ScheduleChange(Input):
    """As for a new schedule. Only what is stated changes."""

    name: Name | None = None
    cron: Name | None = None
    timezone: Name | None = None
    job: JobRequest | None = None
    paused: bool | None = Field(None, strict=True)
    budget_seconds: Number | None = None
    follow_up_seconds: Number | None = None


class Firing(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: int
    schedule: int
    slot: datetime
    state: FiringState
    """`partial`: some results are not ok. `skipped`: the sweep before was still running."""
    reason: str | None
    job: int | None
    counts: Counts | None


class Schedule(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: int
    project: str
    name: str
    cron: str
    timezone: str
    explanation: str
    job: dict[str, Any]
    """With its secrets masked. Sent back so, they keep their values."""
    paused: bool
    budget_seconds: float | None
    follow_up_seconds: float
    next_firings: list[datetime]
    last_firing: Firing | None


class PreviewQuery(Input):
    cron: Name
    timezone: Name = "UTC"
    after: Time | None = None
    """Default: now."""
    count: int = Field(5, ge=1, le=1000)


class Preview(Page[datetime]):
    explanation: str
