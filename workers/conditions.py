"""From the conditions of each sample on a GPU to the result's `info`."""

from __future__ import annotations

import statistics
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

_FLAGS = {"launch": "launch_bound", "other_stream": "other_stream"}
_RANGES = ("sm_clock_mhz", "memory_clock_mhz", "temperature_celsius")


def describe_conditions(samples: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    if not samples:
        return {}
    finding = statistics.mode(sample["finding"] for sample in samples)
    info: dict[str, Any] = {"timer": "events" if finding == "events" else "host"}
    if finding in _FLAGS:
        info[_FLAGS[finding]] = True
    for name in _RANGES:
        if values := [sample[name] for sample in samples if name in sample]:
            info[name] = [min(values), max(values)]
    if counts := [x["other_processes"] for x in samples if "other_processes" in x]:
        info["other_processes"] = max(counts)
    if reasons := {reason for sample in samples for reason in sample.get("throttled", ())}:
        info["throttled"] = sorted(reasons)
        info["throttled_samples"] = _runs([bool(x.get("throttled")) for x in samples])
    return info


def _runs(flags: Sequence[bool]) -> list[list[int]]:
    """The first and the last index of each run of true flags."""
    groups = (list(run) for flag, run in groupby(range(len(flags)), flags.__getitem__) if flag)
    return [[run[0], run[-1]] for run in groups]
