"""The verdict on two values measured at different times, by their night-to-night noise."""

import math
from typing import Literal

from benchyard.messages import Better
from benchyard.stats.noise import Noise, student
from benchyard.stats.paired import Judgement

_FALSE_ALARMS = 0.005
"""For a whole job, and each direction."""
_INTERVAL_TAIL = 0.025
_MOST_FREEDOM = 12
"""Real noise has heavier tails than normal noise, however much of it has been seen."""
_BEYOND_NOISE = 1.75
"""The same code, run twice on a shared machine, has been seen to differ by 64%."""
_NO_NOISE = "there is too little history to know the noise"


def judge(
    base: float,
    head: float,
    base_noise: Noise | None,
    head_noise: Noise | None,
    *,
    cases: int,
    threshold: float,
    better: Better,
    base_points: int = 1,
) -> Judgement:
    """`base` is one value, or the median of `base_points`. `slower` means worse."""
    moved: Literal["slower", "faster"]
    moved = "slower" if (head > base) == (better == "lower") else "faster"
    ratio = _ratio(base, head)
    distance = abs(math.log(ratio)) if ratio else math.inf
    base_noise, head_noise = base_noise or head_noise, head_noise or base_noise
    if base_noise is None or head_noise is None:
        if distance > math.log(_BEYOND_NOISE):
            reason = f"{_NO_NOISE}, but noise seldom reaches {_BEYOND_NOISE}x"
            return Judgement(moved, ratio, None, None, 0, reason)
        return Judgement("inconclusive", ratio, None, None, 0, _NO_NOISE)

    # Noise may have put the head too high or too low, and spikes mostly do only one of them.
    side = 1 if head > base else -1
    sides = (head_noise, base_noise, base_points)
    tail = _FALSE_ALARMS / max(cases, 1)
    ordinary = _ordinary(*sides, _INTERVAL_TAIL)
    below = max(ordinary, _spikes(*sides, _INTERVAL_TAIL, 1))
    above = max(ordinary, _spikes(*sides, _INTERVAL_TAIL, -1))
    strict = max(_ordinary(*sides, tail), _spikes(*sides, tail, side))

    low = high = None
    scale = base_noise.scale or head_noise.scale
    if ratio and not scale:
        allowed = math.log1p(threshold)
        shrink, grow = (below, above) if base > 0 else (above, below)
        low, high = ratio * math.exp(-min(shrink, 80)), ratio * math.exp(min(grow, 80))
        visible = math.expm1(min(strict, 80))
    else:
        # Near or across zero, noise adds instead of multiplying.
        scale = scale or max(abs(base), abs(head)) or 1.0
        size = abs(base) or scale
        distance, allowed = abs(head - base) / size, threshold
        below, above, strict = (min(x * scale / size, 1e30) for x in (below, above, strict))
        visible = strict
        if ratio and base:
            shrink, grow = (below, above) if base > 0 else (above, below)
            low, high = ratio - shrink, ratio + grow
    if distance > max(strict, allowed):
        return Judgement(moved, ratio, low, high, 0)
    if below - allowed <= side * distance <= allowed - above:
        return Judgement("same", ratio, low, high, 0)
    visible = max(visible, threshold)
    effect = f"{visible:.1%}" if visible < 1 else f"{1 + visible:.3g}x"
    reason = f"in this series' noise, only a change of about {effect} or more could be seen"
    return Judgement("inconclusive", ratio, low, high, 0, reason)


def _ratio(base: float, head: float) -> float | None:
    if base == head:
        return 1.0
    return head / base if base and 1e-100 < head / base < 1e100 else None


def _ordinary(head: Noise, base: Noise, base_points: int, tail: float) -> float:
    """How far noise parts the two with a chance of `tail`, spikes apart."""
    # The variance of a median is pi / 2 times that of a mean, and drift does not average out.
    share = 1.0 if base_points < 2 else base.drift + (1 - base.drift) * math.pi / 2 / base_points
    return math.hypot(
        head.spread * student(min(head.points - 1, _MOST_FREEDOM), tail),
        base.spread * student(min(base.points - 1, _MOST_FREEDOM), tail) * math.sqrt(share),
    )


def _spikes(head: Noise, base: Noise, base_points: int, tail: float, side: int) -> float:
    """How far to this side a spike puts the head with a chance of `tail`."""
    reach = 0.0
    if head.spike_rate > tail and head.spike_side != -side:
        reach = _spike(head, tail)
    # A median of three or more has shed its spikes.
    if base_points < 3 and base.spike_rate > tail and base.spike_side != side:
        reach = max(reach, _spike(base, tail))
    return reach


def _spike(noise: Noise, tail: float) -> float:
    # Spikes add time, and thin out exponentially in that, not in its logarithm.
    further = noise.spike_spread * (math.log(noise.spike_rate / tail) - 1)
    return noise.spike_size + (further if noise.scale or further < 0 else math.log1p(further))
