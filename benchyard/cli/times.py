"""Times as people type and read them."""

import re
from datetime import UTC, datetime, timedelta

from benchyard.errors import BenchyardError

_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def read_time(option: str, text: str) -> datetime:
    """Without a zone it is this machine's. A span such as `14d` counts from now."""
    try:
        if span := re.fullmatch(r"(\d+)([mhdw])", text):
            return datetime.now(UTC) + timedelta(seconds=int(span[1]) * _SECONDS[span[2]])
        return datetime.fromisoformat(text).astimezone()
    except ValueError, OverflowError:
        raise BenchyardError(
            f"--{option.replace('_', '-')} takes a time such as 2030-01-31 or "
            f"2030-01-31T18:00Z, not {text!r}"
        ) from None


def shown_time(time: datetime | None) -> str:
    return f"{time.astimezone():%F %H:%M}" if time else ""
