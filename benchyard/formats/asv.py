"""airspeed velocity's result files, versions 1 and 2, alone or in their folder."""

import itertools
import math
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from benchyard.formats import soundness, values
from benchyard.formats.imported import Imported, ImportedCase, Origin
from benchyard.formats.result_file import ResultFile

# asv tells a benchmark's type by its name, as in `time_sort` and `TimeSort`.
_TYPE = re.compile(
    r"(?:^|\.)(?:(time|timeraw|mem|peakmem|track)_|(Time|Timeraw|Mem|PeakMem|Track)[A-Z_])[^.]*$"
)
_METRICS = {
    **dict.fromkeys(("time", "timeraw"), ("time", "s")),
    **dict.fromkeys(("mem", "memory"), ("memory", "B")),
    **dict.fromkeys(("peakmem", "peakmemory"), ("peak_memory", "B")),
}


def recognises(file: ResultFile) -> bool:
    return file.has_fields("commit_hash", "results")


def accompanies(file: ResultFile) -> bool:
    name = posixpath.basename(file.path)
    if name == "machine.json":
        return file.has_fields("machine", "version")
    if name != "benchmarks.json" or not file.has_fields("version"):
        return False
    return all(isinstance(y, dict) or x == "version" for x, y in file.document.items())


def parse(file: ResultFile) -> Imported:
    document = file.document
    if document["version"] not in (1, 2):
        raise ValueError(f"its version is {document['version']!r}, and only 1 and 2 are known")
    described = _companion(file, "../benchmarks.json") or _companion(file, "benchmarks.json")
    machine = _companion(file, "machine.json") | (document.get("params") or {})
    rows = {name: _row(document, name) for name in document["results"]}
    soundness.check_count(sum(math.prod(map(len, x["params"])) for x in rows.values()))
    cases = [x for name, row in rows.items() for x in _cases(name, row, described.get(name, {}))]
    implementation = _implementation(document)
    for case in cases:
        case.implementation = implementation
    started = min((x["started_at"] for x in rows.values() if x.get("started_at")), default=None)
    origin = Origin(
        commit=document["commit_hash"],
        commit_time=values.since_epoch(document["date"] / 1000) if document.get("date") else None,
        measured_at=values.since_epoch(started / 1000) if started else None,
        device_class=values.cpu_class(
            machine.get("cpu") or machine.get("arch"), machine.get("num_cpu")
        ),
    )
    environment = values.facts(os=machine.get("os"), python=_python(document))
    return Imported(cases, origin=origin, environment=environment)


def _companion(file: ResultFile, path: str) -> dict[str, Any]:
    other = file.beside(path)
    return other.document if other and accompanies(other) else {}


def _python(document: dict[str, Any]) -> str | None:
    """Its version. For an existing environment asv gives a path, which says nothing lasting."""
    python = document.get("python")
    return None if not python or re.search(r"[/\\]", python) else str(python)


def _implementation(document: dict[str, Any]) -> str:
    """asv measures each commit in a matrix of environments, which must not share a series.

    Its own name for one may hold the path of an interpreter, and old files have none.
    """
    requirements = sorted((document.get("requirements") or {}).items())
    variables = sorted((document.get("env_vars") or {}).items())
    parts = [
        *([f"py{python}"] if (python := _python(document)) else []),
        *(f"{name}{version or ''}" for name, version in requirements),
        *(f"{name}={value}" for name, value in variables),
    ]
    return "-".join(parts) or "default"


def _row(document: dict[str, Any], name: str) -> dict[str, Any]:
    """As in version 2, where the result and the samples have an item for each combination."""
    entry = document["results"][name]
    if document["version"] == 2:
        row = dict(zip(document["result_columns"], entry, strict=False))
    else:
        row = dict(entry) if isinstance(entry, dict) else {"result": entry}
        row["started_at"] = (document.get("started_at") or {}).get(name)
        if not isinstance(row.get("result"), list | None):
            row["result"], row["samples"] = [row["result"]], [row.get("samples")]
    row["params"] = row.get("params") or []
    return row


def _cases(name: str, row: dict[str, Any], described: dict[str, Any]) -> Iterator[ImportedCase]:
    typed = _TYPE.search(name)
    kind = described.get("type") or (typed and (typed[1] or typed[2]).lower())
    # A benchmark may have been given any name, but only times have statistics.
    kind = kind or ("time" if row.get("stats") or row.get("stats_number") else "track")
    metric, unit = _METRICS.get(kind, ("value", described.get("unit", "unit")))
    names = described.get("param_names") or []
    # The description is of the newest commit, whose parameters may be others.
    if len(set(names)) != len(row["params"]):
        names = [f"param{index + 1}" for index in range(len(row["params"]))]
    combinations = list(itertools.product(*([_parameter(x) for x in y] for y in row["params"])))
    results = row.get("result") or [None] * len(combinations)
    if len(results) != len(combinations):
        raise ValueError(f"{name!r} has {len(results)} results for {len(combinations)} cases")
    statistics = {x: y for x, y in row.items() if x.startswith("stats_") and y}
    for index, (combination, result) in enumerate(zip(combinations, results, strict=True)):
        case = ImportedCase(name, params=dict(zip(names, combination, strict=False)))
        if result is None:
            case.status, case.error = "failed", "asv recorded a failure"
        elif not isinstance(result, int | float):
            case.status, case.error = "failed", "its result is not a number"
        elif math.isnan(result):
            case.status = "skipped"
        else:
            samples = row["samples"][index] if row.get("samples") else None
            reading = values.reading(samples or [result], "" if unit == "unit" else unit, name)
            case.readings[metric] = reading
            if metric == "time" and not samples:
                case.info["summary"] = "median"
            if odd := [x for x, y in statistics.items() if not math.isfinite(y[index] or 0)]:
                case.info["not_finite"] = odd
        yield case


def _parameter(written: Any) -> Any:
    """asv stores the `repr` of each, and in its first releases the value itself."""
    text = str(written)
    if quoted := re.fullmatch(r"u?'([^'\\]*)'", text):
        return quoted[1]
    return {"True": True, "False": False}.get(text, values.parameter(text))
