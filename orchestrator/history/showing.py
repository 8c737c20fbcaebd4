"""A track as users see it. A page draws all of its points, but describes only a few."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from math import isnan
from typing import Any

from pydantic import TypeAdapter

from benchyard.models import Point
from benchyard.models.history import Differences
from benchyard.orchestrator.history.points import Points

_POINTS = TypeAdapter(list[Point])


@dataclass(frozen=True)
class History:
    points: Points
    marks: Mapping[int, Differences]
    """For each index at which the environment changed, how it did."""
    excluded: Mapping[int, str]
    """Results, with the reasons."""

    def __len__(self) -> int:
        return len(self.points)

    def at(self, indices: Iterable[int]) -> list[Point]:
        return _POINTS.validate_python(self.documents(indices))

    def documents(self, indices: Iterable[int]) -> list[dict[str, Any]]:
        """Each as a `Point` would dump itself, at a third of the cost of making one."""
        wanted = list(indices)
        rows, commits = self.points.rows.take(wanted).tolist(), self.points.commits.of_revision
        moment, documents = datetime.fromtimestamp, []
        for index, row in zip(wanted, rows, strict=True):
            result, job, revision_id, _, _, measured_at, value, low, high, _ = row
            commit, time, _, branch = commits[revision_id]
            made_at = time and moment(time, UTC)
            revision = {"commit": commit, "branch": branch, "time": made_at, "dirty": False}
            documents.append(
                {
                    "result": result,
                    "job": job,
                    "measured_at": moment(round(measured_at * 1000) / 1000, UTC),
                    "revision": revision if revision_id else None,
                    "value": value,
                    "low": None if isnan(low) else low,
                    "high": None if isnan(high) else high,
                    "environment": self.marks.get(index),
                    "excluded": self.excluded.get(result),
                }
            )
        return documents
