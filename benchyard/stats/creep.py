"""Slow creep: a staircase of small steps that one ramp explains better."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchyard.stats.noise import MEMORY, Floats, persistence
from benchyard.stats.steps import means

_SHORTEST = 10
_GRID = 24
_STEP_COST = 8.0
_RAMP_COST = 12.0
"""What each must take off the sum of squares, in variances, to be the better account."""
_CLEAR = 3.0
_CLEAR_OF_DRIFT = 10.0
"""A ramp's least size in deviations, and how much more if the noise is all drift."""


@dataclass(frozen=True)
class Ramp:
    start: int
    """The first point that has moved."""
    end: int
    """The first point that has moved all the way."""
    size: float


def trend_of(ramps: list[Ramp], count: int) -> Floats:
    rises = np.zeros(count)
    for ramp in ramps:
        rises[ramp.start : ramp.end + 1] = ramp.size / (ramp.end - ramp.start + 1)
    return rises.cumsum()


def find_ramps(
    points: Floats, deviation: Floats, bounds: list[int], residuals: Floats
) -> list[Ramp]:
    """`bounds` are steps that make no allowance for drift. `residuals` show the usual noise."""
    stairs = means(points, bounds)
    ramps: list[Ramp] = []
    for first, last in _flights(points, deviation, bounds, stairs):
        start, end = bounds[first - 1], bounds[last + 1]
        start = max(start, ramps[-1].end if ramps else 0)
        noise = float(deviation[bounds[first]])
        if end - start <= _SHORTEST + 1 or abs(stairs[end - 1] - stairs[start]) < 1.5 * noise:
            continue
        span = points[start:end]
        fitted = _fit(span)
        ramp = Ramp(start + fitted.start, start + fitted.end, fitted.size)
        left = span - trend_of([fitted], len(span))
        left -= left.mean()
        older = residuals[max(start - MEMORY, 0) : start]
        around = np.concatenate((older, left, residuals[end : end + MEMORY - len(older)]))
        drift = max(persistence(around), 0)
        clear = (_CLEAR + _CLEAR_OF_DRIFT * drift) * max(float(around.std()), noise)
        # Compared without what each point inherits, or drift would pass for a ramp.
        gain = _fresh_squares(span - stairs[start:end], drift) - _fresh_squares(left, drift)
        gain /= noise**2 * (1 + drift)
        if abs(ramp.size) > clear and gain + _STEP_COST * (last - first + 1) > _RAMP_COST:
            ramps.append(ramp)
            residuals = np.concatenate((residuals[:start], left, residuals[end:]))
    return ramps


def _fresh_squares(residuals: Floats, drift: float) -> float:
    fresh = residuals[1:] - drift * residuals[:-1]
    return float(fresh @ fresh)


def _flights(
    points: Floats, deviation: Floats, bounds: list[int], stairs: Floats
) -> Iterator[tuple[int, int]]:
    """The first and last of each run of bounds that go one way, none of them by a clear jump."""
    first, direction = 0, 0
    for at, index in enumerate(bounds[1:], 1):
        way = 0
        if index < len(points):
            way = 1 if stairs[index] > stairs[index - 1] else -1
            jump = way * (points[index] - points[index - 1]) / deviation[index]
            lasting = way * (stairs[index] - stairs[index - 1]) / deviation[index]
            way = 0 if jump > max(4, lasting / 2) and lasting > 5 else way
        if way != direction:
            if direction:
                yield first, at - 1
            first, direction = at, way


def _fit(points: Floats) -> Ramp:
    """Flat, sloping, flat, by least squares on a grid of ends that is refined about the best."""
    count = len(points)
    # Sums from each index on. A ramp is the difference of two hinges, and so are its sums.
    centred = points - points.mean()
    hinges = centred[::-1].cumsum().cumsum()[::-1]
    hinges = np.append(hinges, 0.0)
    start = end = reach = count // 2
    while True:
        stride = 2 * reach // _GRID + 1
        offsets = np.arange(-(reach // stride) - 1, reach // stride + 2) * stride
        starts = np.minimum(np.maximum(start + offsets, 1), count - _SHORTEST)[:, None]
        ends = np.minimum(np.maximum(end + offsets, starts + _SHORTEST - 1), count - 1)
        length, after = ends - starts + 1.0, count - 1 - ends
        total = (length + 1) / 2 + after
        squares = (length + 1) * (2 * length + 1) / (6 * length) + after - total**2 / count
        sizes = (hinges[starts] - hinges[ends + 1]) / length / squares
        row, column = divmod(int((sizes**2 * squares).argmax()), len(offsets))
        start, end, reach = int(starts[row, 0]), int(ends[row, column]), stride
        if stride == 1:
            return Ramp(start, end, float(sizes[row, column]))
