"""Calibration and warm-up. It knows a case only as a function from a count of calls to seconds."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from itertools import pairwise

from benchyard.messages import Pace
from benchyard.stats.spikes import samples_between_spikes

Sampler = Callable[[int], float]
"""Makes that many calls, and returns the seconds for one."""
Clock = Callable[[], float]
Trace = list[tuple[float, float]]
"""When each sample ended, and its seconds for one call."""

_SAMPLES_IN_A_ROUND = (3, 100)
_WARMUP_SAMPLES_KEPT = 16
_SHORTEST_WARMUP_SECONDS = 0.0005
"""For a case that was steady from its first call: a new process still has pages to copy."""
_LONG_CALL_SECONDS = 0.5
"""A call this long has averaged its own noise, and one sample makes a round."""
_STEADY_WITHIN = 0.025


def sample_seconds(timer_cost: float) -> float:
    """Long enough that reading the clock and synchronising are under 1% of it, up to 10 ms."""
    return min(max(100 * timer_cost, 0.00025), 0.01)


def calls_to_fill(seconds: float, seconds_a_call: float) -> int:
    return math.ceil(seconds / max(seconds_a_call, 1e-9))


def calibrate(sample: Sampler, seconds: float) -> tuple[int, float]:
    """The calls that fill `seconds`, and the seconds for one."""
    calls = 1
    while (each := sample(calls)) * calls < 0.75 * seconds:
        calls = min(calls_to_fill(seconds, each), 100 * calls)
    return calls, each


def learn_pace(
    sample: Sampler,
    seconds: float,
    watch: tuple[float, float],
    fewest_calls: int = 1,
    clock: Clock = time.perf_counter,
) -> Pace:
    """Call the case until its time stops moving, and note how long that took.

    With `seconds` 0, a sample is one call.
    """
    started = clock()
    calls, each = calibrate(sample, seconds)
    trace = [(clock() - started, each)]
    until, longest = watch
    while True:
        while trace[-1][0] < until or (
            len(trace) * calls < fewest_calls and fewest_calls * each <= 2 * longest
        ):
            each = sample(calls)
            trace.append((clock() - started, each))
        times = [each for _, each in trace]
        quarter = max(len(times) // 4, 1)
        level = _middle(times[-quarter:])
        quarters = [times[len(times) - x * quarter :][:quarter] for x in (4, 3, 2, 1)]
        steady = len(times) < 8 or _is_steady(quarters)
        if steady or until >= longest:
            break
        until = min(2 * until, longest)

    warmup = warmup_needed(trace, times[-quarter:])
    spacing = calls * samples_between_spikes([each for at, each in trace[1:] if 1.5 * at > warmup])
    calls = max(calls_to_fill(seconds, level), 1)
    # From the clock, since resets and evictions make a sample longer than its timed part.
    gaps = [later[0] - earlier[0] for earlier, later in pairwise(trace)]
    wall = max(calls * level, _middle(gaps[len(gaps) // 2 :] or [0]))
    early = [float(f"{each:.4g}") for at, each in trace if at <= max(warmup, trace[0][0])]
    kept = early[:: math.ceil(len(early) / _WARMUP_SAMPLES_KEPT)]
    return Pace(calls, wall, warmup, steady, trace[-1][0], spacing, kept)


def sample_count(pace: Pace, seconds: float, fewest_calls: int) -> int:
    fewest, most = _SAMPLES_IN_A_ROUND
    filling = min(max(int(seconds / pace.sample_seconds), fewest), most)
    count = 1 if pace.sample_seconds > _LONG_CALL_SECONDS else filling
    return max(count, math.ceil(fewest_calls / pace.calls_per_sample))


def warm_up(sample: Sampler, pace: Pace, clock: Clock = time.perf_counter) -> Trace:
    """At least one sample, as the first call pays for page faults and lazy set-up."""
    started, trace = clock(), Trace()
    while not trace or trace[-1][0] < pace.warmup_seconds:
        each = sample(pace.calls_per_sample)
        trace.append((clock() - started, each))
    return trace


def _is_steady(quarters: Sequence[Sequence[float]]) -> bool:
    """Shared machines wander, so a small last step counts only at the end of an unbroken trend."""
    levels = [_middle(quarter) for quarter in quarters]
    is_trend = levels in (sorted(levels), sorted(levels, reverse=True))
    allowed = _STEADY_WITHIN * (1 if is_trend else 2) * levels[-1]
    return abs(levels[-2] - levels[-1]) <= max(allowed, _spread(quarters[-1]))


def _spread(values: Sequence[float]) -> float:
    ordered = sorted(values)
    return ordered[3 * len(ordered) // 4] - ordered[len(ordered) // 4]


def warmup_needed(trace: Trace, final: Sequence[float]) -> float:
    """Half as long again as it took to reach the final level, as other rounds may be slower."""
    start, ceiling = 0, _middle(final) + max(_STEADY_WITHIN * _middle(final), _spread(final))
    while True:
        # Windows widen with their age: a fine look at the start, and a sure one later.
        window = trace[start : start + max(start // 4, min(3, len(trace) // 8), 1)]
        reached = _middle([each for _, each in window]) <= ceiling
        if reached or start + len(window) == len(trace):
            break
        start += len(window)
    # One sample is taken in any case.
    return max(1.5 * window[-1][0], _SHORTEST_WARMUP_SECONDS) if start else _SHORTEST_WARMUP_SECONDS


def _middle(values: Sequence[float]) -> float:
    return max(sorted(values)[(len(values) - 1) // 2], 1e-12)
