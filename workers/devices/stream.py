"""A GPU's in-order queue of work, and the device's own clock on it."""

from __future__ import annotations

from abc import ABC, abstractmethod


class DriverError(RuntimeError):
    pass


class Stream(ABC):
    """Only `elapsed` and `synchronize` wait. The other calls queue something."""

    @abstractmethod
    def hold(self, seconds: float) -> None:
        """Keep what is queued next from starting, so that the host can get ahead.

        It ends by itself, or a call that waits for the stream would never return.
        """

    @abstractmethod
    def start(self) -> None:
        """Queue the first event."""

    @abstractmethod
    def stop(self) -> None:
        """Queue the second event."""

    @abstractmethod
    def elapsed(self) -> float:
        """The seconds between the two events."""

    @abstractmethod
    def synchronize(self) -> None:
        """Wait for this stream, and for every other that the driver can wait for."""

    @abstractmethod
    def evict_cache(self) -> None:
        """Queue a write that is larger than the last-level cache."""

    def allocated_bytes(self) -> int | None:
        """The device memory taken since the stream was opened, if the driver tells."""
        return None

    def release_unused_memory(self) -> None:  # noqa: B027 (only where memory is measured)
        """Make libraries give back what they keep for later."""
