"""A job's results for people."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence

from benchyard.cli.output import harmless, print_table
from benchyard.models import Metric, Result
from benchyard.models.remarks import cautions, rate_of, share_in_words
from benchyard.models.wording import CaseLabels, DeviceLabels, interval, quantity

_PHASES = ("launch", "upload", "download", "library", "rpc")
_HEADER = ("benchmark", "params", "impl", "device", "threads", "status", "time", "95%")


def print_results(results: Sequence[Result]) -> None:
    varying, label = CaseLabels(results), DeviceLabels(x.device for x in results)
    rows = []
    for result in results:
        params = varying(result)
        implementation = None if result.implementation == "default" else result.implementation
        time = result.metrics.get("time")
        rate = rate_of(result)
        rows.append(
            (
                *(result.benchmark, params, implementation, label(result.device)),
                *(result.threads, result.status, shown(time), time and interval(time)),
                _count(result.metrics.get("packets")),
                *(shown(result.metrics.get(name)) for name in _PHASES),
                *(shown(rate), share_in_words(result)),
            )
        )
    print_table((*_HEADER, "packets", *_PHASES, "rate", "roofline"), rows)
    if any(metric.estimated for x in results if (metric := x.metrics.get("time"))):
        print("\n~ marks an estimate from the device's profile.")
    print_notes(results)


def print_notes(results: Sequence[Result], in_comparison: bool = False) -> None:
    varying, notes = CaseLabels(results), defaultdict[str, list[str]](list)
    names_device = len({x.device.label for x in results}) > 1
    for result in results:
        words = [result.benchmark, varying(result), names_device * f"on {result.device.label}"]
        for note in cautions(result, in_comparison):
            notes[note].append(" ".join(filter(None, words)))
    print_grouped(notes)


def print_grouped(notes: Mapping[str, list[str]]) -> None:
    for note, cases in notes.items():
        print(harmless(f"\n{some(cases)}:\n{textwrap.indent(note, '  ')}"))


def some(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:3]) + (f" and {len(distinct) - 3} more" if distinct[3:] else "")


def shown(metric: Metric | None) -> str | None:
    if metric is None:
        return None
    return ("~" if metric.estimated else "") + quantity(metric.value, metric.unit)


def _count(metric: Metric | None) -> str | None:
    return f"{metric.value:,.0f}" if metric else None
