"""Locks that keep every other Benchyard process on a host off the cores of a measurement."""

from __future__ import annotations

import fcntl
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from benchyard.workers.devices import host

_ASK_SECONDS = 0.2


class CoreLocks:
    """The lock is `flock` on the core's folder in /sys.

    Every user can open that, nobody can delete it, and the kernel releases it on any death.
    """

    def __init__(self, cpus: Iterable[int]) -> None:
        # One order for all, or two runners could each wait for the other.
        cores = sorted({host.physical_core(cpu) for cpu in cpus})
        self.descriptors = [os.open(host.CPUS / f"cpu{core}", os.O_RDONLY) for core in cores]

    @contextmanager
    def held(self, alone: bool, while_waiting: Callable[[], None]) -> Iterator[None]:
        """`while_waiting` is called now and then, and may raise to give up."""
        try:
            # Polling would lose every race against a runner that unlocks and locks again.
            signal.signal(signal.SIGALRM, lambda *_: while_waiting())
            signal.setitimer(signal.ITIMER_REAL, _ASK_SECONDS, _ASK_SECONDS)
            for descriptor in self.descriptors:
                fcntl.flock(descriptor, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            for descriptor in self.descriptors:
                fcntl.flock(descriptor, fcntl.LOCK_UN)
