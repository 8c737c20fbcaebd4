"""Values as tools write them, turned into those that are stored."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import datetime, timezone
from typing import Any

from benchyard.messages import Better, Reading
from benchyard.units import UNITS, Unit

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]{1,17})?")
_MORE_IS_BETTER = re.compile(
    r"(?:/|per.?)s(?:ec|econd)?$|flops|[gt]ops$|throughput|bandwidth|speedup|(?:\b|_)[fq]ps$",
    re.IGNORECASE,
)


def direction(name: str) -> Better:
    """For a counter or a unit that a user made up, whose name is all that there is to go by."""
    return "higher" if _MORE_IS_BETTER.search(name) else "lower"


def reading(samples: Iterable[Any], unit: str, metric: str = "") -> Reading:
    """In the stored unit. One that the table lacks stays as it is."""
    stored = UNITS.get(unit) if unit else None
    stored = stored or Unit(unit, 1.0, direction(unit or metric))
    return Reading([float(x) * stored.factor for x in samples], stored.name, stored.better)


def times(samples: Iterable[Any], unit: str = "s") -> Reading:
    converted = reading(samples, unit)
    if converted.unit != "s":
        raise ValueError(f"{unit!r} is no unit of time")
    return converted


def metric_of(unit: str) -> str:
    """What to call a metric of which only the stored unit is known."""
    if unit.endswith("/s"):
        return "throughput"
    return {"s": "time", "B": "memory"}.get(unit, "value")


def parameter(text: str) -> Any:
    """A number if it reads back as written, so that `010` and version `1.10` stay text."""
    if written := _PLAIN_NUMBER.fullmatch(text):
        number = float(text) if written[1] else int(text)
        return number if str(number) == text else text
    return text


def instant(text: str) -> datetime:
    """From ISO 8601, or the same with slashes. Without a zone it is UTC."""
    iso = re.sub(r" ?(?:Z|UTC)$| (?=[+-]\d\d:?\d\d$)", lambda x: x[0].strip() and "+00:00", text)
    moment = datetime.fromisoformat(iso.replace("/", "-"))
    return moment.astimezone(timezone.utc) if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def instant_if_clear(text: Any) -> datetime | None:
    """Some tools write the date as the locale does, which leaves day and month in doubt."""
    try:
        return instant(text)
    except (TypeError, ValueError):
        return None


def since_epoch(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, timezone.utc)


def cpu_class(model: Any, cores: Any = None) -> str | None:
    parts = [model and " ".join(model.split()), cores and f"{cores}-core"]
    return f"cpu: {', '.join(filter(None, parts))}" if any(parts) else None


def facts(**named: Any) -> dict[str, Any]:
    """Those that the file has."""
    return {name: value for name, value in named.items() if value not in (None, "", [], {})}


def joined(*parts: Any) -> str:
    return " ".join(str(x) for x in parts if x)
