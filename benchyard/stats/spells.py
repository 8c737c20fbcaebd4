"""Short stays at another level that are the series' habit: clustered spikes, or a second mode."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from benchyard.stats.noise import MEMORY, Floats, quantile, student
from benchyard.stats.steps import SHORTEST

SHORT = 10
"""Up to this length, a segment may be spikes that fell together."""
_CHANCE = 3e-6
_UNSETTLED = 50
_HABIT = 3


def by_chance(
    points: Floats, deviation: Floats, bounds: list[int], levels: Floats
) -> Iterator[tuple[int, int, float]]:
    """The segments that noise explains, each with the level of its nearer neighbour."""
    residuals = points - levels
    rises = [levels[x] > levels[x - 1] for x in bounds[1:-1]]
    runs = [len(list(run)) for _, run in groupby(rises)]
    # What lies among three or more steps one way, or closely follows them, may be creep.
    stairs = [size >= 3 and at > 0 for size in runs for at in range(size)]
    stairs.append(bool(runs) and runs[-1] >= 3 and bounds[-2] - bounds[-3] < 2 * SHORT)
    for stair, (start, end) in zip(stairs, pairwise(bounds), strict=True):
        length = end - start
        if length >= _UNSETTLED or length == len(points) or stair:
            continue
        level = levels[start]
        sides = [float(levels[x]) for x in (start - 1, end) if 0 <= x < len(points)]
        usual = min(sides, key=lambda side: abs(side - level))
        gap = quantile(points[start:end], 0.5) - usual
        # Noise that has just grown is not yet in `deviation`.
        own = 1.48 * quantile(np.abs(points[start:end] - usual - gap), 0.5)
        error = own / math.sqrt(length)
        if own > 3 * deviation[start] and abs(gap) < error * student(length - 1, 2e-4):
            yield start, end, usual
        elif length < SHORT:
            near = 0.4 * abs(gap)
            others = np.concatenate(
                (residuals[max(start - MEMORY, 0) : start], residuals[end : end + _UNSETTLED])
            )
            misses, own_misses = np.abs(others - gap), np.abs(points[start:end] - usual - gap)
            share = np.count_nonzero(misses <= near) / len(others)
            there = np.count_nonzero(own_misses <= near)
            # Spikes come in all sizes, so it is less likely still that several agree closely.
            close = 3 * deviation[start]
            if own_misses.max() <= close < near:
                share = max(share * close / near, np.count_nonzero(misses <= close) / len(others))
            if there < SHORTEST or math.comb(length, there) * share**there > _CHANCE:
                yield start, end, usual


def without_habits(bounds: list[int], levels: Floats) -> tuple[set[int], Floats]:
    """After three round trips to one level, another counts only if it lasts twice as long.

    Gives the steps that count, and the levels without the others.
    """
    kept, usual = set(), levels.copy()
    trips: list[tuple[int, int, float]] = []
    at = 1
    while at < len(bounds) - 1:
        start, end = bounds[at : at + 2]
        home = usual[start - 1]
        gap = levels[start] - home
        trips = [trip for trip in trips if trip[1] > start - MEMORY]
        alike = [b - a for a, b, size in trips if size and 2 / 3 < gap / size < 3 / 2]
        over = end == bounds[-1] or abs(levels[end] - home) < abs(gap) / 3
        if over:
            trips.append((start, end, gap))
        if over and len(alike) >= _HABIT and end - start <= 2 * max(alike):
            usual[start:end] = home
            at += 2
        else:
            kept.add(start)
            at += 1
    return kept, usual
