"""The size from which offloading wins, in a sweep on two devices."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from benchyard.models import BreakEven
from benchyard.orchestrator.history.readouts import Readout

type _Pair = tuple[Readout, Readout]


def break_even(pairs: Sequence[_Pair]) -> list[BreakEven]:
    """Each pair is one case, on the base's device and on the head's."""
    sweeps = defaultdict[tuple[Any, ...], list[_Pair]](list)
    for base, head in pairs:
        if _seconds(base) and _seconds(head):
            classes = base.device.device_class, head.device.device_class
            key = (head.case.benchmark, head.case.implementation, base.case.threads, *classes)
            sweeps[key].append((base, head))
    return [crossing for sweep in sweeps.values() for crossing in _crossings(sweep)]


def _seconds(readout: Readout) -> float:
    """What the caller waits for. The host has its data already."""
    seconds = {name: x.value for name, x in readout.values.items() if x.unit == "s"}
    if readout.device.kind == "cpu" or "time" not in seconds:
        return seconds.get("time", 0)
    parts = sum(seconds.get(name, 0) for name in ("upload", "rpc", "time", "download"))
    return seconds.get("end_to_end", parts)


def _crossings(sweep: Sequence[_Pair]) -> Iterator[BreakEven]:
    every = [head.case.params for _, head in sweep]
    sizes = [
        name
        for name in every[0]
        if name != "seed"
        and all(type(x.get(name)) in (int, float) and x[name] > 0 for x in every)
        and len({x[name] for x in every}) > 1
    ]
    curves = defaultdict[str, list[_Pair]](list)
    for pair, params in zip(sweep, every, strict=True):
        curves[repr(sorted(x for x in params.items() if x[0] not in sizes))].append(pair)
    for curve in curves.values():
        leads = defaultdict[float, list[float]](list)
        for base, head in curve:
            size = math.prod(head.case.params[name] for name in sizes)
            leads[size].append(math.log(_seconds(base)) - math.log(_seconds(head)))
        if len(leads) > 1:
            base, head = curve[0]
            yield BreakEven(
                benchmark=head.case.benchmark,
                params={x: value for x, value in head.case.params.items() if x not in sizes},
                implementation=head.case.implementation,
                threads=base.case.threads,
                axis=" x ".join(sizes),
                simulated=base.device.simulated or head.device.simulated,
                **_crossing({size: statistics.fmean(each) for size, each in leads.items()}),
            )


def _crossing(leads: dict[float, float]) -> dict[str, Any]:
    """`leads` has the logarithm of the head's speed-up at each size."""
    loses = max((size for size, lead in leads.items() if lead <= 0), default=None)
    wins = min((size for size in leads if size > (loses or 0)), default=None)
    size = None
    if loses and wins:
        size = loses * (wins / loses) ** (leads[loses] / (leads[loses] - leads[wins]))
    return {"size": size, "loses_at": loses, "wins_at": wins}
