"""Scales, and lines on two of them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchyard.models import Device
from benchyard.models.wording import fitting_unit

_MOST_TICKS = 6
_DECADES_FOR_LOG = 0.9


class Scale:
    """With `log`, it is logarithmic where the values are positive and far enough apart."""

    def __init__(
        self, values: Iterable[float], unit: str = "", log: bool = False, margin: float = 0.06
    ) -> None:
        ordered = sorted(values)
        low, high = ordered[0], ordered[-1]
        self.unit = unit
        self.log = log and low > 0 and math.log10(high) - math.log10(low) > _DECADES_FOR_LOG
        low, high = self._spread(low), self._spread(high)
        room = margin * (high - low) if high > low else abs(high) / 20 or 1
        self._low, self._high = low - room, high + room
        self.ticks = self._round_ticks()
        """Positions and labels."""

    def at(self, value: float) -> float:
        share = (self._spread(value) - self._low) / (self._high - self._low)
        return round(100 * min(max(share, 0), 1), 2)

    def label(self, value: float) -> str:
        if not self.unit and value == int(value) and abs(value) < 1e9:
            return f"{value:,.0f}"
        size, name = fitting_unit(value, self.unit)
        return f"{value / size:,.6g} {name}".rstrip() if value else "0"

    def tick_at(self, labels: dict[float, str]) -> Scale:
        """In place of round numbers. Those that would crowd are left out."""
        self.ticks = []
        for value, label in sorted(labels.items()):
            if not self.ticks or self.at(value) - self.ticks[-1][0] > 16:
                self.ticks.append((self.at(value), label))
        return self

    def _spread(self, value: float) -> float:
        return math.log10(max(value, 1e-300)) if self.log else value

    def _round_ticks(self) -> list[tuple[float, str]]:
        low, high = self._low, self._high
        if self.log:
            powers = range(math.floor(low), math.ceil(high), math.ceil((high - low) / _MOST_TICKS))
            factors = (1, 2, 5) if high - low < 2.2 else (1,)
            values = [x * 10.0**power for power in powers for x in factors]
        else:
            least = (high - low) / _MOST_TICKS
            decade = 10.0 ** math.floor(math.log10(least))
            step = next(x * decade for x in (1, 2, 5, 10, 20) if x * decade >= least)
            values = [x * step for x in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return [(self.at(x), self.label(x)) for x in values if low <= self._spread(x) <= high]


class Mark(NamedTuple):
    x: float
    y: float
    low: float | None = None
    high: float | None = None
    tip: str = ""
    result: int | None = None


@dataclass
class Line:
    name: str
    marks: Sequence[Mark]
    style: int | str = 0
    """One of the eight colours and shapes, or `guide`."""
    device: Device | None = None
    joined: bool = True
    dotted: bool = True
    """Whether each mark has its shape."""


@dataclass
class Plot:
    description: str
    x: Scale
    y: Scale
    x_label: str
    lines: Sequence[Line] = ()
    bars: Sequence[tuple[float, float, float, str]] = ()
    """From and to on x, a height, and a tip."""
    rules: Sequence[tuple[float, str]] = field(default_factory=list)
    """Upright lines, with their labels."""


def reach(lines: Iterable[Line]) -> list[float]:
    """Every height that the lines draw. An interval may not flatten all the rest."""
    marks = [mark for line in lines for mark in line.marks]
    ends = [(x.y, end) for x in marks for end in (x.low, x.high) if end is not None]
    return [x.y for x in marks] + [end for y, end in ends if abs(end - y) <= 0.6 * abs(y)]


def thinned[Item](items: Sequence[Item], most: int) -> Sequence[Item]:
    """Evenly spaced, with both ends."""
    if len(items) <= most:
        return items
    return [items[round(x * (len(items) - 1) / (most - 1))] for x in range(most)]


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e100
