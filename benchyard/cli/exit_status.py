"""What the command line's exit status means."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchyard.models import Compared, Comparison, Result

FINE, SLOWER, BAD_INPUT, FAULT, INCONCLUSIVE = range(5)
EXCUSABLE = ("skipped", "removed", "inconclusive")


def is_fault(result: Result, fail_on: Collection[str]) -> bool:
    """A case that skipped itself is no fault. One that never reached a device is."""
    if result.status == "skipped" and "skipped" not in fail_on:
        return result.device.id is None and not result.info.get("skipped_itself")
    return result.status != "ok"


def fails(item: Compared, fail_on: Collection[str]) -> bool:
    return item.verdict in ("slower", "wrong", "failed", *fail_on)


def of_job(
    results: Sequence[Result], comparison: Comparison | None, fail_on: Collection[str]
) -> int:
    nothing_ran = not any(result.status == "ok" for result in results)
    if nothing_ran or any(is_fault(x, fail_on) for x in results):
        return FAULT
    return of_comparison(comparison, fail_on) if comparison else FINE


def of_comparison(comparison: Comparison, fail_on: Collection[str]) -> int:
    verdicts = {item.verdict for item in comparison.items}
    if not verdicts.isdisjoint(("wrong", "failed", *fail_on)):
        return FAULT
    if "slower" in verdicts:
        return SLOWER
    return INCONCLUSIVE if comparison.verdict == "inconclusive" else FINE
