"""nvbench's JSON, before and since version 1 of its schema."""

import math
import re
import struct
from typing import Any

from benchyard.formats import values
from benchyard.formats.imported import Imported, ImportedCase, Origin
from benchyard.formats.result_file import ResultFile

# Each metric's unit, and the summaries that may hold it, best first. The last are the old schema's.
_METRICS = {
    "time": (
        "s",
        *("nv/cold/time/gpu/median", "nv/cold/time/gpu/mean"),
        *("nv/cpu_only/time/cpu/median", "nv/cpu_only/time/cpu/mean"),
        "Average GPU Time (Cold)",
    ),
    "cpu_time": (
        "s",
        *("nv/cold/time/cpu/median", "nv/cold/time/cpu/mean"),
        "Average CPU Time (Cold)",
    ),
    "batch_time": ("s", "nv/batch/time/gpu/mean", "Average GPU Time (Batch)"),
    "items_per_second": (
        "items/s",
        *("nv/cold/bw/item_rate", "nv/cpu_only/bw/item_rate"),
        "Element Throughput",
    ),
    "bytes_per_second": (
        "B/s",
        *("nv/cold/bw/global/bytes_per_second", "nv/cpu_only/bw/global/bytes_per_second"),
        "Average Global Memory Throughput",
    ),
}
_UNITS_OF_HINTS = {"duration": "s", "item_rate": "items/s", "byte_rate": "B/s", "bytes": "B"}


def recognises(file: ResultFile) -> bool:
    return file.has_fields("benchmarks", "devices")


def accompanies(file: ResultFile) -> bool:
    """With --jsonbin, each state's samples are a file in a folder beside the JSON."""
    return bool(re.search(r"-bin/\d+\.bin$", file.path))


def parse(file: ResultFile) -> Imported:
    origins: dict[int, Origin] = {}
    classes = set()
    twins = set()
    for device in file.document["devices"] or []:
        gibibytes = round(device["global_memory_size"] / 2**30)
        device_class = f"gpu:cuda: {device['name']}, {gibibytes} GiB"
        origins[device["id"]] = Origin(kind="gpu", device_class=device_class)
        if device_class in classes:
            twins.add(device["id"])
        classes.add(device_class)
    cases = []
    sample_files: set[str] = set()
    for benchmark in file.document["benchmarks"] or []:
        states = benchmark["states"] or []
        for state in states.values() if isinstance(states, dict) else states:
            summaries = _named(state.get("summaries"), "tag")
            case = _case(benchmark["name"], state, summaries)
            if case.readings and (samples := _samples(file, summaries, sample_files)):
                case.readings["time"], case.info = values.times(samples), {}
            card = state.get("device")
            # For a CPU-only benchmark nvbench writes an id that it never set.
            is_cpu_only = "nv/cpu_only/time/cpu/mean" in summaries or (
                not case.readings and card not in origins
            )
            card = None if is_cpu_only or card == -1 else card
            case.origin = Origin() if card is None else origins[card]
            if card in twins:
                case.params["Device"] = card
            cases.append(case)
    # The commit in there is nvbench's own, and not that of the code measured.
    version = file.document.get("meta", {}).get("version", {}).get("nvbench", {}).get("string")
    origin = cases[0].origin if cases else None
    return Imported(cases, values.facts(nvbench=version), origin or Origin())


def _named(items: Any, key: str) -> dict[str, Any]:
    """The old schema has objects where the new one has lists of named items."""
    return items if isinstance(items, dict) else {x[key]: x for x in items or []}


def _case(name: str, state: dict[str, Any], summaries: dict[str, Any]) -> ImportedCase:
    axes = _named(state.get("axis_values"), "name")
    case = ImportedCase(name, params={axis: _axis_value(x) for axis, x in axes.items()})
    if state.get("is_skipped"):
        case.error = state.get("skip_reason")
        # It reports an exception in a benchmark as a skip.
        case.status = "failed" if str(case.error).startswith("Unexpected error") else "skipped"
        return case
    for metric, (unit, *tags) in _METRICS.items():
        if tag := next((x for x in tags if x in summaries), None):
            case.readings[metric] = values.reading([_number(summaries[tag])], unit)
            case.info.setdefault("summary", "median" if tag.endswith("/median") else "mean")
    for tag, summary in summaries.items():
        if "tag" in summary and not tag.startswith("nv/"):
            value = _named(summary.get("data"), "name").get("value", {})
            if value.get("type") in ("int64", "float64"):
                unit = _UNITS_OF_HINTS.get(summary.get("hint"), "")
                case.readings.setdefault(tag, values.reading([_number(summary)], unit, tag))
    return case


def _samples(file: ResultFile, summaries: dict[str, Any], used: set[str]) -> list[float]:
    """Empty unless their file came along."""
    summary = next((x for x in summaries.values() if x.get("hint") == "file/sample_times"), None)
    if not summary:
        return []
    data = {name: x["value"] for name, x in _named(summary["data"], "name").items()}
    other = file.beside("/".join(re.split(r"[/\\]", data["filename"])[-2:]))
    if not other:
        return []
    size = int(data["size"])
    if len(other.content) != 4 * size or other.path in used:
        raise other.refusal(f"it is cut short, or not the {size} samples that {file.path} names")
    used.add(other.path)
    return list(struct.unpack(f"<{size}f", other.content))


def _number(summary: dict[str, Any]) -> float:
    """Numbers are written as strings, and one that is not finite may be null."""
    value = _named(summary.get("data", summary), "name")["value"]["value"]
    return math.nan if value is None else float(value)


def _axis_value(axis: dict[str, Any]) -> Any:
    if axis["type"] == "int64":
        return int(axis["value"])
    if axis["type"] == "float64" and math.isfinite(float(axis["value"])):
        return float(axis["value"])
    return str(axis["value"])
