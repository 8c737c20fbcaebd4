"""Who is told of sweeps and alerts."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from benchyard.models.input import Input, Line, Name, Several

Event = Literal["digest", "alert"]
TargetKind = Literal["apprise", "webhook"]


class TargetRequest(Input):
    url: Line = Field(repr=False)
    """An Apprise URL, or an http or https one for a signed webhook. It is never shown again."""
    kind: TargetKind | None = None
    """Default: `webhook` for http and https, else `apprise`."""
    name: Name | None = None
    project: Name | None = None
    """Default: all of them."""
    events: Several[Event] = ["digest", "alert"]  # noqa: RUF012 (Pydantic copies it)


class Target(BaseModel):
    id: int
    name: str
    kind: TargetKind
    project: str | None
    events: list[Event]


class NewTarget(Target):
    model_config = ConfigDict(use_attribute_docstrings=True)

    secret: str | None
    """What a webhook's requests are signed with. It is shown this once."""


class Notice(BaseModel):
    id: int
    target: int
    title: str
    state: Literal["waiting", "delivered", "abandoned"]
    attempts: int
    error: str | None
    created_at: datetime
