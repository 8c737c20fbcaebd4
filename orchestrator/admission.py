"""Refuses new jobs while the queue is full."""

from benchyard import limits
from benchyard.errors import QueueFull
from benchyard.orchestrator.store.vitals import Vitals


class Admission:
    """A queue with any room takes a whole job, so that a large one cannot starve."""

    def __init__(self, vitals: Vitals) -> None:
        self._vitals = vitals
        self.most_trials = limits.QUEUED_TRIALS

    def check(self, idempotency_key: str | None = None) -> None:
        """A repeat of a job that was accepted adds nothing, and must get its answer."""
        jobs, trials = self._vitals.backlog()
        if trials >= self.most_trials:
            cause = f"{trials:,} trials wait, and BENCHYARD_QUEUE_LIMIT is {self.most_trials:,}"
        elif jobs >= limits.QUEUED_JOBS:
            cause = f"{jobs:,} jobs wait, which is the most that may"
        else:
            return
        if not (idempotency_key and self._vitals.has_job(idempotency_key)):
            raise QueueFull(f"the queue is full: {cause}")
