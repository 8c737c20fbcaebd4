"""hyperfine's --export-json, of releases 1 and 2."""

from typing import Any

from benchyard.formats import values
from benchyard.formats.imported import Imported, ImportedCase, Origin
from benchyard.formats.result_file import ResultFile


def recognises(file: ResultFile) -> bool:
    if not (file.has_fields("results") and isinstance(file.document["results"], list)):
        return False
    return all(isinstance(x, dict) and "command" in x for x in file.document["results"])


def parse(file: ResultFile) -> Imported:
    metadata, results = file.document.get("metadata", {}), file.document["results"]
    cases, peak_so_far = [_case(each) for each in results], 0
    # Release 1 gives the peak of all that it has run so far. Only a rise is a command's own.
    for case, result in zip(cases, results, strict=True):
        if memory := result.get("memory_usage_byte"):
            if min(memory) <= peak_so_far:
                case.readings.pop("peak_memory", None)
            peak_so_far = max(peak_so_far, *memory)
    return Imported(
        cases,
        values.facts(hyperfine=metadata.get("hyperfine_version")),
        Origin(measured_at=values.instant_if_clear(metadata.get("start_time"))),
    )


def _case(result: dict[str, Any]) -> ImportedCase:
    # Early releases had one parameter, and did not name it.
    params = result.get("parameters") or values.facts(parameter=result.get("parameter"))
    case = ImportedCase(
        result.get("name") or result["command"],
        params={x: values.parameter(str(_value(y))) for x, y in params.items()},
    )
    if "measurements" in result:
        result = _as_in_release_1(result["measurements"])
    codes = result.get("exit_codes") or []
    if bad := [code for code in codes if code != 0]:
        how = "was ended by a signal" if bad[0] is None else f"exited with status {bad[0]}"
        case.status, case.error = "failed", f"it {how}; {len(bad)} of {len(codes)} runs failed"
        return case
    samples = result.get("times")
    if not samples:
        summary = "median" if "median" in result else "mean"
        samples, case.info["summary"] = [result[summary]], summary
    case.readings["time"] = values.times(samples)
    if cpu_time := result.get("user", 0) + result.get("system", 0):
        case.readings["cpu_time"] = values.times([cpu_time])
    # It writes zeros where the system does not tell.
    if any(memory := result.get("memory_usage_byte") or []):
        case.readings["peak_memory"] = values.reading(memory, "B")
    return case


def _as_in_release_1(runs: list[dict[str, Any]]) -> dict[str, Any]:
    """Release 2 lists the runs, each quantity with its unit."""

    def column(key: str, unit: str) -> list[float]:
        quantities = [run[key] for run in runs if run.get(key) is not None]
        readings = [values.reading([x["value"]], x["unit"]) for x in quantities]
        if any(x.unit != unit for x in readings):
            raise ValueError(f"{key} has an unknown unit")
        return [x.samples[0] for x in readings]

    return {
        "times": column("time_wall_clock", "s"),
        "user": sum(column("time_user", "s")) / len(runs),
        "system": sum(column("time_system", "s")) / len(runs),
        "memory_usage_byte": column("memory_peak_resident", "B"),
        "exit_codes": [run.get("exit_code") for run in runs],
    }


def _value(parameter: Any) -> Any:
    return parameter["value"] if isinstance(parameter, dict) else parameter
