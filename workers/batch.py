"""What passes between the dispatcher and a worker."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from benchyard.messages import Better, Reading, Report, Status, Subject
from benchyard.models import Measure
from benchyard.models.comparison import Side
from benchyard.stats.paired import Judgement
from benchyard.stats.summary import Estimate
from benchyard.workers.sources.build import Build


class Question(BaseModel):
    """Which benchmarks does this file, folder or harness hold in this build?"""

    subject: Subject
    build: Build
    params: dict[str, Any]
    measure: Measure


@dataclass(frozen=True)
class Finding:
    subject: Subject
    found: list[dict[str, Any]]
    status: Status
    error: str | None
    log: str


class Recipe(BaseModel):
    """What the trials of one benchmark share, on one side of a job."""

    subject: Subject = Subject()
    measure: Measure = Measure()
    build: Build | None = None
    revision_side: Side | None = None
    """In a job that compares two revisions: the one that it is."""
    compared: int = 0
    """The number of pairs of trials in the job."""
    definition: str | None = None
    surveys: list[Question] = []
    """In place of all that: the one trial of a job that is still `planning` asks these."""


@dataclass(frozen=True)
class Trial:
    position: int
    """Its place in the job."""
    recipe: Recipe
    params: dict[str, Any]
    implementation: str
    threads: int
    pair: int | None = None
    """The position of the base, for both sides of a pair."""


@dataclass(frozen=True)
class Measurement:
    unit: str
    better: Better
    estimated: bool
    estimate: Estimate
    best: tuple[float, int]
    """A sample and its index."""
    worst: tuple[float, int]
    rounds: list[list[float]]

    @classmethod
    def of(cls, kind: Reading, rounds: list[list[float]], estimate: Estimate) -> Measurement:
        samples = rounds[0] if len(rounds) == 1 else [x for each in rounds for x in each]
        lowest, highest = ((pick, samples.index(pick)) for pick in (min(samples), max(samples)))
        best, worst = (lowest, highest) if kind.better == "lower" else (highest, lowest)
        return cls(kind.unit, kind.better, kind.estimated, estimate, best, worst, rounds)


@dataclass(frozen=True)
class Outcome:
    position: int
    status: Status
    error: str | None = None
    checked: bool = False
    info: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Measurement] = field(default_factory=dict)
    environment: dict[str, Any] = field(default_factory=dict)
    log: str = ""
    judgement: Judgement | None = None
    """With the head of a pair."""
    findings: list[list[Finding]] | None = None
    """For each question of a survey."""

    @classmethod
    def of_fault(cls, position: int, report: Report, environment: dict[str, Any]) -> Outcome:
        error = report.error
        # A crash has no traceback, and its last words say more than its signal does.
        if report.status in ("failed", "timeout") and error and "\n" not in error and report.log:
            # Python's dump of a crash starts with the innermost frame.
            _, crashed, dump = report.log.rpartition("Fatal Python error")
            lines = (crashed + dump).splitlines()[:6] if crashed else report.log.splitlines()[-8:]
            error = "\n".join([error, *(line[:300] for line in lines if line)])
        return cls(
            position, report.status, error, report.checked, environment=environment, log=report.log
        )


@dataclass(frozen=True)
class Progress:
    outcomes: list[Outcome]
    done: bool
    """The worker will do no more. Trials without an outcome did not fit into the lease."""
