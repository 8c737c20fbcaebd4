"""A device's ceilings. Each is measured when a result first needs it, and kept in the cache."""

import hashlib
import logging
import time
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

import benchyard
from benchyard.messages import DeviceSpec, Round, Subject
from benchyard.models import Measure
from benchyard.workers.attempt import Attempt
from benchyard.workers.batch import Outcome
from benchyard.workers.devices.compilation import rebuild
from benchyard.workers.devices.dsp.profile import Profile
from benchyard.workers.kernels.implementations import get_default_implementation
from benchyard.workers.roofline import Ceilings, arithmetic_of, copy_bytes, dsp_ceilings, roofline
from benchyard.workers.runner_pool import Errand, RunnerPool, Seat
from benchyard.workers.sources.build import Workspace

_PROBES = "benchyard.workers.kernels.probes"
_AMOUNTS = {"copy": "bytes", "multiply_add": "flops"}
_PROBE_SECONDS = 0.1
_THREADED_PROBE_SECONDS = 0.3
"""Linux takes a while to spread new threads over the cores."""
_FEWEST_CALLS = 5
# From this size for each thread, the C library's copy is worth a try: it can bypass the caches.
_LIBRARY_COPY_BYTES = 2**22
# A probe on a busy machine reads low, which would flatter every later result.
_TRUSTED_SECONDS = 24 * 3600
_TRUSTED_SECONDS_ONCE_PASSED = 60

_log = logging.getLogger(__name__)


class Rooflines:
    """A probe is a round like any other: in a runner, checked, and with the device to itself."""

    def __init__(self, device: DeviceSpec, cache: Path, pool: RunnerPool, own: Workspace) -> None:
        self._device, self._pool, self._own = device, pool, own
        identity = device.device_class, device.index, device.cores, device.facts
        digest = hashlib.sha256(repr((identity, benchyard.__version__)).encode()).hexdigest()
        self._folder = cache / "ceilings" / digest[:16]
        self._failed = set[Path]()

    def place(self, outcome: Outcome, attempt: Attempt) -> Generator[None, None, Outcome]:
        """The outcome with `info["roofline"]`, if it declares bytes or flops."""
        if not outcome.metrics.keys() & {"bytes_per_second", "flops_per_second"}:
            return outcome
        # An interpreter's speed depends on the number of its steps, and has no ceiling.
        if self._device.engine == "emulated":
            return outcome
        amounts, timing = attempt.reports[0].amounts, outcome.metrics["time"]
        seconds = timing.estimate.value
        ceilings: Ceilings | None = None
        if self._device.kind != "dsp":
            ceilings = yield from self._measured(attempt, outcome.info, _TRUSTED_SECONDS)
            if ceilings and roofline(ceilings, amounts, seconds)["share"] > 1:
                trusted = _TRUSTED_SECONDS_ONCE_PASSED
                ceilings = yield from self._measured(attempt, outcome.info, trusted)
        elif timing.estimated:
            profile = Profile(**self._device.facts["profile"])
            ceilings = dsp_ceilings(profile, amounts.get("bytes"), outcome.info)
        if ceilings is None:
            return outcome
        placed = roofline(ceilings, amounts, seconds)
        return replace(outcome, info=outcome.info | {"roofline": placed})

    def _measured(
        self, attempt: Attempt, info: dict[str, Any], trusted: float
    ) -> Generator[None, None, Ceilings | None]:
        kind, threads = self._device.kind, attempt.trial.threads
        moved = attempt.reports[0].amounts.get("bytes")
        size = copy_bytes(kind, None if attempt.measure.cache == "cold" else moved)
        tuned = get_default_implementation(kind, self._device.engine)
        if tuned in self._device.missing:
            if kind != "cpu":
                return None
            tuned = "numpy"
        is_large = kind == "cpu" and size >= threads * _LIBRARY_COPY_BYTES
        bandwidth = 0.0
        for implementation in sorted({tuned, "numpy"} if is_large else {tuned}):
            rate = yield from self._rate("copy", implementation, threads, trusted, size=size)
            bandwidth = max(bandwidth, rate)
        arithmetic = arithmetic_of(info)
        # Doubles are optional in OpenCL.
        if arithmetic == "float64" and self._device.engine == "opencl":
            arithmetic = "float32"
        peak = yield from self._rate("multiply_add", tuned, threads, trusted, arithmetic=arithmetic)
        if not (bandwidth and peak):
            return None
        return Ceilings(bytes_per_second=bandwidth, flops_per_second=peak)

    def _rate(
        self, probe: str, implementation: str, threads: int, trusted: float, **params: Any
    ) -> Generator[None, None, float]:
        """Of the probe's best sample so far, as noise only slows. 0 if it cannot run.

        It runs again if it last did more than `trusted` seconds ago.
        """
        path = self._folder / "-".join(map(str, (probe, *params.values(), implementation, threads)))
        kept = float(path.read_text()) if path.exists() else 0.0
        if path in self._failed or (kept and time.time() - path.stat().st_mtime < trusted):
            return kept
        subject, measure = Subject(probe, f"{_PROBES}:{probe}"), Measure()
        task = Round(
            subject=subject,
            params=params,
            implementation=implementation,
            samples=None,
            seconds=_PROBE_SECONDS if threads == 1 else _THREADED_PROBE_SECONDS,
            fewest_calls=_FEWEST_CALLS,
            watch_seconds=(0, 0),
            warmup_seconds=None,
            cold_cache=False,
            pace=None,
        )
        seat = Seat.of(subject, self._own, threads, side="ceilings")
        report = yield from self._pool.measure(Errand(seat, task, measure, measure.timeout_seconds))
        if report.status != "ok":
            _log.warning("No roofline on %s: %s", self._device.device_class, report.error)
            self._failed.add(path)
            return kept
        rate = max(report.amounts[_AMOUNTS[probe]] / min(report.readings["time"].samples), kept)
        rebuild(path, lambda partial: Path(partial).write_text(repr(rate)))
        return rate
