"""Cases and metrics that have stopped arriving, judged from the latest jobs of one routine."""

import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from benchyard.orchestrator.history.points import StoredPoint, in_order

JOBS_LOOKED_AT = 30
HABIT = 3
"""A case or a metric is expected once it has been in this many jobs."""
_BURST_SECONDS = 3000
_FEWEST_GAPS = 4
_PATIENCE = 3.5
"""In usual gaps: enough for a nightly job that rests at weekends."""

Subject = tuple[int, int]
"""A case and a device class."""


@dataclass(frozen=True)
class Visit:
    """What one job brought to one branch."""

    latest: StoredPoint
    created_at: float
    results: Mapping[Subject, int]
    unmeasured: Collection[Subject]
    """Those of them that have no metrics, having failed or run out of time."""


class Sighting(NamedTuple):
    """When a metric that a routine has been in the habit of bringing came last."""

    series: int
    subject: Subject
    job: int
    result: int


class Absence(NamedTuple):
    subject: Subject
    last_result: int
    occasion: str
    provisional: bool
    series: int | None = None
    """If the case still arrives, and only this metric of it does not."""


def left_out(visits: Sequence[Visit], is_fixed: bool) -> Iterator[Absence]:
    """Unless the routine `is_fixed`, a job that shares no case with another is a different one."""
    ordered = sort_visits(visits)
    seen = Counter(subject for x in visits for subject in x.results)
    arrived_later = set[Subject]()
    for index, visit in reversed(list(enumerate(ordered))):
        gone = [x for x in visit.results if x not in arrived_later and seen[x] >= HABIT]
        arrived_later |= visit.results.keys()
        later = [
            x.latest.job
            for x in ordered[index + 1 :]
            if gone and (is_fixed or not x.results.keys().isdisjoint(visit.results))
        ]
        for subject in gone if later else ():
            yield Absence(subject, visit.results[subject], f"job {later[0]}", len(later) == 1)


def dropped(visits: Sequence[Visit], sightings: Iterable[Sighting]) -> Iterator[Absence]:
    """Metrics whose case has been measured without them since."""
    ordered = sort_visits(visits)
    places = {x.latest.job: index for index, x in enumerate(ordered)}
    for series, subject, job, result in sightings:
        later = [
            x.latest.job
            for x in ordered[places.get(job, len(ordered)) + 1 :]
            if x.results.get(subject, 0) > result and subject not in x.unmeasured
        ]
        if later:
            yield Absence(subject, result, f"job {later[0]}", len(later) == 1, series)


def sort_visits(visits: Sequence[Visit]) -> list[Visit]:
    by_result = {x.latest.result: x for x in visits}
    return [by_result[x.result] for x in in_order(x.latest for x in visits)]


def overdue_at(visits: Sequence[Visit]) -> float | None:
    """None unless the jobs come at a steady pace."""
    times = sorted(x.created_at for x in visits)
    gaps = [gap for a, b in pairwise(times) if (gap := b - a) > _BURST_SECONDS]
    if len(gaps) < _FEWEST_GAPS:
        return None
    usual = statistics.median(gaps)
    is_steady = sum(abs(gap / usual - 1) < 0.2 for gap in gaps) >= 0.7 * len(gaps)
    return times[-1] + _PATIENCE * usual if is_steady else None


def silenced(visits: Sequence[Visit]) -> Iterator[Absence]:
    """All that came last, for a routine that is overdue."""
    last = max(visits, key=lambda x: x.created_at)
    for visit in (x for x in visits if last.created_at - x.created_at <= _BURST_SECONDS):
        for subject, result in visit.results.items():
            yield Absence(subject, result, f"after job {last.latest.job}", False)
