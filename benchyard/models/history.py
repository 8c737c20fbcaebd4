"""Series, their points and their changes."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from benchyard.messages import Better, Kind
from benchyard.models.device import Device
from benchyard.models.input import Id, Input, Line, Name, Scalar
from benchyard.models.source import Revision

Rule = Literal["step", "outlier", "creep", "wrong", "failed", "missing"]
Differences = dict[str, tuple[Any, Any]]
"""Each fact of the environment that changed, with its old and its new value."""


class Series(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: int
    project: str
    benchmark: str
    params: dict[str, Any]
    implementation: str
    threads: int
    device: Device
    cache: str
    metric: str
    unit: str
    better: Better
    estimated: bool
    joined_to: int | None
    """The series whose history now holds this one's points."""
    branches: list[str]
    """Those other than the default one on which it has points."""


class SeriesQuery(Input):
    project: Name | None = None
    benchmark: Line | None = None
    metric: Name | None = None
    implementation: Name | None = None
    kind: Kind | None = None
    search: Name | None = None
    """Words that the benchmark's name, its parameters or the device class must have."""


class Point(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    result: int
    job: int
    measured_at: datetime
    revision: Revision | None
    value: float
    low: float | None
    high: float | None
    environment: Differences | None = None
    """What changed since the point before, if anything did."""
    excluded: str | None = None
    """The reason. Such points are listed only when asked for."""


class Change(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    series: int
    rule: Rule
    result: int
    """The first point of the new level. For `missing`, the last one that arrived."""
    measured_at: datetime
    revision: Revision | None
    previous: int
    """The result before it."""
    previous_revision: Revision | None
    before: float | None
    after: float | None
    ratio: float | None
    """After over before, where both are above zero."""
    worse: bool
    provisional: bool
    recovered: bool
    environment: Differences
    alert: int | None


class Reasoned(Input):
    reason: Line


class Rename(Reasoned):
    benchmark: Line | None = None
    params: dict[Name, Scalar] | None = None
    implementation: Name | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.model_dump(exclude_none=True).keys() == {"reason"}:
            raise ValueError("needs a new `benchmark`, `params` or `implementation`")
        return self


class Join(Reasoned):
    into: Id


class Edit(BaseModel):
    id: int
    project: str
    kind: Literal["rename", "join", "exclude"]
    series: int | None
    into: int | None
    result: int | None
    reason: str
    created_at: datetime
    undone_at: datetime | None
