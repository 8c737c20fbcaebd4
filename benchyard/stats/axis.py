"""The scale on which changes are sought."""

import math

import numpy as np

from benchyard.stats.noise import Floats, quantile


class Axis:
    """Values as points, on which a difference is a share: logarithms, where there are any."""

    def __init__(self, values: Floats) -> None:
        self.scale, self._first = 0.0, float(values[0])
        magnitudes = np.abs(values)
        self.points: Floats
        if values.min() > 0 or values.max() < 0:
            logs = np.log(magnitudes)
            self.points = (logs - logs[0]) * math.copysign(1, self._first)
        else:
            largest = float(magnitudes.max())
            typical = quantile(magnitudes[values != 0], 0.5) if largest else 1.0
            # Points stay small enough for their rounding errors to be under `FLOOR`.
            self.scale = max(typical, largest / 1000)
            self.points = values / self.scale

    def value(self, point: float) -> float:
        if self.scale:
            value = min(max(float(point) * self.scale, -1e308), 1e308)
        else:
            sign = math.copysign(1, self._first)
            value = sign * math.exp(min(math.log(abs(self._first)) + sign * point, 709))
        # So that a level of equal values is that value.
        return float(f"{value:.12g}")
