"""From a question to its job, and from that job to the evidence."""

import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from benchyard import limits
from benchyard.models import Compared, Job, JobRequest, Measure, Result
from benchyard.models.comparison import WORST_FIRST
from benchyard.models.page import every_item
from benchyard.models.wording import case_name
from benchyard.orchestrator.bisection.records import Evidence, Question, Task
from benchyard.orchestrator.reproducing import entry_for
from benchyard.stats.paired import TIME_THRESHOLD

if TYPE_CHECKING:
    from benchyard.orchestrator.yard import Yard

_MORE_TIME = 3
_VARYING = re.compile(r"\S*/\S*|0x[0-9a-f]+|\d+")


def job_for(
    task: Task, question: Question, followed: Evidence | None, head: Any, name: str
) -> JobRequest:
    """`followed` is what the ends showed, which narrows the job to one case."""
    job: dict[str, Any] = task.job | {"name": name, "baseline": question.base}
    job["source"] = job["source"] | {"revision": head}
    if followed and followed.entry:
        job = {x: value for x, value in job.items() if x != "override_params"}
        job["benchmarks"] = [followed.entry]
    request = JobRequest.read(job)
    for entry in request.benchmarks:
        measure = request.measure_for(entry)
        if question.threshold is not None:
            measure["threshold"] = question.threshold
        if not question.is_timed:
            measure |= {"rounds": question.pairs, "samples": 1}
        elif question.pairs:
            measure["rounds"] = question.pairs
        elif question.effort:
            # A sweep's own limit may be too short for any verdict, even three times over.
            usual = Measure().max_seconds
            seconds = max(_MORE_TIME * measure.get("max_seconds", usual), usual)
            measure |= {"rounds": None, "max_seconds": min(seconds, 86_400)}
        entry.measure = Measure.read(measure)
    return request


def evidence_of(
    yard: Yard, job: Job, task: Task, question: Question, device_class: str | None
) -> Evidence:
    pages = every_item(lambda cursor: yard.results(job.id, limits.PAGE_ITEMS, cursor))
    results = {result.id: result for result in pages}
    seconds = (
        (job.ended_at - job.started_at).total_seconds() if job.ended_at and job.started_at else 0
    )
    items = [
        _on_metric(item, results, task.metric, question.threshold)
        for item in yard.comparison(job.id).items
        if device_class in (None, item.device.device_class)
    ]
    if not items:
        error = next((x.error for x in results.values() if x.error), "it did not run")
        return Evidence(verdict="inconclusive", reason=error, seconds=seconds)

    def base_works(item: Compared) -> bool:
        return item.base_result in results and results[item.base_result].status == "ok"

    def badness(item: Compared) -> tuple[bool, bool, int, float]:
        is_other_kind = task.kind is not None and item.verdict != task.kind
        return (
            not base_works(item),
            is_other_kind,
            WORST_FIRST.index(item.verdict),
            -(item.ratio or 1),
        )

    item = min(items, key=badness)
    result, recipe = yard.store.results.get(item.base_result or item.head_result or 0)
    request = yard.store.jobs.as_accepted(job.id)[0]
    failed = (
        x
        for x in results.values()
        if x.side == "head" and x.status in ("failed", "timeout")
        # A file that cannot be read fails under its own name.
        if x.id == item.head_result
        or x.benchmark not in {y.benchmark for y in items if y.base_result}
    )
    return Evidence(
        **item.model_dump(
            include={"verdict", "reason", "ratio", "low", "high", "base", "definition_changed"}
        ),
        base_works=base_works(item),
        failures=sorted({_signature(x) for x in failed}),
        case=case_name(item),
        device_class=item.device.device_class,
        entry=entry_for(result, request, recipe, same_class=True)
        if recipe and recipe.subject.name
        else None,
        seconds=seconds,
    )


def _signature(result: Result) -> str:
    lines = (result.error or "").strip().splitlines() or [""]
    return _VARYING.sub("", f"{result.status}: {lines[0]}: {lines[-1]}")[:400]


def _on_metric(
    item: Compared, results: Mapping[int, Result], metric: str | None, threshold: float | None
) -> Compared:
    """A job's own verdict is on time. For another metric, the two sides' intervals must part."""
    sides = [results.get(x or 0) for x in (item.base_result, item.head_result)]
    values = [x.metrics[metric] for x in sides if x and metric and metric in x.metrics]
    if metric in (None, item.metric) or len(values) < 2:
        return item
    base, head = values
    ends = [(x.low or x.value, x.high or x.value) for x in values]
    if min(*ends[0], *ends[1]) <= 0:
        return item.model_copy(update={"verdict": "inconclusive", "ratio": None, "high": None})
    ratio, low, high = head.value / base.value, ends[1][0] / ends[0][1], ends[1][1] / ends[0][0]
    if head.better == "higher":
        ratio, low, high = 1 / ratio, 1 / high, 1 / low
    allowed = math.log1p(TIME_THRESHOLD if threshold is None else threshold)
    verdict = "same" if math.log(high) <= allowed else "inconclusive"
    if low > 1 and math.log(ratio) > allowed:
        verdict = "slower"
    level = base.value if head.better == "lower" else 1 / base.value
    judged = {"verdict": verdict, "ratio": ratio, "low": low, "high": high, "base": level}
    return item.model_copy(update=judged | {"reason": None})
