"""The verdict on pairs of rounds, each pair one round of the base and one of the head."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from benchyard.stats.summary import trimmed_mean

type Rounds = Sequence[Sequence[float]]

LOOKS = (8, 14, 20, 28, 38, 50, 64, 84)
"""The only counts of pairs at which a verdict is sought."""
TIME_THRESHOLD = 0.02
"""Unless a job sets its own. A count has no noise, and its threshold is 0."""
_FALSE_ALARMS = 0.005
"""For a whole job, by typical calls and again by means. The threshold removes most of these too."""
_CONFIDENCE = 0.95
# As in `stopping`: the level at each look that makes the interval at the stop a true 95% one.
_CONFIDENCE_AT_A_LOOK = 0.97


@dataclass(frozen=True)
class Judgement:
    verdict: Literal["faster", "same", "slower", "inconclusive"]
    ratio: float | None
    low: float | None
    high: float | None
    pairs: int
    reason: str | None = None


def judge_counts(base: Sequence[float], head: Sequence[float], threshold: float) -> Judgement:
    """Each round's exact count. There is no noise, and so no test."""
    if len(set(base)) > 1 or len(set(head)) > 1:
        reason = "the count differs from round to round; give the benchmark the same inputs in each"
        return Judgement("inconclusive", None, None, None, len(head), reason)
    ratio = head[0] / base[0]
    same = Judgement("same", ratio, ratio, ratio, len(head))
    if abs(head[0] - base[0]) <= threshold * min(base[0], head[0]):
        return same
    return replace(same, verdict="slower" if ratio > 1 else "faster")


@dataclass(frozen=True)
class PairedRule:
    threshold: float
    cases: int
    """How many the job compares. Each gets its share of the false alarms."""
    fixed: bool = False
    """There is one look only."""

    def judge(self, base: Rounds, head: Rounds, last: bool) -> Judgement | None:
        """None asks for more pairs. With `last` there are no more to be had."""
        pairs = len(head)
        if not last and (self.fixed or pairs not in LOOKS):
            return None
        typical = _Effect(base, head, _lower_quartile)
        if pairs < 2:
            reason = "one pair of rounds gives no interval"
            return Judgement("inconclusive", math.exp(typical.logs[0]), None, None, pairs, reason)
        # That shrugs off noise, and so misses a slowdown of one call in ten. Means see it.
        mean = _Effect(base, head, statistics.fmean)
        # Later looks get more of the allowance, since the close calls end there.
        share = 1 if self.fixed else (LOOKS[-1] if last else pairs) / sum(LOOKS)
        strict = 1 - _FALSE_ALARMS * share / self.cases
        confidence = _CONFIDENCE if self.fixed else _CONFIDENCE_AT_A_LOOK

        slower, faster = (self._moved(typical, x, strict) for x in (1, -1))
        if slower:
            return typical.judgement("slower", confidence)
        if self._moved(mean, 1, strict):
            return mean.judgement(
                "slower",
                confidence,
                "only some calls are slower: the mean rose, the typical call did not",
            )
        mean_may_rise = self._moved(mean, 1, _CONFIDENCE)
        if mean_may_rise and not last:
            return None
        if faster:
            return typical.judgement("faster", confidence)
        centre, reach = trimmed_mean(typical.logs, confidence)
        if abs(centre) + reach <= math.log1p(self.threshold):
            if self._moved(mean, -1, strict):
                return mean.judgement(
                    "faster",
                    confidence,
                    "only some calls are faster: the mean fell, the typical call did not",
                )
            return typical.judgement("same", confidence)
        if not last:
            return None
        visible = max(math.expm1(min(trimmed_mean(typical.logs, strict)[1], 80)), self.threshold)
        reason = f"after {pairs} pairs, only a change of about {visible:.1%} or more could be seen"
        if self._moved(typical, 1, confidence) or self._moved(typical, -1, confidence):
            reason = f"it seems to have moved, but {pairs} pairs are too few to be sure enough"
        return typical.judgement("inconclusive", confidence, reason)

    def means_matter(self, base: Rounds, head: Rounds) -> bool:
        """Whether rounds must still be long enough to hold a rare slow call."""
        if self.fixed or len(head) < LOOKS[0]:
            return True
        typical, mean = (
            statistics.median(_Effect(base, head, x).logs)
            for x in (_lower_quartile, statistics.fmean)
        )
        return abs(mean - typical) > math.log1p(self.threshold)

    def _moved(self, effect: _Effect, direction: int, confidence: float) -> bool:
        centre, reach = trimmed_mean(effect.logs, confidence)
        return direction * centre > max(reach, math.log1p(self.threshold))


def _lower_quartile(samples: Sequence[float]) -> float:
    """Noise only ever adds time, so this is steadier than the median."""
    return sorted(samples)[len(samples) // 4]


class _Effect:
    """The logarithm of head over base in each pair."""

    def __init__(
        self, base: Rounds, head: Rounds, summary: Callable[[Sequence[float]], float]
    ) -> None:
        def level(samples: Sequence[float]) -> float:
            return math.log(max(summary(samples), 1e-15))

        self.logs = [level(after) - level(before) for before, after in zip(base, head, strict=True)]

    def judgement(
        self,
        verdict: Literal["faster", "same", "slower", "inconclusive"],
        confidence: float,
        reason: str | None = None,
    ) -> Judgement:
        centre, reach = trimmed_mean(self.logs, confidence)
        ratio, low, high = (math.exp(min(x, 80)) for x in (centre, centre - reach, centre + reach))
        return Judgement(verdict, ratio, low, high, len(self.logs), reason)
