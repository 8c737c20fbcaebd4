"""When a case has had enough rounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from benchyard.stats.summary import summarize

Reason = Literal["precision", "max_seconds", "max_rounds", "rounds", "deterministic"]

LOOKS = (6, 10, 15, 21, 29, 39, 51, 64)
"""The only round counts at which the interval is looked at."""
FEWEST_ROUNDS = 3
_CONFIDENCE = 0.95
# Stopping at the first narrow interval favours intervals that are too narrow. At this level for
# each look, the interval at the stop covers the true value 95% of the time or more.
_CONFIDENCE_AT_A_LOOK = 0.985


@dataclass(frozen=True)
class StoppingRule:
    precision: float
    max_seconds: float
    timeout_seconds: float
    rounds: int | None = None
    most_rounds: int = LOOKS[-1]

    @property
    def confidence(self) -> float:
        """The nominal level at which the final interval is a true 95% one."""
        return _CONFIDENCE if self.rounds else _CONFIDENCE_AT_A_LOOK

    def reason_to_stop(
        self,
        rounds: Sequence[Sequence[float]],
        round_seconds: Sequence[float],
        deterministic: bool = False,
    ) -> Reason | None:
        if deterministic and not self.rounds:
            return "deterministic"
        looks = not self.rounds and len(rounds) in LOOKS
        if looks and summarize(rounds, self.confidence).precision <= self.precision:
            return "precision"
        return self.limit_reached(len(rounds), round_seconds)

    def limit_reached(self, rounds: int, round_seconds: Sequence[float]) -> Reason | None:
        if self.rounds:
            return "rounds" if rounds >= self.rounds else None
        if rounds >= self.most_rounds:
            return "max_rounds"
        spent, next_round = sum(round_seconds), round_seconds[-1]
        out_of_time = spent + next_round > self.max_seconds and rounds >= FEWEST_ROUNDS
        # A result with a wide interval is better than a timeout.
        if out_of_time or spent + 2 * next_round > self.timeout_seconds:
            return "max_seconds"
        return None
