"""One round of one case, inside the forked child: set up, check, time, check again."""

from __future__ import annotations

import contextlib
import inspect
import json
import math
import resource
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from benchyard.definition import Benchmark, skip
from benchyard.errors import Refused
from benchyard.messages import DeviceSpec, Pace, Reading, Report, Round
from benchyard.work import Work
from benchyard.workers.devices.device import Device
from benchyard.workers.runner import parameters
from benchyard.workers.runner.checking import can_verify, verify
from benchyard.workers.runner.libraries import library_versions
from benchyard.workers.runner.loading import named
from benchyard.workers.runner.timing import time_work

_OUR_METRICS = {
    "time",
    "host_time",
    "device_time",
    "launch",
    "upload",
    "download",
    "with_upload",
    "end_to_end",
    "compile",
    "peak_memory",
    "max_error",
}


def run_round(
    benchmark: Benchmark, request: Round, spec: DeviceSpec, threads: int, cache: Path
) -> Report:
    refuse_other_devices(benchmark.name, benchmark.devices, spec)
    device: Device = named(spec.driver)(spec, threads, cache)
    if not request.subject.command:
        device.open_stream()
    with closing(device), _set_up(benchmark, request, device) as work:
        return _measure(work, device, request)


def refuse_other_devices(name: str, kinds: Sequence[str], device: DeviceSpec) -> None:
    if device.kind not in kinds:
        skip(f"{name} runs on {', '.join(kinds)}, not on {device.kind}; see its `devices`")


@contextmanager
def _set_up(benchmark: Benchmark, request: Round, device: Device) -> Iterator[Work]:
    arguments = parameters.arguments(benchmark, request.params)
    if benchmark.complete:
        arguments = dict(benchmark.complete(arguments))
    if benchmark.validate:
        benchmark.validate(arguments)
    filled = {"device": device, "implementation": request.implementation, "threads": device.threads}
    wanted = benchmark.signature.parameters
    arguments |= {name: value for name, value in filled.items() if name in wanted}
    if inspect.isgeneratorfunction(benchmark.function):
        cleaning_up = contextmanager(benchmark.function)(**arguments)
        work = cleaning_up.__enter__()
        try:
            yield _as_work(work)
        finally:
            # As with a pytest fixture, what follows the `yield` runs whatever the outcome.
            cleaning_up.__exit__(None, None, None)
    else:
        yield _as_work(benchmark.function(**arguments))


def _as_work(returned: object) -> Work:
    if isinstance(returned, Work):
        return returned
    if callable(returned):
        return Work(returned)
    raise Refused(f"a benchmark must give a Work or a callable, not {type(returned).__name__}")


def _measure(work: Work, device: Device, request: Round) -> Report:
    checked, first_round = can_verify(work), request.pace is None
    errors = []
    if checked and first_round:
        errors.append(verify(work, device, poison=0xA5))
    else:
        # The call that is counted is never the first, which may fill tables for the later ones.
        device.estimate(work)

    estimates = device.estimate(work)
    _forget_peak_memory()
    if device.stream:
        device.stream.release_unused_memory()
    if "packets" in estimates and not (work.phases or request.cold_cache):
        # A count needs no repeats, and the call that was counted was timed as well.
        pace = Pace(1, estimates["host_time"].samples[0], warmup_seconds=0.0, steady=True)
        measured, conditions = dict[str, Reading](), list[dict[str, Any]]()
    else:
        measured, pace, conditions = time_work(work, device, request, transfers=not estimates)
    readings = {f"host_{x}" if x in estimates else x: each for x, each in measured.items()}
    readings |= estimates
    # A cold cache is made with a large buffer of ours, and other devices' memory is not the host's.
    if device.kind == "cpu" and not request.cold_cache:
        whose = resource.RUSAGE_CHILDREN if request.subject.command else resource.RUSAGE_SELF
        readings["peak_memory"] = Reading([resource.getrusage(whose).ru_maxrss * 1024.0], "B")
    for name in (*work.phases, *work.metrics):
        is_ours = name in _OUR_METRICS or (name in work.metrics and name in readings)
        if is_ours or not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= 200):
            raise Refused(f"{name!r} cannot be the name of a phase or a metric")
    readings |= {name: _own_reading(name, given) for name, given in work.metrics.items()}

    if checked:
        if work.refresh and first_round:
            work.refresh()
        errors.append(verify(work, device, poison=0x5A))
    if work.expect:
        readings["max_error"] = Reading([max(error or 0.0 for error in errors)], unit="")
    if device.compile_seconds:
        readings["compile"] = Reading([device.compile_seconds])
    amounts = {"items": work.items, "bytes": work.bytes, "flops": work.flops}
    return Report(
        "ok",
        checked=checked,
        readings=readings,
        phases=list(work.phases),
        amounts={name: int(amount) for name, amount in amounts.items() if amount},
        info=_storable(work.info),
        pace=pace,
        conditions=conditions,
        libraries=library_versions(device.compilers) if first_round else {},
    )


def _forget_peak_memory() -> None:
    """So that the peak is that of the calls and their inputs, without the reference's."""
    with contextlib.suppress(OSError), open("/proc/self/clear_refs", "wb", buffering=0) as file:  # noqa: PTH123
        file.write(b"5")


def _own_reading(name: str, given: Any) -> Reading:
    given = given() if callable(given) else given
    fields = given if isinstance(given, Mapping) else {"value": given}
    value, better = float(fields["value"]), fields.get("better", "lower")
    if not math.isfinite(value) or better not in ("lower", "higher"):
        raise Refused(f"the metric {name} needs a finite value, and `better` lower or higher")
    return Reading([value], repr(str(fields.get("unit", "")))[1:-1], better)


def _storable(info: Mapping[str, Any]) -> dict[str, Any]:
    if not info:
        return {}
    text = json.dumps(dict(info), allow_nan=False, ensure_ascii=False, default=parameters.label)
    if len(text.encode()) > 64 * 1024:
        raise Refused("`info` may have 64 KiB")
    storable: dict[str, Any] = json.loads(text)
    return storable
