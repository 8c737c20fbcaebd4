"""A history's points, and their order."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ROW = np.dtype(
    [
        *((x, "<i8") for x in ("result", "job", "revision", "environment", "device")),
        *((x, "<f8") for x in ("measured_at", "value", "low", "high")),
        ("history", "<i8"),
    ]
)
"""A point among many. An id that it lacks is 0, and a number NaN.

Packs store it, so a change here needs a migration that empties them.
"""
Rows = NDArray[np.void]
type Setting = tuple[int | None, int | None]
"""A result's environment and device."""
type Commit = tuple[str | None, float | None, int | None, str | None]
"""A revision's hash, time, depth and branch, each if it is known."""


class StoredPoint(NamedTuple):
    result: int
    job: int
    measured_at: float
    commit: str | None
    commit_time: float | None
    depth: int | None
    """Its commit's place among the first parents, where the repository is known."""
    status: str
    value: float
    """Zero unless the status is `ok`."""


class Commits:
    """By the ids of revisions, which include 0 for none."""

    def __init__(self, of_revision: Mapping[int, Commit]) -> None:
        self.of_revision = of_revision
        self._ids = np.array(sorted(of_revision))
        self._columns = _columns([of_revision[x][:3] for x in self._ids.tolist()])

    def in_order(self, rows: Rows) -> Rows:
        if len(rows) < 2:
            return rows
        own = self._ids.searchsorted(rows["revision"])
        order = _order(rows["result"], rows["measured_at"], *(x[own] for x in self._columns))
        return rows.take(order)


class Points:
    """A track's, in order. There may be thousands, of which few are looked at one by one."""

    def __init__(self, rows: Rows, commits: Commits, faults: Mapping[int, str]) -> None:
        """`faults` has the status of each result that is not `ok`."""
        self.rows, self.commits, self._faults = rows, commits, faults
        self.results, self.values = rows["result"], rows["value"]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> StoredPoint:
        result, job, revision, _, _, measured_at, value, *_ = self.rows.item(index)
        commit, status = self.commits.of_revision[revision][:3], self._faults.get(result, "ok")
        return StoredPoint(result, job, measured_at, *commit, status, value)

    def statuses(self) -> list[str]:
        return [self._faults.get(x, "ok") for x in self.results.tolist()]

    def sound(self) -> Points:
        if not self._faults:
            return self
        return Points(self.rows[~np.isin(self.results, list(self._faults))], self.commits, {})

    def places(self) -> dict[int, int]:
        """Each result's index."""
        return dict(zip(self.results.tolist(), range(len(self)), strict=True))

    def switches(self) -> dict[int, tuple[Setting, Setting]]:
        """The indices whose setting is not that of the point before, with both."""
        settings: NDArray[Any] = self.rows[["environment", "device"]]
        return {
            x + 1: (settings.item(x), settings.item(x + 1))
            for x in np.flatnonzero(settings[:-1] != settings[1:]).tolist()
        }

    def has_any_after(self, result: int) -> bool:
        """By when they were stored."""
        return bool(self.results.max(initial=0) > result)

    def occasion(self, index: int) -> str:
        """What is new at a point. Series that move on the same occasion share an alert."""
        point, before = self[index], self[index - 1]
        if point.commit and point.commit != before.commit:
            return point.commit
        # A job may hold a whole history.
        is_alone = point.job not in (before.job, *self.rows["job"][index + 1 : index + 2])
        return f"job {point.job}" if is_alone else f"at {point.measured_at}"


def in_order(points: Iterable[StoredPoint]) -> list[StoredPoint]:
    listed = list(points)
    if len(listed) < 2:
        return listed
    results, times = np.array([x[0] for x in listed]), np.array([x[2] for x in listed])
    return [listed[x] for x in _order(results, times, *_columns([x[3:6] for x in listed])).tolist()]


def _columns(commits: Sequence[tuple[Any, ...]]) -> list[NDArray[Any]]:
    """A hash becomes a number that sorts as it does, and whatever is unknown becomes 0."""
    names, times, depths = zip(*commits, strict=True)
    numbers = {x: number for number, x in enumerate(sorted(filter(None, set(names))), 1)}
    return [np.array([x or 0 for x in each]) for each in (map(numbers.get, names), times, depths)]


def _order(
    result: NDArray[Any], measured_at: NDArray[Any], *of_commit: NDArray[Any]
) -> NDArray[np.intp]:
    """By git where it is known, else by the commit's time, else by the time of measuring."""
    measured = np.lexsort((result, measured_at))
    commit, stated, depth = (x[measured] for x in of_commit)
    # In whole microseconds, so that times which tie still do after the sums below.
    alone = (np.where(stated, stated, measured_at[measured]) * 1e6).astype(np.int64)
    # A commit goes by one time, so that its points stay together: the last one stated, if any is.
    _, chosen, own = np.unique(commit, return_index=True, return_inverse=True)
    last = chosen.copy()
    np.maximum.at(last, own, np.arange(len(own)))
    np.maximum.at(chosen, own[stated != 0], np.flatnonzero(stated))
    times, depths = alone[chosen], depth[chosen]
    # Commits' times can tie and go backwards. Here they rise with depth.
    placed = np.argsort(depths, kind="stable")[np.count_nonzero(depths == 0) :]
    apart = 1000 * np.arange(len(placed))
    times[placed] = np.maximum.accumulate(times[placed] - apart) + apart
    ranks = np.where(commit, last[own] + 1, 0)
    return measured[np.lexsort((ranks, np.where(commit, times[own], alone)))]
