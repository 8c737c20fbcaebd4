"""The search for the commit that made a case slower or broke it."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from benchyard.models.comparison import Verdict
from benchyard.models.input import Id, Input, Number
from benchyard.models.request import JobRequest
from benchyard.models.source import GitWord

Cause = Literal["code", "machine", "noise"]
Purpose = Literal["ends", "middle", "parent", "alone"]


class BisectionRequest(Input):
    """Either an `alert`, or a `job` that has `source.git`, with `good` and `bad`."""

    alert: Id | None = None
    job: JobRequest | None = None
    good: GitWord | None = None
    bad: GitWord | None = None
    budget_seconds: Number = Field(3600, gt=0, le=30 * 86_400)
    """No further job starts once its jobs have run this long."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        stated = [bool(x) for x in (self.job, self.good, self.bad)]
        if any(stated) if self.alert else not all(stated):
            raise ValueError("needs either `alert`, or `job`, `good` and `bad`")
        return self


class Commit(BaseModel):
    commit: str
    subject: str
    author: str


class Probe(BaseModel):
    """One of its A/B jobs."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    job: int
    purpose: Purpose
    """`alone`: the head's own changes on top of the base, past commits that do not build."""
    base: str
    head: str
    verdict: Verdict | None
    """Null while it runs."""
    ratio: float | None
    low: float | None
    high: float | None
    reason: str | None


class Bisection(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: int
    project: str
    alert: int | None
    state: Literal["running", "finished", "cancelled"]
    good: str
    bad: str
    case: str | None
    """The one that it follows, once the ends have been compared."""
    cause: Cause | None
    culprit: str | None
    """A full hash. Null if it could not tell, or if the code is not the cause."""
    ratio: float | None
    """The culprit over its parent."""
    share: float | None
    """How much of the whole step that is."""
    remaining: list[Commit]
    """The commits that it may still be, oldest first; at most 100. At best, the culprit alone."""
    skipped: list[str]
    """Commits that could not be built or measured."""
    summary: str
    probes: list[Probe]
    created_at: datetime
    ended_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.state != "running"
