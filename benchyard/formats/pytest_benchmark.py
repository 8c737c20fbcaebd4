"""pytest-benchmark's JSON."""

from __future__ import annotations

import math
from typing import Any

from benchyard.formats import values
from benchyard.formats.imported import Imported, ImportedCase, Origin
from benchyard.formats.result_file import ResultFile
from benchyard.formats.soundness import settled

# What it writes for the commit or the branch when git gave none.
_UNKNOWN = ("", "unversioned", "unknown", "(unknown)", "(detached head)")


def read(content: bytes) -> Imported:
    """For the harness, which knows what it has run."""
    return settled(parse(ResultFile(content)))


def recognises(file: ResultFile) -> bool:
    if not file.has_fields("benchmarks"):
        return False
    return "machine_info" in file.document or any("stats" in x for x in file.document["benchmarks"])


def parse(file: ResultFile) -> Imported:
    document = file.document
    machine = document.get("machine_info") or {}
    return Imported(
        [_case(each) for each in document["benchmarks"]],
        values.facts(**{"pytest-benchmark": document.get("version")}),
        _origin(document, machine),
        values.facts(
            os=values.joined(machine.get("system"), machine.get("release")),
            python=values.joined(
                machine.get("python_implementation"), machine.get("python_version")
            ),
            compiler=machine.get("python_compiler"),
        ),
    )


def _case(benchmark: dict[str, Any]) -> ImportedCase:
    case = ImportedCase(benchmark["fullname"])
    stats = benchmark["stats"]
    samples = stats.get("data") or []
    # Saved runs leave the samples out unless they were asked for.
    if len(samples) != stats["rounds"]:
        samples, case.info["summary"] = [stats["median"]], "median"
    if odd := [x for x, y in stats.items() if isinstance(y, float) and not math.isfinite(y)]:
        case.info["not_finite"] = odd
    case.readings["time"] = values.times(samples)
    return case


def _origin(document: dict[str, Any], machine: dict[str, Any]) -> Origin:
    commit = {x: y for x, y in (document.get("commit_info") or {}).items() if y not in _UNKNOWN}
    cpu = machine.get("cpu") or {}
    model = cpu.get("brand_raw") or cpu.get("brand")
    return Origin(
        commit=commit.get("id"),
        branch=commit.get("branch"),
        commit_time=values.instant_if_clear(commit.get("time")),
        dirty=bool(commit.get("dirty")),
        measured_at=values.instant_if_clear(document.get("datetime")),
        device_class=values.cpu_class(
            machine.get("machine") if model in (None, *_UNKNOWN) else model, cpu.get("count")
        ),
    )
