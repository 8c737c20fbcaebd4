"""Google Benchmark's JSON. Its CSV and its console output are read as the same rows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from benchyard.formats import values
from benchyard.formats.imported import Imported, ImportedCase, Origin
from benchyard.formats.result_file import ResultFile
from benchyard.formats.soundness import settled

Row = dict[str, Any]

RATES = {"items_per_second": "items/s", "bytes_per_second": "B/s"}
NOT_COUNTERS = {
    *("name", "run_name", "run_type", "label", "family_index", "per_family_instance_index"),
    *("repetitions", "repetition_index", "threads", "iterations"),
    *("real_time", "cpu_time", "time_unit", "time", "aggregate_name", "aggregate_unit"),
    *("error_occurred", "error_message", "skipped", "skip_message"),
}
_MEMORY_COUNTERS = ("max_bytes_used", "total_allocated_bytes", "net_heap_growth")
_UNITS = {**RATES, **dict.fromkeys(_MEMORY_COUNTERS, "B"), "allocs_per_iter": "allocs"}
_IS_AGGREGATE = {"iteration": False, "aggregate": True}
_THREADS = re.compile(r"/threads:([1-9]\d{0,5})$")


def read(content: bytes) -> Imported:
    """For the harness, which knows what it has run."""
    return settled(parse(ResultFile(content)))


def recognises(file: ResultFile) -> bool:
    if not file.has_fields("benchmarks"):
        return False
    return "context" in file.document or any("real_time" in x for x in file.document["benchmarks"])


def parse(file: ResultFile) -> Imported:
    return from_rows(file.document["benchmarks"], file.document.get("context", {}))


def from_rows(rows: list[Row], context: Mapping[str, Any]) -> Imported:
    runs: dict[str, dict[str | None, list[Row]]] = {}
    for name, aggregate, row in _identified(rows):
        runs.setdefault(name, {}).setdefault(aggregate, []).append(row)
    cases = []
    for name, kinds in runs.items():
        # A case may have asked to report its aggregates alone.
        for aggregate in (None, "median", "mean"):
            if aggregate in kinds:
                cases.append(_case(name, kinds[aggregate], aggregate))
                break
    return Imported(
        cases,
        values.facts(**{"google-benchmark": context.get("library_version")}),
        _origin(context),
        values.facts(library_build_type=context.get("library_build_type")),
    )


def context_of(preamble: Iterable[str]) -> dict[str, Any]:
    """From the lines that stand above the CSV and the console's table."""
    context: dict[str, Any] = {"caches": []}
    for line in (x.strip(' \t",;') for x in preamble):
        if cores := re.match(r"Run on \((\d+) X ", line):
            context["num_cpus"] = int(cores[1])
        elif cache := re.match(r"L(\d) \w+ (\d+) ?K", line):
            context["caches"].append({"level": int(cache[1]), "size": int(cache[2]) * 1024})
        elif values.instant_if_clear(line):
            context["date"] = line
        elif pair := re.fullmatch(r"(\w+): (.+)", line):
            context.setdefault(pair[1], pair[2])
    return context


def _identified(rows: list[Row]) -> Iterable[tuple[str, str | None, Row]]:
    """Each row with the name of its case and of its aggregate, if it is one."""
    iterations = {row["name"]: row.get("iterations") for row in rows}
    summed_up = None
    for row in rows:
        name = row["name"]
        stem, _, suffix = name.rpartition("_")
        if "run_type" in row:
            aggregate = row["aggregate_name"] if _IS_AGGREGATE[row["run_type"]] else None
            stem = name.removesuffix(f"_{aggregate}") if aggregate else name
            yield row.get("run_name", stem), aggregate, row
        elif suffix in ("BigO", "RMS"):
            yield stem, suffix, row
        elif suffix in ("mean", "median", "stddev") and _has_aggregates(stem, iterations):
            summed_up = stem
            yield stem, suffix, row
        # Further statistics, also a user's own, follow those and share their count.
        elif (
            summed_up
            and name.startswith(f"{summed_up}_")
            and row.get("iterations") == iterations[f"{summed_up}_stddev"]
        ):
            yield summed_up, name.removeprefix(f"{summed_up}_"), row
        else:
            summed_up = None
            yield name, None, row


def _has_aggregates(name: str, iterations: Mapping[str, Any]) -> bool:
    """Only names tell, outside today's JSON, and a benchmark may itself be `rolling_mean`."""
    if f"{name}_stddev" not in iterations:
        return False
    # The first releases gave the deviation no iterations.
    return iterations[f"{name}_stddev"] in (None, 0, iterations.get(f"{name}_mean"))


def _case(name: str, rows: list[Row], aggregate: str | None) -> ImportedCase:
    threads = _THREADS.search(name)
    case = ImportedCase(name, threads=int(threads[1]) if threads else 1)
    for row in rows:
        if row.get("error_occurred"):
            case.status, case.error = "failed", row.get("error_message")
            return case
        if row.get("skipped"):
            case.status, case.error = "skipped", row.get("skip_message")
            return case
    if aggregate:
        case.info["summary"] = aggregate
    case.readings["time"] = values.times(_seconds(row, "real_time") for row in rows)
    if all("cpu_time" in row for row in rows):
        case.readings["cpu_time"] = values.times(_seconds(row, "cpu_time") for row in rows)
    for key in rows[0]:
        if key not in NOT_COUNTERS and all(type(row.get(key)) in (int, float) for row in rows):
            case.readings[key] = values.reading((x[key] for x in rows), _UNITS.get(key, ""), key)
    return case


def _seconds(row: Row, key: str) -> float:
    # The first releases had no other unit, and did not name it.
    return values.times([row[key]], row.get("time_unit", "ns")).samples[0]


def _origin(context: Mapping[str, Any]) -> Origin:
    """Beyond the date and the processor, these are keys given with --benchmark_context."""
    # It names no model, so the largest cache has to tell processors apart.
    cache = max(((x["level"], x["size"]) for x in context.get("caches") or []), default=None)
    model = cache and f"unnamed model with {cache[1] // 1024} KiB of L{cache[0]}"
    kind = context.get("device_kind")
    return Origin(
        commit=context.get("commit") or context.get("git_commit") or None,
        branch=context.get("branch") or context.get("git_branch") or None,
        commit_time=values.instant_if_clear(context.get("commit_time")),
        dirty=context.get("dirty") in (True, "true"),
        measured_at=values.instant_if_clear(context.get("date")),
        kind=kind if kind in ("gpu", "dsp") else "cpu",
        device_class=context.get("device_class")
        or values.cpu_class(model, context.get("num_cpus")),
        simulated=context.get("simulated") in (True, "true"),
    )
