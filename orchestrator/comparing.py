"""A job's comparison, from its results and the verdicts on their pairs."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchyard.models import Compared, Comparison, Geomean, Result
from benchyard.models.comparison import WORST_FIRST, Verdict, overall
from benchyard.orchestrator.history.readouts import Readout
from benchyard.stats.paired import Judgement

type _Sides = Sequence[Result | Readout | None]
_FAULTS: dict[str, Verdict] = {
    "wrong": "wrong",
    "failed": "failed",
    "timeout": "failed",
    "cancelled": "inconclusive",
}


@dataclass(frozen=True)
class Pair:
    base: Result | None
    head: Result | None
    judgement: Judgement | None = None
    definition_changed: bool = False


def compare(pairs: Sequence[Pair]) -> Comparison:
    return summed_up(map(_item, pairs), [x.base for x in pairs], [x.head for x in pairs])


def summed_up(items: Iterable[Compared], bases: _Sides, heads: _Sides) -> Comparison:
    ordered = sorted(items, key=_badness)
    base, head = (next((x.revision for x in y if x and x.revision), None) for y in (bases, heads))
    return Comparison(
        verdict=overall(ordered), base=base, head=head, items=ordered, geomeans=_geomeans(ordered)
    )


def _geomeans(items: Sequence[Compared]) -> list[Geomean]:
    """For each device class, and for all together unless that would mix simulated with real."""
    measured = [item for item in items if item.ratio]
    logs = defaultdict[str | None, list[float]](list)
    for x in measured:
        worse = 1 if x.better == "lower" else -1
        logs[x.device.device_class].append(worse * math.log(x.ratio or 1))
    if len(logs) > 1 and len({x.device.simulated for x in measured}) == 1:
        logs[None] = [each for of_class in logs.values() for each in of_class]
    return [
        Geomean(device_class=name, cases=len(each), ratio=math.exp(statistics.fmean(each)))
        for name, each in logs.items()
    ]


def _badness(item: Compared) -> tuple[int, float]:
    return WORST_FIRST.index(item.verdict), -abs(math.log(item.ratio or 1))


def _item(pair: Pair) -> Compared:
    base, head, judgement = pair.base, pair.head, pair.judgement
    shown = head or base
    assert shown
    sides: dict[str, Result] = {x.side or "": x for x in (head, base) if x}
    verdict, reason = (judgement.verdict, judgement.reason) if judgement else unmeasured(sides)
    metric = "packets" if any(map(_has_packets, (base, head))) else "time"
    return Compared(
        benchmark=shown.benchmark,
        params=shown.params,
        implementation=shown.implementation,
        against=base.implementation
        if base and base.implementation != shown.implementation
        else None,
        threads=shown.threads,
        device=shown.device,
        metric=metric,
        unit="packets" if metric == "packets" else "s",
        verdict=verdict,
        reason=reason,
        ratio=judgement.ratio if judgement else None,
        low=judgement.low if judgement else None,
        high=judgement.high if judgement else None,
        pairs=judgement.pairs if judgement else 0,
        definition_changed=pair.definition_changed,
        base=_value(base, metric),
        head=_value(head, metric),
        base_result=base.id if base else None,
        head_result=head.id if head else None,
    )


def _has_packets(result: Result | None) -> bool:
    """Work that never calls the DSP has only the host's time."""
    if not (result and result.device.engine == "hexagon" and "packets" in result.metrics):
        return False
    return "time" in result.metrics and result.metrics["time"].estimated


def _value(result: Result | None, metric: str) -> float | None:
    return result.metrics[metric].value if result and metric in result.metrics else None


def unmeasured(sides: Mapping[str, Result | Readout | None]) -> tuple[Verdict, str | None]:
    """The verdict on a case that has no ratio. `sides` has its head and its base."""
    causes: dict[str, tuple[str, str]] = {}
    for side, result in sides.items():
        if result:
            causes.setdefault(result.status, (side, result.error or result.status))
    for status, verdict in _FAULTS.items():
        if status in causes:
            return verdict, ": ".join(causes[status]).removeprefix(": ")
    skipped = None
    if "skipped" in causes:
        side, cause = causes["skipped"]
        skipped = f"skipped on {side}: {cause}" if side else cause
    measured = [side for side, result in sides.items() if result and result.status == "ok"]
    if measured in (["head"], ["base"]):
        return "added" if measured == ["head"] else "removed", skipped
    return "inconclusive", skipped or "it has nothing to be compared with"
