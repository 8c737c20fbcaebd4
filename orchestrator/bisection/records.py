"""What a bisection stores. With these, a restarted service carries on where it was."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from benchyard.models.alert import AlertKind
from benchyard.models.bisection import Cause, Commit, Purpose
from benchyard.models.comparison import Verdict


class Task(BaseModel):
    job: dict[str, Any]
    good: str
    bad: str
    budget_seconds: float
    kind: AlertKind | None = None
    """This and the rest are what an alert claims."""
    metric: str | None = None
    device_class: str | None = None
    levels: dict[str, tuple[float, float]] = {}
    """Each case's value before and after."""
    is_whole: bool = True
    """The job has all of the alert's cases."""


class Question(BaseModel):
    """An A/B job."""

    model_config = ConfigDict(frozen=True)

    purpose: Purpose
    base: str
    head: str
    effort: int = 0
    pairs: int | None = None
    """Default: as many as a verdict takes."""
    threshold: float | None = None
    is_timed: bool = True
    """Otherwise only the two statuses matter."""
    takes_conflicts: bool = False
    """For `alone`: lines that skipped commits also changed are the head's, and not the base's."""


class Evidence(BaseModel):
    """What it found, for one case."""

    verdict: Verdict
    reason: str | None = None
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    base: float | None = None
    base_works: bool = False
    failures: list[str] = []
    """How the head failed, without what varies from run to run."""
    definition_changed: bool = False
    case: str = ""
    device_class: str = ""
    entry: dict[str, Any] | None = None
    """Of a job that runs this case alone."""
    seconds: float = 0.0


class Standing(BaseModel):
    """As in `Bisection`."""

    case: str | None = None
    cause: Cause | None = None
    culprit: str | None = None
    ratio: float | None = None
    share: float | None = None
    remaining: list[Commit] = []
    skipped: list[str] = []
    summary: str = "Comparing the two ends."
