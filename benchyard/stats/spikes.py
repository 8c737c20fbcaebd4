"""Rare slow calls, which a short round would miss."""

from __future__ import annotations

import math
from collections.abc import Sequence

_SPIKE = 1.5
_WORTH_A_LOOK = 0.15
"""The share of all time that spikes must add. A shared machine's own interruptions add less."""


def samples_between_spikes(samples: Sequence[float]) -> int:
    """How many samples a round needs to hold one, or 0 if there are none that matter."""
    level = sorted(samples)[(len(samples) - 1) // 2] if samples else 0
    excesses = [sample - level for sample in samples if sample > _SPIKE * level]
    if sum(excesses) <= _WORTH_A_LOOK * level * len(samples):
        return 0
    # By their weight, so that small interruptions do not make a large spike look frequent.
    return math.ceil(len(samples) * max(excesses) / sum(excesses) * 1.2)
