"""When the service analyses series and thins samples: apart from measuring and from ingest."""

import logging
import time

from benchyard.errors import Unavailable
from benchyard.orchestrator.yard import Yard

_log = logging.getLogger(__name__)
_SLICE_SECONDS = 0.3
_QUIET_SECONDS = 1.0
"""More uploads, or a client that reads its results, are likely to follow at once."""
_OVERDUE_SECONDS = 60
"""After this, the next lease waits for it."""
_STARVED_SECONDS = 600
"""After this, it runs beside leases that never all end at once."""


class Upkeep:
    """Each step takes a moment, and says whether it has more to do at once."""

    def __init__(self, yard: Yard) -> None:
        self._yard = yard
        self._caught_up = self._measured = time.monotonic()
        self._resume_at = 0.0

    def between_leases(self, is_measuring: bool) -> bool:
        patience = _STARVED_SECONDS if is_measuring else _OVERDUE_SECONDS
        if time.monotonic() - self._caught_up > patience:
            self._work(10 * _SLICE_SECONDS)
            self._caught_up = time.monotonic()
        return False

    def when_idle(self, is_measuring: bool) -> bool:
        if is_measuring:
            self._measured = time.monotonic()
        last_busy = max(self._measured, self._yard.intake.last_used)
        return time.monotonic() - last_busy > _QUIET_SECONDS and self._work(_SLICE_SECONDS)

    def _work(self, seconds: float) -> bool:
        if time.monotonic() < self._resume_at:
            return False
        try:
            if not self._yard.analyst.catch_up(seconds=seconds):
                return True
            self._caught_up = time.monotonic()
            return self._yard.store.removal.thin()
        except Unavailable:
            raise
        except Exception:
            # Jobs must go on running.
            _log.exception("the analysis of series failed")
            self._resume_at = time.monotonic() + _OVERDUE_SECONDS
            return False
