"""A series with two modes, folded into one. Its noise is then that within a mode, and far less."""

import numpy as np

from benchyard.stats.noise import Floats

_FEWEST = 60
_APART = 3.6
"""In deviations within a mode. The halves of one normal distribution are 2.65 apart."""
_RAREST = 0.1
_NEIGHBOURS = 6


def folded(points: Floats, residuals: Floats, deviation: Floats) -> Floats | None:
    """Each point moved to the mean of the two modes, or None if there are not two."""
    count = len(points)
    if count < _FEWEST:
        return None
    ordered = np.sort(residuals)
    # Otsu's split: the one that leaves the least variance within the two parts.
    lower = np.arange(int(_RAREST * count), count - int(_RAREST * count))
    sums = (ordered - ordered.mean()).cumsum()[lower - 1]
    between = sums**2 / (lower * (count - lower))
    best = int(between.argmax())
    within = max(float(ordered.var() - between[best]), 0) ** 0.5
    low = lower[best] / count
    gap = float(between[best] / (low * (1 - low))) ** 0.5
    # Spikes are too far apart to be modes, and the ticks of a coarse timer repeat exactly.
    ties = np.count_nonzero(points[1:] == points[:-1])
    if gap <= _APART * within or gap > 5 * deviation.mean() or ties > count / 20:
        return None
    # A point is high if more of its neighbours lie one gap below it than one gap above.
    votes = np.zeros(count)
    for lag in range(1, _NEIGHBOURS + 1):
        rise = points[lag:] - points[:-lag]
        vote = np.sign(rise) * np.exp(-np.square((np.abs(rise) - gap) / within) / 4)
        votes[lag:] += vote
        votes[:-lag] -= vote
    high = np.where(np.abs(votes) > 0.3, votes > 0, residuals >= ordered[lower[best]])
    result: Floats = points - gap * (high - (1 - low))
    return result
