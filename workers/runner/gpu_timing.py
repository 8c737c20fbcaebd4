"""A GPU's samples: each is taken once by the host's clock and once between the device's events.

Events see one stream, and nothing that the host does. So they are believed only where they
explain what the host's clock saw.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from itertools import repeat
from statistics import median
from time import perf_counter
from typing import Any, Literal

from benchyard.messages import Reading
from benchyard.work import Action
from benchyard.workers.devices.device import Device
from benchyard.workers.devices.stream import Stream
from benchyard.workers.runner import processes

_LONGEST_HOLD_SECONDS = 0.1
_HOLD_MARGIN_SECONDS = 0.0005
_SURELY_HELD = 0.9
"""Of a hold, which may begin just before the call that queues it returns."""
_EVENT_TICK_SECONDS = 0.5e-6
_LATENCY_SECONDS = 15e-6
"""For a launch to reach an idle card, and its end the host."""
_HOST_ABOVE, _EVENTS_ABOVE = 1.03, 1.25
"""How far one clock may pass the other. Events that say too much hide nothing."""

Finding = Literal["events", "launch", "host", "unseen", "other_stream"]
"""What a call costs: its run on the device, its launch, or more than either. With the last two
the events are of no use: they did not see the call, or more was done than they saw."""


@dataclass(frozen=True)
class Sample:
    """Seconds for all its calls."""

    host: float
    """From the first call until every stream was idle."""
    launch: float
    """Until the last call returned."""
    events: float | None
    """With all the calls queued before the first could start. None if that was not possible."""


def time_on_gpu(
    device: Device, call: Action, prepare: Action, calls: int, count: int
) -> tuple[dict[str, Reading], list[dict[str, Any]]]:
    """The readings, and the conditions of each sample."""
    stream, others = device.stream, _other_processes(device)
    idle = [_sample(device, _nothing, _nothing, 1) for _ in range(5)]
    samples, conditions, allocated = [], [], []
    for _ in range(count):
        samples.append(_sample(device, call, prepare, calls))
        conditions.append(device.conditions())
        allocated.append(stream.allocated_bytes() if stream else None)
    finding = cross_check(samples, idle, calls)

    totals = {"time": [x.host for x in samples]}
    if stream:
        totals |= {"host_time": totals["time"], "launch": [x.launch for x in samples]}
    if finding not in ("unseen", "other_stream"):
        totals["device_time"] = [x.events for x in samples if x.events]
    if finding in ("events", "launch"):
        totals["time"] = [max(x.events, x.launch) if x.events else x.host for x in samples]
    readings = {name: Reading([x / calls for x in each]) for name, each in totals.items()}
    if known := [x for x in allocated if x is not None]:
        readings["peak_memory"] = Reading([float(max(known))], "B")

    shared: dict[str, Any] = {"finding": finding}
    if others is not None:
        shared["other_processes"] = max(others, _other_processes(device) or 0)
    return readings, [each | shared for each in conditions]


def cross_check(samples: list[Sample], idle: list[Sample], calls: int) -> Finding:
    """`idle` are samples of an empty call."""
    held = [(x.host, x.launch, x.events) for x in samples if x.events]
    if 2 * len(held) <= len(samples):
        return "unseen"
    host, launch, events = (median(column) for column in zip(*held, strict=True))
    slack = _LATENCY_SECONDS + 2 * min(x.host for x in idle)
    # By the least of the samples: a busy host delays some of them, and unseen work delays all.
    fastest = min(x.host for x in samples)
    if fastest > _HOST_ABOVE * (launch + events) + slack:
        return "other_stream"
    empty = max(x.events or 0 for x in idle)
    if not empty + _EVENT_TICK_SECONDS * (calls + 2) < events < _EVENTS_ABOVE * host + slack:
        return "unseen"
    # Launching and running overlap, except that nothing runs before the first launch.
    if fastest > _HOST_ABOVE * max(launch, events) + launch / calls + slack:
        return "host"
    return "events" if events >= launch else "launch"


def _nothing() -> None:
    pass


def _sample(device: Device, call: Action, prepare: Action, calls: int) -> Sample:
    prepare()
    loop, synchronize = repeat(None, calls), device.synchronize
    started = perf_counter()
    for _ in loop:
        call()
    launch = perf_counter() - started
    synchronize()
    host = perf_counter() - started

    hold = 2 * launch + _HOLD_MARGIN_SECONDS
    if device.stream is None or hold > _LONGEST_HOLD_SECONDS:
        return Sample(host, launch, None)
    prepare()
    events = _between_events(device.stream, call, calls, hold)
    synchronize()
    return Sample(host, launch, events)


def _between_events(stream: Stream, call: Action, calls: int, hold: float) -> float | None:
    stream.hold(hold)
    started = perf_counter()
    stream.start()
    for _ in range(calls):
        call()
    stream.stop()
    # If not, a call waited for the stream, and the events enclose some of the host's time.
    was_held = perf_counter() - started < _SURELY_HELD * hold
    # A tick, since events that fall together must not pass for a sample that was not held.
    seconds = max(stream.elapsed(), 1e-9)
    return seconds if was_held else None


def _other_processes(device: Device) -> int | None:
    """Not the lease's other runners, which stand still during this round."""
    pids = device.processes()
    if pids is None:
        return None
    worker = processes.parent(os.getsid(0))
    is_listed_by_another_id = device.stream is not None and os.getpid() not in pids
    strangers = pids - {os.getpid(), *processes.descendants(worker)}
    return max(len(strangers) - is_listed_by_another_id, 0)
