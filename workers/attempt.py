"""One side of a try at a trial: which round to ask for next, and what the rounds add up to."""

import math
import os
import statistics
from dataclasses import replace
from typing import Any

from benchyard.messages import Pace, Report, Round
from benchyard.workers.batch import Outcome, Trial
from benchyard.workers.conditions import describe_conditions
from benchyard.workers.metrics import is_above_any_peak, metrics_of
from benchyard.workers.runner_pool import Errand, Seat

_WATCH_SECONDS = 0.25
"""A case that speeds up after 200 ms must be seen at its new level."""
_WATCH_SECONDS_A_SAMPLE = 0.01
_ROUND_SECONDS = (0.002, 0.25)
_WARMUP_VOTES = 3


def has_packets(report: Report) -> bool:
    """A user's own metric of that name is not exact."""
    return "packets" in report.readings and report.readings["packets"].exact


class Attempt:
    def __init__(self, trial: Trial, seat: Seat) -> None:
        self.trial, self.seat, self.measure = trial, seat, trial.recipe.measure
        self.reports: list[Report] = []
        """The rounds that count."""
        self.fault: Report | None = None
        self.pace: Pace | None = None
        self.round_seconds: list[float] = []
        """What each round cost, with its share of starting the interpreter."""
        self.fork_seconds = math.inf
        """What the last fork cost. Infinite where a round cannot be made of several."""
        self._first: Report | None = None
        self._warmups: list[float] = []

    @property
    def rounds(self) -> list[list[float]]:
        return [report.readings["time"].samples for report in self.reports]

    @property
    def packets(self) -> list[float]:
        """Of each round, if the device counts them."""
        return [x.readings["packets"].samples[0] for x in self.reports if has_packets(x)]

    @property
    def is_deterministic(self) -> bool:
        """Its times come from a profile, and no phase of its own is on the host's clock."""
        return all(x.readings["time"].estimated and not x.phases for x in self.reports)

    @property
    def calls_between_spikes(self) -> int:
        """As seen while learning. 0 if it had no rare slow calls."""
        return self.pace.calls_between_spikes if self.pace else 0

    def next_round(
        self, start_seconds: float, fewest_calls: int = 1, pace: Pace | None = None
    ) -> Errand:
        """Where an interpreter is slow to start, its round is long."""
        trial, measure, (shortest, longest) = self.trial, self.measure, _ROUND_SECONDS
        task = Round(
            subject=trial.recipe.subject,
            params=trial.params,
            implementation=trial.implementation,
            samples=measure.samples,
            seconds=min(max(start_seconds / 10, shortest), longest),
            fewest_calls=fewest_calls,
            watch_seconds=self._watch_seconds(),
            warmup_seconds=measure.warmup_seconds,
            cold_cache=measure.cache == "cold",
            pace=pace or self.pace,
        )
        return Errand(self.seat, task, measure, measure.timeout_seconds - sum(self.round_seconds))

    def add(self, report: Report, start_seconds: float, counts: bool = True) -> None:
        self._first = self._first or report
        self.fork_seconds = math.inf if report.spent or self.measure.samples else report.seconds
        self.round_seconds.append(report.seconds + start_seconds)
        if report.status != "ok":
            self.fault = report
            return
        assert report.pace
        self.pace = self.pace or report.pace
        # A noisy spell looks like a warm-up, but a real one shows again in other processes.
        self._warmups.append(report.pace.warmup_seconds)
        if len(self._warmups) >= _WARMUP_VOTES:
            agreed = min(statistics.median_low(self._warmups), self.pace.warmup_seconds)
            self.pace = replace(self.pace, warmup_seconds=agreed)
        if counts:
            self.reports.append(report)

    def extend(self, report: Report) -> None:
        """Add another fork's samples to the last round, as both had the same interpreter."""
        self.round_seconds[-1] += report.seconds
        if report.status != "ok":
            self.fault = report
        for name in report.readings.keys() & self.reports[-1].readings.keys():
            self.reports[-1].readings[name].samples += report.readings[name].samples
        self.reports[-1].conditions += report.conditions

    def expected_seconds(self, rounds: int) -> float:
        """The whole attempt's time, judged from its first round."""
        first = self.round_seconds[0]
        later = first - (self.pace.learning_seconds - self.pace.warmup_seconds if self.pace else 0)
        if self.measure.rounds:
            return first + later * (self.measure.rounds - 1)
        return min(first + later * rounds, max(self.measure.max_seconds, 3 * first))

    def outcome(self, stopped: str, confidence: float, environment: dict[str, Any]) -> Outcome:
        assert self._first
        position, first = self.trial.position, self._first
        environment = environment | {"libraries": first.libraries}
        if self.fault:
            return Outcome.of_fault(position, self.fault, environment)
        assert self.pace
        metrics = metrics_of(self.reports, first, confidence)
        info = {
            "stopped": stopped,
            "rounds": len(self.reports),
            "calls_per_sample": self.pace.calls_per_sample,
            "warmup_seconds": round(self.pace.warmup_seconds, 4),
            "warmup": self.pace.warmup,
            "drifting": not self.pace.steady,
            "load": round(os.getloadavg()[0], 2),
        }
        info |= describe_conditions([each for x in self.reports for each in x.conditions])
        if is_above_any_peak(metrics, environment["kind"], self.trial.threads):
            info["above_peak"] = True
        return Outcome(
            position, "ok", None, first.checked, first.info | info, metrics, environment, first.log
        )

    def _watch_seconds(self) -> tuple[float, float]:
        measure = self.measure
        if measure.warmup_seconds is not None:
            return 0, 0
        if measure.rounds and measure.samples:
            # Someone who asks for a handful of samples wants an answer at once.
            watch = _WATCH_SECONDS_A_SAMPLE * (measure.rounds * measure.samples - 1)
            if watch < _WATCH_SECONDS:
                return watch, watch
        longest = min(measure.max_seconds, measure.timeout_seconds) / 4
        return min(_WATCH_SECONDS, 2 * longest), longest
