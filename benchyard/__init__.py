"""Benchyard's public names. Importing this needs the standard library only."""

from typing import TYPE_CHECKING, Any

from benchyard.definition import Range, benchmark, skip
from benchyard.work import Work

if TYPE_CHECKING:
    from benchyard.client import Client

__all__ = ["Client", "Range", "Work", "benchmark", "skip"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name == "Client":
        from benchyard.client import Client

        return Client
    raise AttributeError(f"module 'benchyard' has no attribute {name!r}")
