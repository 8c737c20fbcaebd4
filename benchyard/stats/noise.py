"""How a series moves from night to night when nothing has changed."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MEMORY = 200
"""How many points back a series is remembered to have had spikes or a second mode."""
FLOOR = 1e-8
"""The noise of a constant series: above rounding errors, and safe to divide by."""
_BLOCK = 20
_SPIKE = 3.5
_LAGS = (6, 9, 12)


@dataclass(frozen=True)
class Noise:
    """Of the latest points about their level, as differences of logarithms."""

    points: int
    """How many independent points it rests on."""
    spread: float
    """The standard deviation, spikes apart."""
    drift: float = 0.0
    """The correlation of each point with the one before."""
    spike_rate: float = 0.0
    spike_size: float = 0.0
    spike_spread: float = 0.0
    """The share of points that are spikes or a rare second mode, their mean and their deviation."""
    spike_side: int = 0
    """1 if they go up, -1 if down, 0 if both."""
    scale: float = 0.0
    """Values that reach zero have no logarithms. Their noise is a share of this magnitude."""


def quantile(values: Floats, share: float) -> float:
    """Always one of the values, and twenty times as quick as NumPy's on a few of them."""
    return float(np.sort(values)[int(share * (len(values) - 1) + 0.5)])


def scatter(points: Floats) -> Floats:
    """The noise near each point, from differences, which a step hardly touches."""
    gaps = np.abs(points[1:] - points[:-1])
    # Windows are counted from the first point, so that a new point leaves old ones alone.
    width = min(5 * _BLOCK, len(gaps))
    starts = np.arange(-2 * _BLOCK, len(points) - 2 * _BLOCK, _BLOCK)
    starts = np.minimum(np.maximum(starts, 0), len(gaps) - width)
    windows = np.sort(gaps[starts[:, None] + np.arange(width)])
    # For normal noise, three quarters of the differences are within 1.63 deviations.
    rough = windows[:, 3 * (width - 1) // 4] / 1.63
    # A coarse timer mostly repeats itself; when it does not, it moves by a whole tick.
    moves = (windows > FLOOR).sum(axis=1)
    tick = windows[np.arange(len(starts)), np.minimum(width - moves + moves // 4, width - 1)]
    rough = np.maximum(rough, np.where(moves > 8, 0.4 * tick, FLOOR))
    # A mean square is steadier than a quantile, once steps and spikes are left out.
    usual = windows < 4.5 * rough[:, None]
    variance = (np.square(windows * usual).sum(axis=1) / usual.sum(axis=1)) / 2
    deviation: Floats = np.maximum(np.sqrt(variance), 0.7 * rough)
    # Where the noise has just grown or shrunk, the noisy side must not borrow the other's quiet.
    width = min(_BLOCK, len(gaps))
    starts = np.minimum(np.arange(0, len(points), _BLOCK), len(gaps) - width)
    own = np.sort(gaps[starts[:, None] + np.arange(width)])[:, (width - 1) // 2] / 0.95
    near = own.copy()
    near[1:] = np.maximum(near[1:], own[:-1])
    near[:-1] = np.maximum(near[:-1], own[1:])
    return np.where(near > 2.5 * deviation, near, deviation).repeat(_BLOCK)[: len(points)]


def without_spikes(points: Floats, deviation: Floats) -> Floats:
    """A point far from its neighbours becomes their median. A run of three is left as it is."""
    windows = points[np.arange(len(points) - 4)[:, None] + np.arange(5)]
    middle = np.sort(windows)[:, 2]
    near = np.concatenate((middle[[0, 0]], middle, middle[[-1, -1]]))
    return np.where(np.abs(points - near) > _SPIKE * deviation, near, points)


def wander(residuals: Floats) -> float:
    """How much more far points differ than neighbours, as a ratio of variances, less one.

    A step that was missed parts only the few pairs around it, so it hardly counts here.
    """

    def power(lag: int) -> float:
        gaps = residuals[lag:] - residuals[:-lag]
        return float(gaps @ gaps) / len(gaps)

    lags = [min(lag, len(residuals) // 2) for lag in _LAGS]
    near = power(1)
    return max(sum(map(power, lags)) / len(lags) / near - 1, 0) if near > FLOOR**2 else 0.0


def persistence(residuals: Floats) -> float:
    """The correlation of each point with the one before it."""
    power = float(residuals @ residuals)
    return float(residuals[1:] @ residuals[:-1]) / power if power > FLOOR**2 else 0.0


def describe(residuals: Floats, deviation: float, scale: float) -> Noise:
    recent = residuals[-MEMORY:]
    sizes = np.abs(recent)
    edge = _SPIKE * max(deviation, quantile(sizes, 0.75) / 1.15)
    usual, spikes = recent[sizes <= edge], recent[sizes > edge]
    spread = math.sqrt(float(usual @ usual) / max(len(usual) - 1, 1))
    drift = max(persistence(usual), 0.0)
    points = max(round(len(usual) * (1 - drift**2) / (1 + drift**2)), min(len(usual), 5))
    if not len(spikes):
        return Noise(points, spread, drift, scale=scale)
    sizes = np.abs(spikes)
    size = float(sizes.mean())
    # A few spikes say little of how they vary, so start from as much as they stand out.
    varies = math.sqrt(float(sizes.var()) + (size - edge) ** 2 / len(spikes))
    lean = float(np.sign(spikes) @ (sizes - edge) / (sizes - edge).sum())
    side = round(lean) if abs(lean) > 0.8 else 0
    return Noise(points, spread, drift, len(spikes) / len(recent), size, varies, side, scale)


@functools.lru_cache(maxsize=4096)
def student(freedom: int, tail: float) -> float:
    """The value of t beyond which, on one side, lies this share."""
    from scipy.special import stdtrit

    return -float(stdtrit(max(freedom, 1), tail))
