"""Results that were measured elsewhere."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AwareDatetime, ConfigDict, Field, model_validator
from pydantic_core import to_json

from benchyard import limits
from benchyard.messages import Better, Kind
from benchyard.models.input import Id, Input, Integer, Line, Name, Scalar, Text
from benchyard.models.job import Job
from benchyard.spelling import unknown
from benchyard.units import UNITS

_FIRST_YEAR, _LAST_YEAR = datetime(1971, 1, 1, tzinfo=UTC), datetime(2500, 1, 1, tzinfo=UTC)


def is_plausible(time: datetime) -> bool:
    return _FIRST_YEAR <= time < _LAST_YEAR


def _plausible(time: datetime) -> datetime:
    if not is_plausible(time):
        raise ValueError("must lie between the years 1971 and 2500")
    return time


def _known(unit: str) -> str:
    if unit not in UNITS:
        raise ValueError(unknown("unit", unit[:80], ("s", "ms", "us", "ns", "B", "ops/s", "count")))
    return unit


def _storable(facts: dict[str, Any]) -> dict[str, Any]:
    text = to_json(facts, inf_nan_mode="constants")
    if text != to_json(facts, inf_nan_mode="null") or rb"\u0000" in text:
        raise ValueError("must not hold NaN, infinity or NUL")
    if len(text) > limits.FACTS_BYTES:
        raise ValueError(f"may have {limits.FACTS_BYTES // 1024} KiB")
    return facts


Time = Annotated[AwareDatetime, AfterValidator(_plausible)]
Facts = Annotated[dict[str, Any], AfterValidator(_storable)]
_Sample = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=-1e100, lt=1e100)]


class UploadedRevision(Input):
    commit: Name | None = None
    branch: Name | None = None
    """Default: the project's default branch."""
    time: Time | None = None
    dirty: bool = Field(False, strict=True)
    """Uncommitted work, which stays out of histories."""


class UploadedDevice(Input):
    model_config = ConfigDict(serialize_by_alias=True)

    kind: Kind
    device_class: Name = Field(alias="class")
    """What makes machines comparable, such as their model. Not a host's name."""
    simulated: bool = Field(False, strict=True)


class UploadedMetric(Input):
    unit: Annotated[str, AfterValidator(_known)]
    better: Better | None = None
    """Default: higher for a rate, else lower."""
    samples: Annotated[list[_Sample], Field(min_length=1)]

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if UNITS[self.unit].name not in ("", "%", "count") and (least := min(self.samples)) < 0:
            raise ValueError(f"samples[{self.samples.index(least)}] is negative")
        return self


class UploadedResult(Input):
    benchmark: Line
    params: dict[Name, Scalar] = Field(default_factory=dict)
    implementation: Name = "default"
    threads: Integer = Field(1, ge=1, le=2**20)
    measured_at: Time | None = None
    """Default: now."""
    revision: UploadedRevision | None = None
    """In place of the upload's."""
    status: Literal["ok", "wrong", "failed", "timeout", "skipped"] = "ok"
    error: Text | None = None
    info: Facts = Field(default_factory=dict)
    metrics: dict[Name, UploadedMetric] = Field(default_factory=dict)
    """Kept only if the status is `ok`."""

    @model_validator(mode="after")
    def _has_a_number(self) -> Self:
        if self.status == "ok" and not self.metrics:
            raise ValueError("needs `metrics`, or a `status` other than ok")
        time = self.metrics.get("time")
        if time and (UNITS[time.unit].name != "s" or time.better == "higher"):
            raise ValueError(
                f"metrics.time is a duration, of which less is better; "
                f"give this metric in {time.unit!r} another name"
            )
        return self


class Upload(Input):
    project: Name = "default"
    name: Name | None = None
    """Uploads of one name are expected to hold the same cases."""
    revision: UploadedRevision | None = None
    device: UploadedDevice
    environment: Facts = Field(default_factory=dict)
    """Versions and settings. A change from one upload to the next is marked in the history."""
    results: Annotated[list[UploadedResult], Field(min_length=1, max_length=limits.TRIALS_IN_A_JOB)]


class ImportOptions(Input):
    """Each takes the place of what the file says."""

    project: Name | None = None
    name: Name | None = None
    format: Name | None = None
    commit: Name | None = None
    branch: Name | None = None
    commit_time: Time | None = None
    measured_at: Time | None = None
    kind: Kind | None = None
    device_class: Name | None = None
    simulated: bool | None = None


class ExportQuery(Input):
    format: Literal["csv", "jsonl", "google-benchmark"] = "csv"
    project: Name | None = None
    job: Id | None = None


class UploadedJob(Job):
    repeated: int
    """How many of its results had been stored before. If all, this is the job that holds them."""
