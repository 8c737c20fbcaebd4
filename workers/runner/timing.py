"""The timed loops. Each ends only when the device has finished."""

from __future__ import annotations

import dataclasses
import gc
from itertools import repeat
from time import perf_counter
from typing import Any

from benchyard.messages import Pace, Reading, Round
from benchyard.work import Action, Work
from benchyard.workers.devices.device import Device
from benchyard.workers.runner import pacing
from benchyard.workers.runner.frameworks import Finishing

_GPU_SAMPLE_SECONDS = 0.001
"""Waiting for a busy card costs several times what waiting for an idle one does."""
_GPU_WARMUP_SECONDS = 0.025
"""A card lowers its clocks between rounds."""


def time_work(
    work: Work, device: Device, request: Round, transfers: bool
) -> tuple[dict[str, Reading], Pace, list[dict[str, Any]]]:
    """With the conditions of each sample, on a GPU."""

    def prepare() -> None:
        if work.reset:
            work.reset()
        if request.cold_cache:
            device.evict_cache()
        device.synchronize()

    # A collection should cost what the case allocates, not what was imported.
    gc.freeze()
    if work.upload:
        work.upload()
    device.synchronize()
    idle = Finishing(_nothing)
    seconds = pacing.sample_seconds(min(_looped(idle, device)(1) for _ in range(3)))
    if device.stream:
        seconds = max(seconds, _GPU_SAMPLE_SECONDS)
    # Setting up between calls may cost far more than a call, so then a sample is one call.
    singly = bool(work.reset or request.cold_cache)
    run = Finishing(work.run, work.outputs)
    sample = _prepared(run, prepare, device) if singly else _looped(run, device)

    pace = request.pace
    if pace is None:
        pace = pacing.learn_pace(
            sample, 0 if singly else seconds, request.watch_seconds, request.fewest_calls
        )
        if request.warmup_seconds is not None:
            pace = dataclasses.replace(pace, warmup_seconds=request.warmup_seconds)
    is_a_card = device.stream and not device.spec.simulated
    if is_a_card and request.warmup_seconds is None and pace.sample_seconds < _GPU_WARMUP_SECONDS:
        pacing.warm_up(sample, dataclasses.replace(pace, warmup_seconds=_GPU_WARMUP_SECONDS))
    warming = pacing.warm_up(sample, pace) if request.pace or request.warmup_seconds else []
    # A first round has made its fewest calls while it watched.
    fewest_calls = request.fewest_calls if request.pace else 1
    count = request.samples or pacing.sample_count(pace, request.seconds, fewest_calls)

    conditions: list[dict[str, Any]] = []
    if device.kind == "gpu":
        from benchyard.workers.runner.gpu_timing import time_on_gpu

        before = prepare if singly else _nothing
        readings, conditions = time_on_gpu(device, run.call, before, pace.calls_per_sample, count)
    else:
        readings = {"time": Reading([sample(pace.calls_per_sample) for _ in range(count)])}
    samples: dict[str, list[float]] = {}
    if warming and request.warmup_seconds is None:
        needed = pacing.warmup_needed(warming, readings.get("host_time", readings["time"]).samples)
        pace = dataclasses.replace(pace, warmup_seconds=needed)
    if transfers and (work.upload or work.download):
        # The first pass is a warm-up.
        passes = [_time_transfers(work, run, prepare, device) for _ in range(count + 1)][1:]
        samples |= {name: [each[name] for each in passes] for name in passes[0]}
    for name, phase in work.phases.items():
        sample = _looped(Finishing(phase), device)
        sample(1)
        calls, _ = pacing.calibrate(sample, seconds)
        samples[name] = [sample(calls) for _ in range(count)]
    readings |= {name: Reading(values) for name, values in samples.items()}
    return readings, pace, conditions


def _nothing() -> None:
    pass


def _looped(action: Finishing, device: Device) -> pacing.Sampler:
    synchronize = device.synchronize

    def sample(calls: int) -> float:
        call, loop = action.call, repeat(None, calls)
        started = perf_counter()
        for _ in loop:
            call()
        synchronize()
        return (perf_counter() - started) / calls

    return sample


def _prepared(action: Finishing, prepare: Action, device: Device) -> pacing.Sampler:
    once = _looped(action, device)

    def sample(calls: int) -> float:
        prepare()
        return once(1)

    return sample


def _time_transfers(
    work: Work, run: Finishing, prepare: Action, device: Device
) -> dict[str, float]:
    """One pass with a mark after each phase, so that the parts add up to the whole."""
    prepare()
    marks = [perf_counter()]
    for phase in (work.upload, run.call, work.download):
        if phase:
            phase()
            device.synchronize()
        marks.append(perf_counter())
    started, uploaded, computed, downloaded = marks
    seconds = {"end_to_end": downloaded - started}
    if work.upload:
        seconds |= {"upload": uploaded - started, "with_upload": computed - started}
    if work.download:
        seconds["download"] = downloaded - computed
    return seconds
