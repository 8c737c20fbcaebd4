"""JMH's JSON (-rf json)."""

import bisect
import itertools
import math
import re
from typing import Any

from benchyard.formats import values
from benchyard.formats.imported import Imported, ImportedCase
from benchyard.formats.result_file import ResultFile
from benchyard.messages import Reading

_PERCENTILE = re.compile(r"(?:^|[\u00b7:.])p[01]\.\d+$")
_MOST_SAMPLES = 1001
_SAMPLES_FOR_A_BIN = 16
"""Keeps what a histogram becomes in proportion to the file, whatever its counts."""


def recognises(file: ResultFile) -> bool:
    return isinstance(file.document, list) and all(
        isinstance(x, dict) and "primaryMetric" in x for x in file.document
    )


def parse(file: ResultFile) -> Imported:
    first = file.document[0] if file.document else {}
    return Imported(
        [_case(each) for each in file.document],
        values.facts(jmh=first.get("jmhVersion")),
        environment=values.facts(
            jdk=first.get("jdkVersion"),
            jvm=values.joined(first.get("vmName"), first.get("vmVersion")),
        ),
    )


def _case(result: dict[str, Any]) -> ImportedCase:
    params = {x: values.parameter(str(y)) for x, y in (result.get("params") or {}).items()}
    # Modes measure different things. No Java field, and so no parameter, has a dot in its name.
    params["jmh.mode"] = result["mode"]
    # JMH's operation is a whole batch of calls.
    if (batch := result.get("measurementBatchSize", 1)) != 1:
        params["jmh.batch"] = batch
    case = ImportedCase(result["benchmark"], params=params, threads=result.get("threads", 1))
    primary = result["primaryMetric"]
    samples, case.info = _samples(primary)
    if primary.get("rawData") and not case.info:
        case.round_sizes = [len(fork) for fork in primary["rawData"] if fork]
    if not math.isfinite(float(primary.get("scoreError", 0))):
        case.info["not_finite"] = ["scoreError"]
    unit = _unit(primary)
    if result["mode"] == "thrpt":
        rate = case.readings["throughput"] = values.reading(samples, unit)
        if rate.unit != "ops/s":
            raise ValueError(f"{unit!r} is no unit of throughput")
        case.readings["time"] = values.times(1 / x if x else math.inf for x in rate.samples)
    else:
        case.readings["time"] = values.times(samples, unit)
    iterations = sum(map(len, primary.get("rawData") or primary.get("rawDataHistogram") or []))
    for label, metric in (result.get("secondaryMetrics") or {}).items():
        if not _PERCENTILE.search(label):
            # Before 1.37 a profiler's metrics began with a middle dot.
            name = label.lstrip("\u00b7")
            name = f"secondary.{name}" if name in ("time", "throughput") else name
            case.readings[name] = _secondary(name, metric, iterations)
    return case


def _secondary(name: str, metric: dict[str, Any], iterations: int) -> Reading:
    samples, remarks = _samples(metric)
    reading = values.reading(samples, _unit(metric))
    if name.startswith("gc."):
        reading.better = "lower"
        # The profiler says nothing of an iteration that collected or allocated nothing.
        if not remarks:
            reading.samples = [*reading.samples, *[0.0] * (iterations - len(samples))]
    elif reading.unit == "insns/clk":
        reading.better = "higher"
    return reading


def _unit(metric: dict[str, Any]) -> str:
    """JMH's own spelling of an hour is `hr`."""
    return re.sub(r"\bhr\b", "h", metric["scoreUnit"])


def _samples(metric: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """And what there is to say about them."""
    if samples := [x for fork in metric.get("rawData") or [] for x in fork]:
        return samples, {}
    forks = metric.get("rawDataHistogram") or []
    bins = sorted((float(x), int(n)) for fork in forks for each in fork for x, n in each if n > 0)
    if not bins:
        return [metric["score"]], {"summary": "mean"}
    ends = list(itertools.accumulate(count for _, count in bins))
    total = ends[-1]
    # Evenly spaced ranks, and an odd number if any are left out, so that the median stays.
    kept = min(total, _MOST_SAMPLES, _SAMPLES_FOR_A_BIN * len(bins) + 1)
    ranks = ((2 * index + 1) * total // (2 * kept) for index in range(kept))
    return [bins[bisect.bisect_right(ends, x)][0] for x in ranks], {"histogram_of": total}
