"""How a trial is measured, a step in each pass: one side alone, or two sides in pairs."""

import random
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

from benchyard.messages import Pace
from benchyard.stats import paired
from benchyard.stats.paired import Judgement, PairedRule
from benchyard.stats.stopping import StoppingRule
from benchyard.workers.attempt import Attempt, has_packets
from benchyard.workers.batch import Outcome
from benchyard.workers.runner_pool import RunnerPool

Step = Generator[None, None, list[Outcome]]
"""Yields while it waits. It returns outcomes once the trial is decided, and none before."""

_TYPICAL_ROUNDS = 25
_CALLS_TO_SEE_ONE_IN_TEN = 10
_ALIKE = 1.25
_MOST_FORKS = 4
_FEWEST_LONG_ROUNDS = 5


class Solo:
    def __init__(self, attempt: Attempt, environment: dict[str, Any]) -> None:
        self.attempts, self._environment = [attempt], environment
        measure = attempt.measure
        self._rule = StoppingRule(
            measure.precision, measure.max_seconds, measure.timeout_seconds, measure.rounds
        )

    def expected_seconds(self) -> float:
        return self.attempts[0].expected_seconds(_TYPICAL_ROUNDS)

    def step(self, pool: RunnerPool, start_seconds: float) -> Step:
        (attempt,) = self.attempts
        yield from _measure_a_round(pool, [attempt], [attempt.pace], start_seconds)
        reason = (
            "fault"
            if attempt.fault
            else self._rule.reason_to_stop(
                attempt.rounds, attempt.round_seconds, attempt.is_deterministic
            )
        )
        return [attempt.outcome(reason, self._rule.confidence, self._environment)] if reason else []


class Pairing:
    def __init__(self, base: Attempt, head: Attempt, environment: dict[str, Any]) -> None:
        self.attempts, self._environment = [base, head], environment
        self._measure = measure = head.measure
        # The head's settings, as the two sides must be measured alike.
        base.measure = measure
        threshold = paired.TIME_THRESHOLD if measure.threshold is None else measure.threshold
        self._rule = PairedRule(threshold, head.trial.recipe.compared, bool(measure.rounds))
        self._limits = StoppingRule(
            0, measure.max_seconds, measure.timeout_seconds, measure.rounds, paired.LOOKS[-1]
        )
        self._survivor: Solo | None = None

    def expected_seconds(self) -> float:
        return sum(attempt.expected_seconds(_TYPICAL_ROUNDS) for attempt in self.attempts)

    def step(self, pool: RunnerPool, start_seconds: float) -> Step:
        if self._survivor:
            outcomes = yield from self._survivor.step(pool, start_seconds)
            return outcomes and outcomes + self._faults()
        if not all(attempt.pace for attempt in self.attempts):
            yield from self._learn(pool, start_seconds)
        else:
            yield from self._measure_a_pair(pool, start_seconds)

        sound = [attempt for attempt in self.attempts if not attempt.fault]
        if len(sound) == 1:
            self._survivor = Solo(sound[0], self._environment)
            return []
        return self._decide() if sound else self._faults()

    def _learn(self, pool: RunnerPool, start_seconds: float) -> Generator[None]:
        """These rounds check each side and find its pace. As they overlap, only counts stay."""
        # The first call is left out of the search for slow ones.
        calls = 1 if self._measure.samples else _CALLS_TO_SEE_ONE_IN_TEN + 1
        errands = [attempt.next_round(start_seconds, calls) for attempt in self.attempts]
        yield from pool.start(errands)
        reports = yield from pool.run_together(errands)
        for attempt, report in zip(self.attempts, reports, strict=True):
            attempt.add(report, start_seconds, counts=all(map(has_packets, reports)))

    def _measure_a_pair(self, pool: RunnerPool, start_seconds: float) -> Generator[None]:
        shuffled = random.sample(self.attempts, 2)
        paces = _evened([attempt.pace for attempt in shuffled if attempt.pace])
        yield from _measure_a_round(pool, shuffled, paces, start_seconds, self._calls_in_a_round())

    def _calls_in_a_round(self) -> int:
        """Enough to hold a rare slow call, where the time allows."""
        spacing = max(attempt.calls_between_spikes for attempt in self.attempts)
        wanted = [spacing * self._fits(spacing, _FEWEST_LONG_ROUNDS), 1]
        if self._fits(_CALLS_TO_SEE_ONE_IN_TEN, paired.LOOKS[1]) and self._rule.means_matter(
            *(x.rounds for x in self.attempts)
        ):
            wanted.append(_CALLS_TO_SEE_ONE_IN_TEN)
        return max(wanted)

    def _fits(self, calls: int, rounds: float) -> bool:
        slowest = max(
            x.pace.sample_seconds / x.pace.calls_per_sample for x in self.attempts if x.pace
        )
        return calls * slowest * rounds <= self._measure.max_seconds

    def _with_blind_spots(self, judgement: Judgement) -> Judgement:
        """`same` must not claim more than the rounds could see."""
        base, head = (attempt.calls_between_spikes for attempt in self.attempts)
        if judgement.verdict != "same":
            return judgement
        if head and not base and not self._fits(head, _FEWEST_LONG_ROUNDS):
            reason = f"about one of the head's calls in {head} was slow; raise measure.max_seconds"
            return replace(judgement, verdict="inconclusive", reason=reason)
        if not self._fits(_CALLS_TO_SEE_ONE_IN_TEN, 2.2):
            reason = (
                "no process made ten calls within measure.max_seconds, so a rare slow one is unseen"
            )
            return replace(judgement, reason=reason)
        return judgement

    def _decide(self) -> list[Outcome]:
        if not self.attempts[1].reports:
            return []
        limits = [
            self._limits.limit_reached(len(x.reports), x.round_seconds) for x in self.attempts
        ]
        limit = next(filter(None, limits), None)
        judgement = self._judge(last=limit is not None)
        if judgement is None:
            return []
        stopped = limit if limit and judgement.verdict == "inconclusive" else "verdict"
        before, after = (x.outcome(stopped, 0.95, self._environment) for x in self.attempts)
        return [before, replace(after, judgement=judgement)]

    def _judge(self, last: bool) -> Judgement | None:
        base, head = self.attempts
        if self._environment["engine"] == "model":
            return _inconclusive(
                "the model engine estimates from declared work, and cannot see a change in code"
            )
        if base.packets and head.packets:
            if self._measure.rounds and not last:
                return None
            return paired.judge_counts(base.packets, head.packets, self._measure.threshold or 0)
        if base.packets or head.packets:
            return _inconclusive("only one side calls the DSP, so the other has no packets")
        judgement = self._rule.judge(base.rounds, head.rounds, last)
        return judgement and self._with_blind_spots(judgement)

    def _faults(self) -> list[Outcome]:
        return [x.outcome("fault", 0.95, self._environment) for x in self.attempts if x.fault]


def _measure_a_round(
    pool: RunnerPool,
    attempts: Sequence[Attempt],
    paces: Sequence[Pace | None],
    start_seconds: float,
    calls: int = 1,
) -> Generator[None]:
    """Forks of one interpreter differ almost as interpreters do, and cost less than a new one."""
    forks = min(1 + int(start_seconds / sum(x.fork_seconds for x in attempts)), _MOST_FORKS)
    turns = [
        (x, x.next_round(start_seconds / forks, calls, pace))
        for x, pace in zip(attempts, paces, strict=True)
    ]
    yield from pool.start([errand for _, errand in turns])
    for fork in range(forks):
        for attempt, errand in turns:
            report = yield from pool.measure(errand)
            if fork:
                attempt.extend(report)
            else:
                attempt.add(report, start_seconds)
        if any(attempt.fault for attempt in attempts):
            return
        turns.reverse()


def _inconclusive(reason: str) -> Judgement:
    return Judgement("inconclusive", None, None, None, 0, reason)


def _evened(paces: list[Pace]) -> list[Pace]:
    """Sides that are alike get one pace, so that the harness costs both the same."""
    calls, seconds = [x.calls_per_sample for x in paces], [x.sample_seconds for x in paces]
    if max(calls) > _ALIKE * min(calls) + 1 or max(seconds) > 2 * min(seconds):
        return paces
    shared = replace(
        paces[calls.index(max(calls))], warmup_seconds=max(x.warmup_seconds for x in paces)
    )
    return [shared] * len(paces)
