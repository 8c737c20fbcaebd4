"""Cases as Google Benchmark's JSON, for the tools that read it."""

import json
import math
import statistics
from collections.abc import Iterable, Iterator
from typing import Any

from benchyard.formats import values
from benchyard.formats.google_benchmark import NOT_COUNTERS, Row
from benchyard.formats.imported import ImportedCase, Origin


def document(cases: Iterable[ImportedCase], origin: Origin) -> dict[str, Any]:
    """Strict JSON, with a row for each sample of `time` and other metrics as counters."""
    context = values.facts(
        date=origin.measured_at and origin.measured_at.isoformat(),
        executable="benchyard",
        json_schema_version=1,
        commit=origin.commit,
        branch=origin.branch,
        commit_time=origin.commit_time and origin.commit_time.isoformat(),
        dirty="true" if origin.dirty else None,
        device_kind=origin.kind,
        device_class=origin.device_class,
        simulated="true" if origin.simulated else None,
    )
    rows = [row for index, case in enumerate(cases) for row in _rows(case, index)]
    return {"context": context, "benchmarks": rows}


def _name(case: ImportedCase) -> str:
    parts = [case.name]
    for key, value in case.params.items():
        parts.append(f"{key}:{value if isinstance(value, str) else json.dumps(value)}")
    if case.implementation != "default":
        parts.append(f"implementation:{case.implementation}")
    threads = f"/threads:{case.threads}"
    # A case that came from Google Benchmark has this in its name already.
    named = case.threads == 1 or case.name.endswith(threads)
    return "/".join(parts) + ("" if named else threads)


def _rows(case: ImportedCase, family: int) -> Iterator[Row]:
    samples = {
        metric: reading.samples
        for metric, reading in case.readings.items()
        if reading.samples and all(map(math.isfinite, reading.samples))
    }
    outcome: Row = {}
    if case.status not in ("ok", "skipped"):
        outcome = {"error_occurred": True, "error_message": case.error or case.status}
    elif case.status == "skipped" or "time" not in samples:
        reason = "it has no time" if case.status == "ok" else case.error or ""
        outcome = {"skipped": True, "skip_message": reason}
    if outcome:
        samples = {"time": [0.0]}
    count = len(samples["time"])
    # A metric that was not sampled together with the time has its median in every row.
    columns = {
        x: y if len(y) == count else [statistics.median(y)] * count for x, y in samples.items()
    }
    name = _name(case)
    for index in range(count):
        yield {
            "name": name,
            "family_index": family,
            "per_family_instance_index": 0,
            "run_name": name,
            "run_type": "iteration",
            "repetitions": count,
            "repetition_index": index,
            "threads": case.threads,
            **outcome,
            "iterations": 0 if outcome else 1,
            "real_time": columns["time"][index] * 1e9,
            # compare.py needs one.
            "cpu_time": columns.get("cpu_time", columns["time"])[index] * 1e9,
            "time_unit": "ns",
            **{x: y[index] for x, y in columns.items() if x not in NOT_COUNTERS},
        }
