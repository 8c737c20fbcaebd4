"""Ratios and their intervals, as bars on one scale about 1."""

import math
from collections.abc import Iterable

from benchyard.models import Compared

_NARROWEST, _WIDEST = 1.05, 4


class RatioScale:
    """Logarithmic, so that twice and half are equally far."""

    def __init__(self, items: Iterable[Compared]) -> None:
        ratios = [max(x.ratio, 1 / x.ratio) for x in items if x.ratio]
        self._reach = 1.3 * math.log(min(max([_NARROWEST, *ratios]), _WIDEST))

    def at(self, ratio: float) -> float:
        return round(50 + 47 * min(max(math.log(ratio) / self._reach, -1), 1), 1)
