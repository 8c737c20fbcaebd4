"""A history as flat levels, ramps and noise."""

from dataclasses import dataclass

import numpy as np

from benchyard.stats.creep import Ramp, find_ramps, trend_of
from benchyard.stats.modes import folded
from benchyard.stats.noise import Floats, scatter, wander, without_spikes
from benchyard.stats.spells import by_chance, without_habits
from benchyard.stats.steps import DOUBT, Steps, means

_FIRST_WANDER = 0.5
_PASSES = 6
_NEAR = 8
_DRIFTING = 0.3


@dataclass(frozen=True)
class Levels:
    steps: dict[int, tuple[int, int]]
    """Each step's index, with the first and last at which it may have been."""
    ramps: list[Ramp]
    fitted: Floats
    """The level at each point."""
    deviation: Floats
    """The noise near each point, a second mode included."""


def fit_levels(points: Floats) -> Levels:
    steps, bounds = _segment(points)
    deviation = steps.deviation
    one_mode = folded(points, points - means(steps.points, bounds), deviation)
    if one_mode is not None:
        points = one_mode
        steps, bounds = _segment(points)
    # Creep looks like drift, and allowing for drift hides its stairs.
    stairs = Steps(steps.points, steps.deviation, 0).find() if steps.drift > _DRIFTING else bounds
    residuals = steps.points - means(steps.points, bounds)
    ramps = find_ramps(steps.points, steps.deviation, stairs, residuals)
    trend = trend_of(ramps, len(points))
    if ramps:
        points = points - trend
        steps, bounds = _segment(points)
    bounds = steps.clear_of_wander(bounds)
    kept, levels = without_habits(bounds, means(steps.points, bounds))
    doubts = {}
    for at, index in enumerate(bounds):
        if index in kept:
            start, end = bounds[at - 1], bounds[at + 1]
            earliest, latest = steps.doubt(start, index, end)
            near = slice(max(index - _NEAR, start + 1), min(index + _NEAR, end - 1))
            sides = (levels[index - 1], levels[index])
            noise = steps.deviation[index]
            if abs(sides[1] - sides[0]) > 3 * noise and (points[near] != steps.points[near]).any():
                bounds[at], earliest, latest = _among_spikes(points, near, index, sides, noise)
                levels[near.start : bounds[at]], levels[bounds[at] : near.stop] = sides
            doubts[bounds[at]] = (earliest, latest)
    # A clear jump would have ended a ramp. What is left within one is a bend in it.
    doubts = {x: doubt for x, doubt in doubts.items() if trend[x] == trend[x - 1]}
    return Levels(doubts, ramps, levels + trend, deviation)


def _among_spikes(
    points: Floats, near: slice, index: int, sides: tuple[float, float], noise: float
) -> tuple[int, int, int]:
    """A step's best, first and last place, where a spike beside it belongs to neither level."""
    before, after = (np.minimum(np.square((points[near] - x) / noise), 12) for x in sides)
    misses = np.concatenate(([0], (before - after).cumsum()))
    places = np.arange(near.start, near.stop + 1)
    best = min(places[misses == misses.min()], key=lambda place: abs(place - index))
    likely = places[misses <= misses.min() + DOUBT]
    return int(best), int(likely[0]), int(likely[-1])


def _segment(points: Floats) -> tuple[Steps, list[int]]:
    """Steps are judged by the wander, which is measured between steps: so each in turn."""
    deviation = scatter(points)
    smooth, slow = without_spikes(points, deviation), _FIRST_WANDER
    for _ in range(_PASSES):
        steps = Steps(smooth, deviation, slow)
        bounds = steps.find()
        levels = means(smooth, bounds)
        # Each fitted level has taken up about ten points' worth. And it is safer to err high.
        missed = 10 * (len(bounds) - 1) / len(points) + 2 / len(points) ** 0.5
        slow = wander(smooth - levels) * (1 + missed)
        spells = list(by_chance(points, deviation, bounds, levels))
        if not spells and abs(slow - steps.wander) < 0.08 * (1 + slow):
            break
        smooth = np.array(smooth)
        for start, end, usual in spells:
            smooth[start:end] = usual
    return steps, bounds
