"""What changed in a history, and when. The method is in docs/detection.md."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from benchyard.stats.axis import Axis
from benchyard.stats.levels import fit_levels
from benchyard.stats.noise import FLOOR, MEMORY, Floats, Noise, describe, student
from benchyard.stats.spells import SHORT

__all__ = ["Analysis", "Change", "Noise", "Rule", "analyse"]

Rule = Literal["step", "outlier", "creep"]
_FEWEST = 5
_OUTLIER_TAIL = 1e-5
_BEARABLE = 0.03
_UNDONE = 0.75


@dataclass(frozen=True)
class Change:
    index: int
    """The first point of the new level; for creep, where it began."""
    earliest: int
    latest: int
    """The range of indices at which it may really have happened."""
    before: float
    after: float
    rule: Rule
    provisional: bool
    """There are too few later points to tell it from a spike."""
    recovered_at: int | None
    """The index from which most of it was undone."""


@dataclass(frozen=True)
class Analysis:
    changes: list[Change]
    noise: Noise | None
    """None for too short a history."""


def analyse(values: Sequence[float], exact: bool = False) -> Analysis:
    """Values are finite, oldest first. With `exact` they have no noise: any difference counts."""
    if exact:
        changes = [
            Change(index, index, index, before, after, "step", False, None)
            for index, (before, after) in enumerate(pairwise(values), 1)
            if before != after
        ]
        return Analysis(_with_recoveries(changes), Noise(len(values), 0.0) if len(values) else None)
    if len(values) < _FEWEST:
        return Analysis([], None)
    axis = Axis(np.asarray(values, dtype=float))
    # Constant, as counts of allocations mostly are. Fitting is slow, and would find nothing.
    if not np.ptp(axis.points):
        return Analysis([], describe(np.zeros(len(values)), FLOOR, axis.scale))
    levels = fit_levels(axis.points)
    fitted, deviation = levels.fitted, float(levels.deviation[-1])

    def change(rule: Rule, index: int, doubt: tuple[int, int], after: float) -> Change:
        before = axis.value(fitted[index - 1])
        return Change(index, *doubt, before, axis.value(after), rule, rule == "outlier", None)

    changes = [change("step", x, doubt, fitted[x]) for x, doubt in levels.steps.items()]
    for ramp in levels.ramps:
        # Its first points are lost in the noise.
        hidden = int(2 * levels.deviation[ramp.start] / abs(ramp.size) * (ramp.end - ramp.start))
        doubt = (max(ramp.start - hidden, 1), ramp.end)
        changes.append(change("creep", ramp.start, doubt, fitted[ramp.start - 1] + ramp.size))
    changes.sort(key=lambda found: found.index)
    residuals = axis.points - fitted
    settled = _first_outlier(residuals, deviation, changes[-1].index if changes else 0)
    if settled < len(values):
        changes.append(change("outlier", settled, (settled, settled), axis.points[settled:].mean()))
    noise = describe(residuals[:settled], deviation, axis.scale)
    return Analysis(_with_recoveries(changes, noise.spread if noise else 0), noise)


def _first_outlier(residuals: Floats, deviation: float, last_change: int) -> int:
    """Where the last points leave the noise for good, or the number of points if they do not."""
    count = start = len(residuals)
    outward = residuals if residuals[-1] > 0 else -residuals
    far = student(min(count, MEMORY) - 2, _OUTLIER_TAIL) * deviation
    limit = max(count - SHORT, last_change + 1, _FEWEST - 1)
    while start > limit and outward[start - 1] > far / 2:
        start -= 1
    if start == count:
        return count
    # One earlier spike may be an accident. Two are a habit, and only far worse is news.
    far = max(far, 3 * np.sort(outward[max(start - MEMORY, 0) : start])[-2])
    beyond = (x for x in range(start, count) if outward[x] > far and outward[x:].min() > far / 2)
    return next(beyond, count)


def _with_recoveries(changes: list[Change], spread: float = 0.0) -> list[Change]:
    # For rises and for falls: the levels that would undo them, the nearest first.
    waiting: dict[int, list[tuple[float, int]]] = {1: [], -1: []}
    for position, change in enumerate(changes):
        if change.provisional:
            break
        direction = 1 if change.after > change.before else -1
        opposite = waiting[-direction]
        while opposite and opposite[0][0] <= direction * change.after:
            mark, undone = heapq.heappop(opposite)
            index = change.index
            if change.rule == "creep":
                share = (direction * mark - change.before) / (change.after - change.before)
                index += round(max(share, 0) * (change.latest - index))
            changes[undone] = replace(changes[undone], recovered_at=index)
        # A quarter of a large step is still a regression.
        bearable = max(_BEARABLE, 2 * spread) * abs(change.before) or math.inf
        left = min((1 - _UNDONE) * abs(change.after - change.before), bearable)
        mark = change.before + direction * left
        heapq.heappush(waiting[direction], (-direction * mark, position))
    return changes
