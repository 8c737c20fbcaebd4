"""pyperf's JSON, from version 5 of its format to 1.0."""

from typing import Any

from benchyard.formats import values
from benchyard.formats.imported import Imported, ImportedCase, Origin
from benchyard.formats.result_file import ResultFile

_UNITS = {"second": "s", "byte": "B", "integer": "count"}


def recognises(file: ResultFile) -> bool:
    return file.has_fields("benchmarks", "version") and any(
        "runs" in x for x in file.document["benchmarks"]
    )


def parse(file: ResultFile) -> Imported:
    imported = Imported([])
    for benchmark in file.document["benchmarks"]:
        # What all runs share is written once for the benchmark, or once for the suite.
        metadata = {
            **file.document.get("metadata", {}),
            **benchmark.get("common_metadata", {}),
            **benchmark.get("metadata", {}),
            **benchmark["runs"][0].get("metadata", {}),
        }
        case = _case(benchmark["runs"], metadata)
        case.origin = _origin(metadata)
        if not imported.cases:
            imported.origin = case.origin
            imported.libraries = values.facts(pyperf=metadata.get("perf_version"))
            imported.environment = values.facts(
                os=metadata.get("platform"),
                python=values.joined(
                    metadata.get("python_implementation"), metadata.get("python_version")
                ),
                compiler=metadata.get("python_compiler"),
            )
        # A suite is one run, dated by its start, unless it was put together from several.
        first, own = imported.origin, case.origin
        if (own.commit, own.device_class) == (first.commit, first.device_class):
            case.origin = None
        imported.cases.append(case)
    return imported


def _case(runs: list[dict[str, Any]], metadata: dict[str, Any]) -> ImportedCase:
    # Each run is a process. Those that calibrate have only warm-ups.
    rounds = [samples for run in runs if (samples := run.get("values") or run.get("samples"))]
    unit = metadata.get("unit", "second")
    reading = values.reading((x for each in rounds for x in each), _UNITS.get(unit, unit))
    metric = values.metric_of(reading.unit)
    return ImportedCase(
        metadata["name"],
        readings={metric: reading},
        round_sizes=[len(each) for each in rounds] if metric == "time" else None,
    )


def _origin(metadata: dict[str, Any]) -> Origin:
    """The commit's keys are those that pyperformance adds."""
    return Origin(
        commit=metadata.get("commit_id"),
        branch=metadata.get("commit_branch"),
        commit_time=values.instant_if_clear(metadata.get("commit_date")),
        measured_at=values.instant_if_clear(metadata.get("date")),
        device_class=values.cpu_class(metadata.get("cpu_model_name"), metadata.get("cpu_count")),
    )
