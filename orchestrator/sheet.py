"""A job's results in one metric: thin enough to sort, filter and chart 10,000 for each page."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from benchyard.messages import Better, Status
from benchyard.models import Device
from benchyard.models.wording import case_name
from benchyard.orchestrator.plan import Case

_WORST_FIRST: tuple[Status, ...] = ("wrong", "failed", "timeout", "cancelled", "skipped", "ok")


class Row(NamedTuple):
    id: int
    status: Status
    side: str | None
    benchmark: str
    params: dict[str, Any]
    implementation: str
    threads: int
    device: Device
    """Its class alone."""
    value: float | None
    """Null if it lacks the metric."""
    low: float | None
    high: float | None
    unit: str
    better: Better
    estimated: bool


class Fault(NamedTuple):
    """The results that ended for one reason."""

    status: Status
    error: str | None
    results: int
    first: int
    case: Case
    log: str | None
    """The first one's case, and the end of its log."""


def in_value_order(value: Any) -> tuple[bool, Any]:
    """Numbers by size, and then the rest by name."""
    return (False, value) if type(value) in (int, float) else (True, str(value))


def _width(row: Row) -> float:
    if row.low is None or row.high is None or not row.value:
        return 0
    return (row.high - row.low) / abs(row.value)


ORDERS: dict[str, Callable[[Any], Any]] = {
    "case": lambda x: (x.benchmark, [(y, in_value_order(z)) for y, z in x.params.items()]),
    "device": lambda x: (x.device.device_class, x.implementation, x.threads),
    "status": lambda x: _WORST_FIRST.index(x.status),
    "value": lambda x: (x.unit, x.value or 0),
    "interval": _width,
}


def ordered(rows: list[Row], order: str | None) -> list[Row]:
    """`order` is a key of `ORDERS`, or `-key` for its reverse. A missing number goes last."""
    if not order:
        return rows
    name = order.removeprefix("-")
    rows = sorted(rows, key=ORDERS[name], reverse=name != order)
    return sorted(rows, key=lambda x: x.value is None) if name in ("value", "interval") else rows


def matches(words: Iterable[str], item: Any) -> bool:
    """`n=8` is that value and not `n=80`. Any other word may be part of a name."""
    text = f" {case_name(item)} {item.device.label} {item.device.device_class} ".lower()
    return all((f" {word} " if "=" in word else word) in text for word in map(str.lower, words))
