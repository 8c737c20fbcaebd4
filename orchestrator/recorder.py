"""Stores what the workers deliver. All that arrives during one transaction shares the next."""

from collections import defaultdict, deque
from concurrent.futures import Future, ThreadPoolExecutor

from benchyard.errors import Unavailable
from benchyard.orchestrator.store.queue import Delivery, Queue

_OUTCOMES_AT_ONCE = 2000
type _Pending = tuple[Delivery, Future[None]]


class Recorder:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._pending = deque[_Pending]()
        self._thread = ThreadPoolExecutor(1, "recorder")

    def deliver(self, delivery: Delivery) -> Future[None]:
        stored = Future[None]()
        self._pending.append((delivery, stored))
        self._thread.submit(self._store_pending)
        return stored

    def close(self) -> None:
        self._thread.shutdown()

    def _store_pending(self) -> None:
        by_job, outcomes = defaultdict[int, list[_Pending]](list), 0
        while self._pending and outcomes < _OUTCOMES_AT_ONCE:
            delivery, stored = self._pending.popleft()
            by_job[delivery.lease.job_id].append((delivery, stored))
            outcomes += len(delivery.outcomes)
        for together in by_job.values():
            self._store(together)

    def _store(self, together: list[_Pending]) -> None:
        try:
            self._queue.record_each([delivery for delivery, _ in together])
        except Exception as error:
            if len(together) == 1 or isinstance(error, Unavailable):
                for _, stored in together:
                    stored.set_exception(error)
            else:
                # An outcome that cannot be stored must cost no other lease its own.
                for each in together:
                    self._store([each])
        else:
            for _, stored in together:
                stored.set_result(None)
