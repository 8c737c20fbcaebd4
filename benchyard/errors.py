"""Errors that are for the user to read, and carry no traceback."""

from __future__ import annotations

from collections.abc import Sequence


class BenchyardError(Exception):
    status = 400
    """The HTTP status that it travels as."""


class Unauthorized(BenchyardError):
    status = 401


class Forbidden(BenchyardError):
    status = 403


class NotFound(BenchyardError):
    status = 404


class Conflict(BenchyardError):
    status = 409


class TooLarge(BenchyardError):
    status = 413


class QueueFull(BenchyardError):
    status = 429
    retry_seconds = 30
    """It travels as Retry-After."""


class Unavailable(BenchyardError):
    status = 503


class InvalidInput(BenchyardError):
    status = 422

    def __init__(self, *faults: tuple[str, str]) -> None:
        """Each fault is a field, such as `benchmarks[0].params.batch`, and its cause."""
        super().__init__(*faults)
        self.faults: Sequence[tuple[str, str]] = faults

    def __str__(self) -> str:
        return "; ".join(f"{field}: {cause}" if field else cause for field, cause in self.faults)


class Refused(Exception):
    """Inside a runner: a failure whose message says it all, so that a traceback adds nothing."""


class BuildFailed(Exception):
    """A revision could not be found, checked out or built."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log
