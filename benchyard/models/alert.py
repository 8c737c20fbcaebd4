"""Groups of changes that need a person."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from benchyard.models.bisection import Cause
from benchyard.models.history import Change, Differences, Rule, Series
from benchyard.models.input import Id, Input, Line, Name, Several, Text
from benchyard.models.source import Revision
from benchyard.models.upload import Time

AlertKind = Literal["slower", "wrong", "failed", "missing"]
AlertState = Literal["provisional", "open", "confirmed", "dismissed", "fixed"]
LIVE: tuple[AlertState, ...] = ("provisional", "open", "confirmed")


class Moved(BaseModel):
    series: Series
    change: Change


class Note(BaseModel):
    text: str
    automatic: bool
    created_at: datetime


class Muting(Input):
    reason: Line
    until: Time


class MuteRequest(Muting):
    """It covers the changes that match all that it names."""

    project: Name = "default"
    benchmark: Line | None = None
    """A name, or a pattern such as `BM_Sort*`."""
    metric: Name | None = None
    rule: Rule | None = None
    alert: Id | None = None


class Mute(MuteRequest):
    id: int


class Alert(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: int
    project: str
    branch: str | None
    """Null is the default branch."""
    kind: AlertKind
    state: AlertState
    rule: Rule | None
    title: str
    ratio: float | None
    """Of the series that moved most."""
    phase: str | None
    """The metric that accounts for most of it."""
    good: Revision | None
    """The last revision at the old level."""
    bad: Revision | None
    environment: Differences
    series: int
    """How many moved."""
    changes: list[Moved]
    """Largest first. A list of alerts has the first 20 of each."""
    cause: Cause | None
    """What a re-run found: the code, the machine or its environment, or noise."""
    culprit: str | None
    bisection: int | None
    muted: Mute | None
    notes: list[Note]
    opened_at: datetime
    changed_at: datetime


class AlertQuery(Input):
    project: Name | None = None
    state: Several[AlertState] | None = None


class Triage(Input):
    state: Literal["open", "confirmed", "dismissed", "fixed"] | None = None
    note: Text | None = None
    mute: Muting | None = None
    """Null ends this alert's own muting."""

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.state or self.note or "mute" in self.model_fields_set):
            raise ValueError("needs a `state`, a `note` or a `mute`")
        return self
