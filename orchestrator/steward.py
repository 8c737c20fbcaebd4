"""The service's rounds beside dispatching. Each is safe to make in several services at once."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from benchyard.errors import Unavailable
from benchyard.orchestrator.bisection.follow_up import follow_up
from benchyard.orchestrator.notices.herald import announce
from benchyard.orchestrator.yard import Yard

_log = logging.getLogger(__name__)
_PAUSE_SECONDS = 3.0
_PAUSE_AFTER_A_FAULT = 30.0


def look_into_alerts(yard: Yard) -> None:
    """In this order, so that news waits for the re-runs that it is due."""
    nights = {night.firing.id for night in yard.store.news.undigested()}
    follow_up(yard.store)
    yard.bisections.advance_all()
    announce(yard.store, nights)


def deliver(yard: Yard) -> None:
    while yard.notices.deliver_one(time.time()):
        pass


@contextmanager
def stewarding(yard: Yard) -> Iterator[None]:
    """A thread for each, as a fetch or a delivery may hang for long. All that they do is stored."""
    stopping, woken = threading.Event(), threading.Event()
    yard.wake_steward = woken.set

    def repeat(chore: Callable[[], None], wake: threading.Event) -> None:
        while not stopping.is_set():
            try:
                chore()
            except Unavailable as outage:
                _log.warning("the database is unavailable: %s", outage)
            except Exception:
                _log.exception("%s failed", threading.current_thread().name)
                stopping.wait(_PAUSE_AFTER_A_FAULT)
            if wake.wait(_PAUSE_SECONDS) and wake is woken:
                wake.clear()

    chores = {
        "firing schedules": (lambda: yard.schedules.fire(datetime.now(UTC)), stopping),
        "looking into alerts": (lambda: look_into_alerts(yard), woken),
        "delivering notices": (lambda: deliver(yard), stopping),
    }
    threads = [
        threading.Thread(target=repeat, args=arguments, name=name, daemon=True)
        for name, arguments in chores.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        woken.set()
        for thread in threads:
            thread.join(2)
