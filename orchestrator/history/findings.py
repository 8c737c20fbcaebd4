"""A track's changes, and which of them are the ones that were found before."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from benchyard.messages import Better
from benchyard.models.alert import AlertKind
from benchyard.models.history import Rule
from benchyard.orchestrator.history.points import Points
from benchyard.stats.changes import Change

_RECENT_POINTS = 30
_WIDEST_WINDOW = 100
_GROWTH, _SLACK = 1.5, 0.02
_KEPT = ("id", "alert_id", "judged_after", "judged_points")
_WANDER = 3
"""How far a change may move between two analyses and still be the same one."""


@dataclass(frozen=True)
class Found:
    """A row of `changes`."""

    series_id: int
    branch: str
    rule: Rule
    result_id: int
    previous_id: int
    occasion: str
    window: list[str] = field(default_factory=list)
    before: float | None = None
    after: float | None = None
    worse: bool = True
    provisional: bool = False
    recovered: bool = False
    recent: bool = True
    """Otherwise it is old news, as in an imported history, and nobody is told of it."""
    withdrawn: bool = False
    points: int = 0
    judged_after: float | None = None
    judged_points: int | None = None
    good_id: int | None = None
    bad_id: int | None = None
    alert_id: int | None = None
    id: int | None = None

    @property
    def kind(self) -> AlertKind:
        return self.rule if self.rule in ("wrong", "failed", "missing") else "slower"

    @property
    def ratio(self) -> float | None:
        before, after = self.before or 0, self.after or 0
        return after / before if before > 0 and 0 < after / before < math.inf else None

    @property
    def size(self) -> float:
        return _size(self.before or 0, self.after or 0)

    def outgrows(self, judged: Found) -> bool:
        """Whoever accepted 3% did not accept 30%."""
        if judged.judged_after is None:
            return False
        return self.size > _GROWTH * _size(judged.before or 0, judged.judged_after) + _SLACK


def _size(before: float, after: float) -> float:
    """On logarithms. To or across zero, as a factor of a thousand."""
    if before == after:
        return 0.0
    is_plain = (before > 0) == (after > 0) and before and after
    return abs(math.log(abs(after)) - math.log(abs(before))) if is_plain else math.log(1000)


type Key = tuple[int, str]
"""A track's series and branch."""


def moves(key: Key, better: Better, points: Points, changes: Sequence[Change]) -> Iterator[Found]:
    for x in changes:
        doubt = range(max(x.earliest, 1), x.latest + 1)[:_WIDEST_WINDOW]
        yield Found(
            *key,
            rule=x.rule,
            result_id=points[x.index].result,
            previous_id=points[x.index - 1].result,
            occasion=points.occasion(x.index),
            window=[points.occasion(index) for index in doubt],
            good_id=points[max(x.earliest, 1) - 1].result,
            bad_id=points[-1 if x.rule == "creep" else x.latest].result,
            before=x.before,
            after=x.after,
            worse=(x.after > x.before) == (better == "lower"),
            provisional=x.provisional,
            points=min(len(points) - x.index, _RECENT_POINTS),
            recovered=x.recovered_at is not None,
            recent=x.rule == "creep" or len(points) - x.index <= _RECENT_POINTS,
        )


def faults(key: Key, points: Points) -> Iterator[Found]:
    """One for each spell of wrong or failed results, if the case has worked before."""
    kinds = [status.replace("timeout", "failed") for status in points.statuses()]
    spells = [(kind, next(each)) for kind, each in groupby(range(len(kinds)), kinds.__getitem__)]
    worked = [index for kind, index in spells if kind == "ok"]
    for kind, index in spells:
        if kind != "ok" and worked and worked[0] < index:
            yield Found(
                *key,
                rule="wrong" if kind == "wrong" else "failed",
                result_id=points[index].result,
                previous_id=points[index - 1].result,
                occasion=points.occasion(index),
                recovered=worked[-1] > index,
            )


def reconcile(old: Sequence[Found], new: Sequence[Found], points: Points) -> list[Found]:
    """The track's changes as they now stand. One that is the same keeps its id and its alert."""
    places = points.places() if old else {}
    candidates = sorted(
        (distance, earlier, later)
        for earlier, x in enumerate(old)
        for later, y in enumerate(new)
        if (x.kind, x.worse) == (y.kind, y.worse)
        and not y.outgrows(x)
        and (distance := _distance(x, y, places)) is not None
    )
    kept, continued = list(new), set[int]()
    for _, earlier, later in candidates:
        if earlier not in continued and kept[later].id is None:
            continued.add(earlier)
            kept[later] = replace(new[later], **{x: getattr(old[earlier], x) for x in _KEPT})
    gone = (x for index, x in enumerate(old) if index not in continued)
    return kept + [_ended(x, points) for x in gone if x.alert_id or x.rule == "missing"]


def _distance(old: Found, new: Found, places: dict[int, int]) -> int | None:
    if old.occasion == new.occasion or old.result_id == new.result_id:
        return 0
    # A step outlives the loss of its first point. An outlier was that point.
    is_beheaded = old.result_id not in places and not (old.provisional or old.withdrawn)
    if is_beheaded and old.previous_id == new.previous_id:
        return 1
    # A faint step may vanish and return. A spike that was withdrawn is over.
    if (old.withdrawn and old.provisional) or old.result_id not in places:
        return None
    was, now = places[old.result_id], places[new.result_id]
    # Commits that are measured late narrow the range.
    is_inside = places.get(old.previous_id, was) < now <= was
    is_near = old.kind == "slower" and abs(was - now) <= (1 if old.provisional else _WANDER)
    is_same = is_inside or is_near or old.occasion in new.window or new.occasion in old.window
    return abs(was - now) if is_same else None


def _ended(change: Found, points: Points) -> Found:
    if change.rule == "missing" and points:
        is_back = points.has_any_after(change.result_id)
        return replace(change, recovered=is_back, withdrawn=is_back and change.provisional)
    last = (points[x] for x in range(len(points))[-1 if change.provisional else -5 :])
    latest = [x.value for x in last if x.status == "ok"]
    recovered = change.recovered
    if latest and change.before is not None and change.after is not None:
        level = statistics.median(latest)
        recovered |= abs(level - change.before) < abs(level - change.after)
    return replace(change, withdrawn=True, recovered=recovered)
