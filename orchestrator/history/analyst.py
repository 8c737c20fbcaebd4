"""Brings changes and alerts up to date with the stored results."""

import math
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict
from itertools import groupby

from benchyard.orchestrator.history import absences
from benchyard.orchestrator.history.findings import faults, moves
from benchyard.orchestrator.history.points import Points
from benchyard.orchestrator.history.replacements import apply_replacements
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.store.analyses import Analysed, Track
from benchyard.orchestrator.store.audits import Routine
from benchyard.stats.changes import analyse

_POINTS_AT_ONCE = 50_000
_MOST_TRACKS_AT_ONCE = 500


class Analyst:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Readers who come together would each do the same work.
        self._working = threading.Lock()

    def catch_up(self, project: str | None = None, seconds: float = math.inf) -> bool:
        """Everything, or as much as fits. True if nothing is left."""
        until = time.monotonic() + seconds
        if not self._working.acquire(timeout=min(seconds, threading.TIMEOUT_MAX)):
            return False
        try:
            if not all(self._analyse(x, until) for x in self._behind(project, None)):
                return False
            for routine in self._store.audits.due(project):
                if time.monotonic() > until:
                    return False
                self._audit(routine)
            return True
        finally:
            self._working.release()

    def catch_up_on(self, series_ids: Collection[int]) -> None:
        for some in self._behind(None, series_ids):
            self._analyse(some, math.inf)

    def _behind(self, project: str | None, ids: Collection[int] | None) -> Iterator[list[Track]]:
        some = self._store.analyses.behind(project, ids)
        while some:
            yield some
            some = self._store.analyses.behind(project, ids, after=some[-1][:2])

    def _analyse(self, behind: Sequence[Track], until: float) -> bool:
        def place(track: Track) -> tuple[str, str]:
            return track.project, track.branch

        for (project, branch), together in groupby(sorted(behind, key=place), place):
            left, count = list(together), 4
            while left:
                if time.monotonic() > until:
                    return False
                some, left = left[:count], left[count:]
                ids = [track.series_id for track in some]
                points, to_pack = self._store.analyses.points(project, ids, branch)
                analysed = [_analysed(track, points[track.series_id]) for track in some]
                self._store.analyses.save(project, branch, analysed, to_pack)
                usual = sum(map(len, points.values())) / len(some) + 1
                count = min(math.ceil(_POINTS_AT_ONCE / usual), 4 * count, _MOST_TRACKS_AT_ONCE)
        return True

    def _audit(self, routine: Routine) -> None:
        # A schedule has the same job every time, and says so itself when a night fails.
        is_schedule, deadlines = routine.name.startswith("schedule "), []
        is_upload = routine.name.startswith("upload ")
        for branch, stored in self._store.audits.visits(routine).items():
            visits = stored if is_upload else self._apply_replacements(stored)
            absent = list(absences.left_out(visits, is_fixed=is_schedule))
            # What Benchyard's own runs report comes and goes with caches and devices.
            if is_upload:
                absent += absences.dropped(visits, self._store.audits.sightings(visits, branch))
            if not is_schedule and (overdue_at := absences.overdue_at(visits)):
                if overdue_at <= routine.now:
                    absent += absences.silenced(visits)
                else:
                    deadlines.append(overdue_at)
            self._store.audits.save(routine.project, branch, absent)
        self._store.audits.finish(routine, min(deadlines, default=None))

    def _apply_replacements(self, visits: Sequence[absences.Visit]) -> list[absences.Visit]:
        return apply_replacements(
            visits,
            self._store.audits.read_details,
            lambda job: self._store.jobs.as_accepted(job)[0],
        )


def _analysed(track: Track, points: Points) -> Analysed:
    key, sound = (track.series_id, track.branch), points.sound()
    analysis = analyse(sound.values.tolist(), track.exact)
    found = list(moves(key, track.better, sound, analysis.changes))
    if len(sound) < len(points):
        found += faults(key, points)
    return Analysed(track, points, found, asdict(analysis.noise) if analysis.noise else None)
