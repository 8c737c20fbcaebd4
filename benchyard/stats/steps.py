"""Where a series changes level: propose many places, then drop the weakest until all stand."""

import heapq
import math
from typing import Any

import numpy as np

from benchyard.stats.noise import Floats, student

SHORTEST = 3
_TAIL = 1e-5
"""The chance that noise passes for a step up, at one place."""
_SMALLEST = 0.012
_WIDTHS = (3, 8, 24, 72, 216)
_PROPOSED_T = 3.0
_MOST_DRIFT = 0.95
DOUBT = 7.4
"""How far t squared may fall from its best: the 95% range of a change point."""


def means(points: Floats, bounds: list[int]) -> Floats:
    """For each point, the mean of its segment."""
    edges = np.array(bounds)
    lengths = edges[1:] - edges[:-1]
    levels: Floats = np.add.reduceat(points, edges[:-1]) / lengths
    return levels.repeat(lengths)


class Steps:
    """Tests of a step in noise of which each point keeps a share, `drift`, of the one before."""

    def __init__(self, points: Floats, deviation: Floats, wander: float) -> None:
        self.points, self.deviation, self.wander = points, deviation, wander
        # The drift that gives this much wander between points nine apart.
        drift = 0.0
        for _ in range(6):
            drift = min(1 - (1 - drift**9) / (1 + wander), _MOST_DRIFT)
        self.drift = drift
        self.fresh = np.concatenate(([0.0], points[1:] - drift * points[:-1]))
        # Noisier points count for less, within a range that running sums can hold.
        assumed = np.maximum(deviation, deviation.max() / 30)
        self.weights = np.square(assumed.min() / assumed)
        self.counts = np.concatenate(([0.0], self.weights.cumsum()))
        self.sums = np.concatenate(([0.0], (self.weights * self.fresh).cumsum()))
        self.totals = np.concatenate(([0.0], points.cumsum()))
        self.fresh_noise = assumed.min() * deviation / assumed * math.sqrt(1 + drift)
        self.needed = student(min(len(points), 100) - 2, _TAIL)

    def test(self, start: Any, index: Any, end: Any) -> tuple[Any, Any]:
        """The step at `index` by generalised least squares, and its t if `fresh_noise` were 1.

        Takes arrays of indices too.
        """
        drift, rest, weight = self.drift, 1 - self.drift, self.weights[index]
        first, jump = (1 - drift**2) * self.weights[start], weight * self.fresh[index]
        left = first + rest**2 * (self.counts[index] - self.counts[start + 1]) + drift**2 * weight
        right = weight + rest**2 * (self.counts[end] - self.counts[index + 1])
        before = rest * (self.sums[index] - self.sums[start + 1]) - drift * jump
        before = before + first * self.points[start]
        after = jump + rest * (self.sums[end] - self.sums[index + 1])
        shared = drift * weight
        determinant = left * right - shared**2
        size = ((left - shared) * after - (right - shared) * before) / determinant
        error = ((left + right - 2 * shared) / determinant) ** 0.5
        return size, abs(size) / error

    def find(self) -> list[int]:
        """The bounds of the segments, from 0 to the number of points."""
        # Gently at first, since a step that is a little out of place looks weaker than it is.
        bounds = self._place(self._prune(self._propose(), least=0.7))
        return self._prune(self._place(self._prune(bounds)))

    def clear_of_wander(self, bounds: list[int]) -> list[int]:
        """A real machine's wander does not average out as drift would, so steps must exceed it."""
        beyond_chance = max(self.wander - 1 / math.sqrt(len(self.points)), 0)
        deviations = min(5 * math.sqrt(beyond_chance), 2.5)
        kept = self._prune(bounds, deviations=deviations) if deviations > 1 else bounds
        return kept if kept == bounds else self._prune(self._place(kept))

    def _propose(self) -> list[int]:
        from scipy.ndimage import maximum_filter1d

        count = len(self.points)
        indices = np.arange(SHORTEST, count - SHORTEST + 1)
        widths = np.array([x for x in _WIDTHS if x < count])[:, None]
        starts, ends = np.maximum(indices - widths, 0), np.minimum(indices + widths, count)
        rows = self.test(starts, indices, ends)[1] / self.fresh_noise[indices]
        peaks = np.zeros(len(indices), dtype=bool)
        for width, t in zip(_WIDTHS, rows, strict=False):
            if t.max(initial=0) > _PROPOSED_T:
                peaks |= (t > _PROPOSED_T) & (t == maximum_filter1d(t, width // 4 * 2 + 3))
        return [0, *indices[peaks].tolist(), count]

    def _strength(self, start: int, index: int, end: int, deviations: float) -> float:
        """1 or more for a step that stands."""
        size, t = self.test(start, index, end)
        # Under much drift, a jump alone can pass. The levels that are reported must show it too.
        before = (self.totals[index] - self.totals[start]) / (index - start)
        after = (self.totals[end] - self.totals[index]) / (end - index)
        size = max(min(abs(size), 2 * (after - before) * math.copysign(1, size)), 0)
        noise = self.deviation[index] * math.sqrt(1 + self.drift)
        # In a very quiet series even the smallest step is worth knowing.
        smallest = max(min(_SMALLEST, 8 * noise), deviations * noise)
        strength = float(min(t / self.fresh_noise[index] / self.needed, size / smallest))
        if min(index - start, end - index) < SHORTEST:
            # Never enough, but the weaker of two such still goes first.
            return 0.5 * strength / (1 + strength)
        return strength

    def _prune(self, bounds: list[int], least: float = 1, deviations: float = 1) -> list[int]:
        last = bounds[-1]
        sides = {x: (a, b) for a, x, b in zip(bounds, bounds[1:], bounds[2:], strict=False)}
        queue = [(self._strength(a, x, b, deviations), x, (a, b)) for x, (a, b) in sides.items()]
        heapq.heapify(queue)
        while queue and queue[0][0] < least:
            _, index, judged = heapq.heappop(queue)
            if sides.get(index) != judged:
                continue
            start, end = sides.pop(index)
            if start:
                sides[start] = (sides[start][0], end)
            if end < last:
                sides[end] = (start, sides[end][1])
            for x in (start, end):
                if x in sides:
                    a, b = sides[x]
                    heapq.heappush(queue, (self._strength(a, x, b, deviations), x, (a, b)))
        return [0, *sides, last]

    def _place(self, bounds: list[int]) -> list[int]:
        """Moves each step to where it fits best between its neighbours."""
        for at in range(1, len(bounds) - 1):
            start, end = bounds[at - 1], bounds[at + 1]
            indices = np.arange(start + SHORTEST, end - SHORTEST + 1)
            bounds[at] = int(indices[self.test(start, indices, end)[1].argmax()])
        return bounds

    def doubt(self, start: int, index: int, end: int) -> tuple[int, int]:
        """The first and last index at which the step fits nearly as well."""
        indices = np.arange(start + 1, end)
        fits = np.square(self.test(start, indices, end)[1])
        likely = indices[fits >= fits[index - start - 1] - DOUBT * self.fresh_noise[index] ** 2]
        return int(likely[0]), int(likely[-1])
