"""What a job says about its devices: side by side, by phase, and against their ceilings."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from benchyard.api.dashboard.charts.plot import Line, Mark, Plot, Scale, reach
from benchyard.api.dashboard.charts.sweep import MOST_LINES, Variants
from benchyard.models import BreakEven, Device, Metric, Result
from benchyard.models.remarks import share_in_words
from benchyard.models.wording import case_name, quantity
from benchyard.orchestrator.history.break_even import break_even
from benchyard.orchestrator.history.readouts import Readout, Value
from benchyard.orchestrator.plan import Case
from benchyard.orchestrator.sheet import Row

PHASES = {"upload": "upload", "time": "compute", "download": "download"}
_Positive = Annotated[float, Field(gt=1e-30, lt=1e30)]


class SideBySide(NamedTuple):
    devices: dict[str, Device]
    """By the name of the column."""
    rows: list[tuple[Row, list[tuple[Row | None, float]]]]
    """Each case, and its cells with their shares of the largest, in percent."""


class Stack(NamedTuple):
    result: Result
    parts: list[tuple[Metric | None, float, float]]
    """For each of `PHASES`: its metric, and its start and width in percent."""


class Roofline(NamedTuple):
    device: Device
    plot: Plot
    ceilings: str


class _Placed(BaseModel):
    """An uploaded result's `info` may hold anything."""

    bytes_per_second: _Positive
    flops_per_second: _Positive
    intensity: _Positive


def side_by_side(rows: Sequence[Row]) -> SideBySide | None:
    variants = Variants(rows)
    cases = defaultdict[tuple[str, str], dict[str, Row]](dict)
    for row in rows:
        cases[row.benchmark, repr(row.params)][variants(row)] = row
    if all(len(cells) == 1 for cells in cases.values()):
        return None
    table = []
    for cells in cases.values():
        most = max(abs(x.value or 0) for x in cells.values()) or 1
        found = [cells.get(name) for name in variants.devices]
        shares = [(x, round(100 * abs(x.value or 0) / most, 1) if x else 0) for x in found]
        table.append((next(iter(cells.values())), shares))
    return SideBySide(variants.devices, table)


def stacks(results: Sequence[Result]) -> list[Stack]:
    found = []
    for result in results:
        metrics = [x if x and x.unit == "s" else None for x in map(result.metrics.get, PHASES)]
        total, start, parts = sum(x.value for x in metrics if x), 0.0, []
        if total > 0 and (metrics[0] or metrics[2]):
            for metric in metrics:
                width = round(100 * metric.value / total, 2) if metric else 0
                parts.append((metric, round(start, 2), width))
                start += width
            found.append(Stack(result, parts))
    return found


def break_evens(results: Sequence[Result]) -> list[tuple[Device, BreakEven]]:
    """Of each other device, against the CPU on the same implementation."""
    readouts = [_readout(x) for x in results if x.status == "ok" and x.side != "base"]
    on_host = [x for x in readouts if x.device.kind == "cpu"]
    pairs = defaultdict[str, list[tuple[Readout, Readout]]](list)
    for head in (x for x in readouts if x.device.kind != "cpu"):
        pairs[head.device.device_class] += [
            (x, head) for x in on_host if x.case[:3] == head.case[:3]
        ]
    return [(own[0][1].device, x) for own in pairs.values() for x in break_even(own)]


def rooflines(results: Sequence[Result]) -> list[Roofline]:
    placed = defaultdict[tuple[str, int], list[tuple[Result, _Placed]]](list)
    for result in results:
        rate = result.metrics.get("flops_per_second")
        with contextlib.suppress(ValidationError):
            if rate and rate.value > 0:
                place = _Placed.model_validate(result.info.get("roofline"))
                placed[result.device.device_class, result.threads].append((result, place))
    return [_roofline(each) for each in placed.values()]


def _roofline(placed: Sequence[tuple[Result, _Placed]]) -> Roofline:
    # A case that fits a cache has a higher roof, and so has one in narrower arithmetic.
    roofs = sorted({(x.bytes_per_second, x.flops_per_second) for _, x in placed})
    intensities = [x.intensity for _, x in placed] + [flops / moved for moved, flops in roofs]
    left, right = min(intensities) / 4, max(intensities) * 4
    lines: list[Line] = []
    for moved, flops in roofs:
        corners = [Mark(left, left * moved), Mark(flops / moved, flops), Mark(right, flops)]
        lines.append(Line("" if lines else "ceiling", corners, "guide", dotted=False))
    marks = defaultdict[str, list[Mark]](list)
    for result, place in placed:
        rate = result.metrics["flops_per_second"]
        tip = f"{case_name(result)}: {quantity(rate.value, rate.unit)}, {share_in_words(result)}"
        mark = Mark(place.intensity, rate.value, rate.low, rate.high, tip, result.id)
        marks[f"{result.benchmark} {result.implementation}"].append(mark)
    lines += [
        Line(name, own, style % MOST_LINES, joined=False)
        for style, (name, own) in enumerate(marks.items())
    ]
    first = placed[0][0]
    x, y = Scale([left, right], log=True, margin=0), Scale(reach(lines), "flop/s", log=True)
    plot = Plot(f"Roofline of {first.device.label}", x, y, "operations per byte", lines)
    spans = (
        " to ".join(dict.fromkeys(quantity(pick(values), unit) for pick in (min, max)))
        for values, unit in zip(zip(*roofs, strict=True), ("B/s", "flop/s"), strict=True)
    )
    threads = f", on {first.threads} threads" if first.threads > 1 else ""
    return Roofline(first.device, plot, " and ".join(spans) + threads)


def _readout(x: Result) -> Readout:
    values = {
        name: Value(y.series, y.unit, y.better, "", False, y.value) for name, y in x.metrics.items()
    }
    case = Case(x.benchmark, x.params, x.implementation, x.threads)
    return Readout(x.id, x.status, x.error, x.revision, 0, case, x.device, values)
