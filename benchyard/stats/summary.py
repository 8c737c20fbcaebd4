"""One value and one interval from rounds of samples."""

import functools
import itertools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

TRIM = 0.2
_STUDENT = {2: 12.706, 3: 4.303, 4: 3.182, 5: 2.776}
"""By the number of values, where they are too few for a 95% interval from their order."""


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None
    high: float | None = None

    @property
    def precision(self) -> float:
        """The interval's farther end as a share of the value; infinite without an interval."""
        if self.low is None or self.high is None:
            return math.inf
        reach = max(self.high - self.value, self.value - self.low)
        return reach / abs(self.value) if self.value else math.inf if reach else 0.0


def summarize(rounds: Sequence[Sequence[float]], confidence: float) -> Estimate:
    """The trimmed mean of the rounds' medians. One round has no interval.

    Samples within a process are not independent, so only the rounds count towards the interval.
    """
    medians = [statistics.median(samples) for samples in rounds]
    if len(medians) == 1:
        return Estimate(medians[0])
    if min(medians) == max(medians):
        return Estimate(medians[0], medians[0], medians[0])
    # Timing noise multiplies, and on logarithms no interval reaches below zero.
    on_logs = min(medians) > 0
    centre, reach = trimmed_mean([math.log(x) for x in medians] if on_logs else medians, confidence)
    ends = (centre, centre - reach, centre + reach)
    return Estimate(*(math.exp(min(x, 80)) for x in ends)) if on_logs else Estimate(*ends)


def trimmed_mean(values: Sequence[float], confidence: float) -> tuple[float, float]:
    """The 20% trimmed mean, and the half-width of its interval from the winsorised variance."""
    # Importing SciPy takes a fifth of a second, which a single round should not pay.
    from scipy.special import stdtrit

    ordered = sorted(values)
    cut = int(TRIM * len(ordered))
    kept = ordered[cut : len(ordered) - cut]
    winsorised = [kept[0]] * cut + kept + [kept[-1]] * cut
    mean = statistics.fmean(winsorised)
    squares = sum((value - mean) ** 2 for value in winsorised)
    error = math.sqrt(squares / (len(kept) * (len(kept) - 1)))
    return statistics.fmean(kept), error * float(stdtrit(len(kept) - 1, (1 + confidence) / 2))


def summarize_samples(rounds: Sequence[Sequence[float]]) -> Estimate:
    """For another tool's samples: their median, as that tool would give it, with a 95% interval.

    The interval rests on the rounds' medians if there are several rounds. Otherwise it rests on the
    samples, and says nothing of how another run would differ.
    """
    ordered = sorted(rounds[0] if len(rounds) == 1 else (x for each in rounds for x in each))
    centre = (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
    units = ordered if len(rounds) == 1 else sorted(map(statistics.median, rounds))
    if len(units) == 1:
        return Estimate(centre)
    if len(units) in _STUDENT:
        on_logs = units[0] > 0 and centre > 0
        values = [math.log(x) for x in units] if on_logs else units
        mean = sum(values) / len(values)
        variance = sum((x - mean) ** 2 for x in values) / (len(values) - 1)
        reach = _STUDENT[len(units)] * math.sqrt(variance / len(values))
        if on_logs:
            factor = math.exp(min(reach, 80))
            return Estimate(centre, centre / factor, centre * factor)
        return Estimate(centre, centre - reach, centre + reach)
    outside = _outside_the_interval(len(units))
    return Estimate(centre, min(units[outside], centre), max(units[-1 - outside], centre))


@functools.cache
def _outside_the_interval(count: int) -> int:
    """How many ordered values on each side lie outside the sign test's interval for the median."""
    if count > 100:
        return int((count - 1.96 * math.sqrt(count) - 1) / 2)
    tails = itertools.accumulate(math.comb(count, x) / 2**count for x in range(count))
    return sum(tail <= 0.025 for tail in tails) - 1
