"""A job, expanded."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel

from benchyard.messages import Status
from benchyard.models import Revision
from benchyard.models.comparison import Side
from benchyard.orchestrator.fleet import ANY_DEVICE, AnyOf, DeviceClass
from benchyard.workers.batch import Recipe
from benchyard.workers.sources.build import Build


class Checkout(BaseModel):
    """One of a job's revisions, as it was resolved when the job was accepted."""

    side: Side | None
    build: Build
    revision: Revision | None = None
    error: str | None = None
    history: str | None = None
    """The branch whose history its results enter. The default branch is the empty one."""


class Case(NamedTuple):
    benchmark: str
    params: dict[str, Any]
    implementation: str
    threads: int


class Ending(NamedTuple):
    """The result of a trial that cannot run."""

    status: Status
    error: str
    log: str | None = None
    excused: bool = False
    """The benchmark skipped itself."""


class PlannedTrial(NamedTuple):
    case: Case
    device_class: DeviceClass
    recipe: int
    revision: Revision | None = None
    ending: Ending | None = None
    side: Side | None = None
    pair: int | None = None
    any_of: AnyOf = ANY_DEVICE


@dataclass(frozen=True)
class JobPlan:
    recipes: list[Recipe]
    trials: list[PlannedTrial]
    history: str | None = None
