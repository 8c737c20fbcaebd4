"""Comparisons of stored results, which were measured at different times."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from benchyard.errors import InvalidInput
from benchyard.models import Compared, CompareQuery, Comparison, Job
from benchyard.models.comparison import Verdict
from benchyard.orchestrator.comparing import summed_up, unmeasured
from benchyard.orchestrator.history.analyst import Analyst
from benchyard.orchestrator.history.break_even import break_even
from benchyard.orchestrator.history.lineage import DEFAULT
from benchyard.orchestrator.history.readouts import Readout, Value
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.store.bulk import chunks
from benchyard.spelling import unknown
from benchyard.stats.changes import Noise, analyse
from benchyard.stats.paired import TIME_THRESHOLD
from benchyard.stats.unpaired import judge

type _Pair = tuple[Readout | None, Readout | None]
_POINTS_FOR_A_LEVEL = 10
_POINTS_FOR_NOISE = 100
_HISTORIES_AT_ONCE = 50


def compare_stored(query: CompareQuery, store: Store, analyst: Analyst) -> Comparison:
    head_job = store.jobs.get(query.head)
    base_job = store.jobs.get(query.base) if query.base else head_job
    across_devices = query.base_device not in (None, query.head_device)
    across_implementations = query.base_implementation not in (None, query.head_implementation)
    # Where the break-even is sought, every phase counts.
    needed = [] if across_devices else [query.metric] if query.metric else ["time", "packets"]
    of_job = store.readouts.of_jobs({base_job.id, head_job.id}, needed)
    heads = _chosen(of_job[head_job.id], query.head_device, query.head_implementation, "head")
    noise: Mapping[int, Noise]
    if query.base or across_devices or across_implementations:
        bases = _chosen(of_job[base_job.id], query.base_device, query.base_implementation, "base")
        pairs = _matched(bases, heads, across_devices, across_implementations)
        metrics = [query.metric or _lead_metric(pair) for pair in pairs]
        ids = {
            x.values[metric].series
            for pair, metric in zip(pairs, metrics, strict=True)
            for x in pair
            if x and metric in x.values
        }
        noise, stale = store.readouts.noise(ids)
        for some in chunks(stale):
            analyst.catch_up_on(some)
            noise = {**noise, **store.readouts.noise(some)[0]}
    else:
        metrics = [query.metric or _lead_metric((None, head)) for head in heads]
        pairs, noise = _with_history(store, head_job, heads, metrics)
    names = {name for x in heads for name in x.values}
    if query.metric and query.metric not in names:
        raise InvalidInput(("metric", unknown("metric", query.metric, sorted(names))))
    items = [
        _item(*pair, metric, noise, len(pairs), query.threshold)
        for pair, metric in zip(pairs, metrics, strict=True)
    ]
    comparison = summed_up(items, [x[0] for x in pairs], [x[1] for x in pairs])
    if across_devices:
        comparison.break_even = break_even([(a, b) for a, b in pairs if a and b])
    return comparison


def _chosen(
    readouts: Sequence[Readout], device: str | None, implementation: str | None, side: str
) -> Sequence[Readout]:
    if device:
        known = {x.device.device_class: x.device for x in readouts}
        matching = {
            name
            for name, x in known.items()
            if device in (x.kind, x.label, name) or fnmatchcase(name, device)
        }
        if not matching:
            choices = sorted({*known, *(x.label for x in known.values())})
            raise InvalidInput((f"{side}_device", unknown("device", device, choices)))
        readouts = [x for x in readouts if x.device.device_class in matching]
    if implementation:
        names = sorted({x.case.implementation for x in readouts})
        if implementation not in names:
            cause = unknown("implementation", implementation, names)
            raise InvalidInput((f"{side}_implementation", cause))
        readouts = [x for x in readouts if x.case.implementation == implementation]
    return readouts


def _matched(
    bases: Sequence[Readout], heads: Sequence[Readout], devices: bool, implementations: bool
) -> list[_Pair]:
    """The flags say what may differ between the sides. Of a repeated case, the last counts."""

    def key(x: Readout) -> tuple[Any, ...]:
        if not (devices or implementations):
            return x.case_id, x.device.device_class
        return (
            *(x.case.benchmark, repr(sorted(x.case.params.items()))),
            None if implementations else x.case.implementation,
            None if devices else (x.case.threads, x.device.device_class),
        )

    def last(readouts: Sequence[Readout]) -> list[Readout]:
        return list({(x.case_id, x.device.device_class): x for x in readouts}.values())

    by_key = defaultdict[tuple[Any, ...], list[Readout]](list)
    for base in last(bases):
        by_key[key(base)].append(base)
    taken = {x.id for x in bases} if devices or implementations else set()
    pairs: list[_Pair] = []
    for head in (x for x in last(heads) if x.id not in taken):
        partners: Sequence[Readout | None] = by_key.get(key(head), ())
        pairs += [(base, head) for base in partners or [None]]
    matched = {base.id for base, _ in pairs if base}
    return pairs + [(x, None) for each in by_key.values() for x in each if x.id not in matched]


def _lead_metric(pair: _Pair) -> str:
    sides = [x.values for x in pair if x]
    # Packets are exact, but another device has none.
    if all("packets" in x and "time" in x and x["time"].exact for x in sides):
        return "packets"
    if any("time" in x for x in sides):
        return "time"
    return min((name for x in sides for name in x), default="time")


def _with_history(
    store: Store, job: Job, heads: Sequence[Readout], metrics: Sequence[str]
) -> tuple[list[_Pair], dict[int, Noise]]:
    """Each against the default branch's level just before it, or at its end if it is not in it."""
    pairs: list[_Pair] = [
        (None, x) for x, y in zip(heads, metrics, strict=True) if y not in x.values
    ]
    noise: dict[int, Noise] = {}
    measured = [(x, y, x.values[y]) for x, y in zip(heads, metrics, strict=True) if y in x.values]
    for some in chunks(measured, _HISTORIES_AT_ONCE):
        stored = store.analyses.points(job.project, {x[2].series for x in some}, DEFAULT).points
        for head, metric, value in some:
            points = stored[value.series].sound()
            end = min((points.results == head.id).nonzero()[0], default=len(points))
            if not (before := points.values[:end][-_POINTS_FOR_NOISE:].tolist()):
                pairs.append((None, head))
                continue
            analysis = analyse(before, value.exact)
            start = max((x.index for x in analysis.changes if not x.provisional), default=0)
            level = before[start:][-_POINTS_FOR_A_LEVEL:]
            usual = value._replace(value=statistics.median(level), points=len(level))
            base = head._replace(id=points[end - 1].result, revision=None, values={metric: usual})
            pairs.append((base, head))
            noise |= {value.series: analysis.noise} if analysis.noise else {}
    return pairs, noise


def _item(
    base: Readout | None,
    head: Readout | None,
    metric: str,
    noise: Mapping[int, Noise],
    cases: int,
    threshold: float | None,
) -> Compared:
    shown = head or base
    assert shown
    old, new = (x.values.get(metric) if x else None for x in (base, head))
    ratio = low = high = None
    verdict: Verdict = "inconclusive"
    if not (base and head and base.status == head.status == "ok"):
        verdict, reason = unmeasured({"head": head, "base": base})
    elif not (old and new):
        verdict, reason = "removed" if old else "added" if new else verdict, f"it has no {metric}"
    elif (old.unit, old.better, old.cache) != (new.unit, new.better, new.cache):
        sides = (f"in {x.unit!r}, {x.better} is better, {x.cache} cache" for x in (old, new))
        reason = "{} was {}, and is now {}".format(metric, *sides)
    elif base.device is head.device and head.device.engine == "model":
        reason = "the model engine estimates from declared work, and cannot see a change in code"
    else:
        usual = 0 if old.exact and new.exact else TIME_THRESHOLD
        judgement = judge(
            old.value,
            new.value,
            _noise(old, noise),
            _noise(new, noise),
            cases=cases,
            threshold=usual if threshold is None else threshold,
            better=new.better,
            base_points=old.points,
        )
        verdict, reason = judgement.verdict, judgement.reason
        ratio, low, high = judgement.ratio, judgement.low, judgement.high
    value, other = new or old, base if base and head else shown
    return Compared(
        **shown.case._asdict(),
        against=other.case.implementation if other.case[2] != shown.case[2] else None,
        against_device=other.device if other.device is not shown.device else None,
        device=shown.device,
        metric=metric,
        unit=value.unit if value else "s",
        better=value.better if value else "lower",
        verdict=verdict,
        reason=reason,
        ratio=ratio,
        low=low,
        high=high,
        pairs=0,
        definition_changed=False,
        base=old.value if old else None,
        head=new.value if new else None,
        base_result=base.id if base else None,
        head_result=head.id if head else None,
    )


def _noise(value: Value, stored: Mapping[int, Noise]) -> Noise | None:
    return analyse([value.value], exact=True).noise if value.exact else stored.get(value.series)
