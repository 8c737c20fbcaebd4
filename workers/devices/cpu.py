"""The CPU: host memory is device memory, and a submission has finished when it returns."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchyard.errors import BenchyardError
from benchyard.messages import DeviceSpec
from benchyard.workers.devices import host
from benchyard.workers.devices.device import Buffer, Device, Kernel, Launch, arrays_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from benchyard.workers.devices.halide_compiler import ObjectCode
    from benchyard.workers.devices.halide_runtime import HalideRuntime
    from benchyard.workers.devices.numba_backend.compiler import NumbaObject
    from benchyard.workers.devices.numba_backend.host_runtime import HostRuntime

_ASSUMED_CACHE_BYTES = 128 * 2**20


def discover(data_folder: Path) -> Iterator[DeviceSpec]:
    name, cores = host.processor_name(), host.usable_cores()
    yield DeviceSpec(
        kind="cpu",
        engine="native",
        index=0,
        name=name,
        device_class=_class_of(name, len(cores)),
        simulated=False,
        driver=f"{__name__}:CpuDevice",
        cores=cores,
        facts={"driver": f"Linux {Path('/proc/sys/kernel/osrelease').read_text().strip()}"},
    )


def split(device: DeviceSpec, size: int | None) -> list[DeviceSpec]:
    """A CPU as devices of `size` physical cores each. Any other device stays whole."""
    if device.kind != "cpu" or size is None:
        return [device]
    if size > len(device.cores):
        raise BenchyardError(
            f"--cores-per-device is {size}, and Benchyard may use {len(device.cores)} cores here"
        )
    cores = sorted(device.cores, key=lambda cpu: (host.last_cache_group(cpu), cpu))
    # What is left over comes first, as the system favours the first cores for its own work.
    starts = range(len(cores) % size, len(cores), size)
    part = replace(device, device_class=_class_of(device.name, size))
    return [replace(part, index=i, cores=cores[x : x + size]) for i, x in enumerate(starts)]


def _class_of(name: str, cores: int) -> str:
    return f"cpu: {name}, {cores}-core"


class CpuDevice(Device):
    _runtime: HalideRuntime | None = None
    _numba_runtime: HostRuntime | None = None

    def wrap(self, array: NDArray[Any]) -> Buffer:
        return Buffer(array)

    def upload(self, *buffers: Buffer) -> None:
        pass

    def download(self, *buffers: Buffer) -> None:
        pass

    def synchronize(self) -> None:
        pass

    def load_function(self, function: Callable[..., Any]) -> Kernel:
        def bind(*arguments: Any) -> Launch:
            arrays = arrays_of(arguments)

            def launch() -> int:
                function(*arrays)
                return 0

            return launch

        return Kernel(bind)

    def load_object(self, code: ObjectCode) -> Kernel:
        from benchyard.workers.devices.halide_runtime import HalideRuntime

        self._runtime = self._runtime or HalideRuntime(code.runtime, self.threads)
        pack = self._runtime.load(code)
        return Kernel(lambda *values: pack(*arrays_of(values)))

    def load_numba_object(self, code: NumbaObject) -> Kernel:
        from benchyard.workers.devices.numba_backend.host_runtime import SERVE_TASKS, HostRuntime

        if self._numba_runtime is None:
            runtime = self._numba_runtime = HostRuntime()
            if self.threads > 1:
                serve = self.compile(SERVE_TASKS).bind(self.wrap(runtime.pool))
                runtime.start_threads(serve, self.threads)
        pack = self._numba_runtime.load(code)
        return Kernel(lambda *values: pack(*arrays_of(values)))

    def close(self) -> None:
        if self._numba_runtime:
            self._numba_runtime.stop_threads()

    def evict_cache(self) -> None:
        pinned = os.sched_getaffinity(0)
        # Each core has caches of its own.
        for cpu in pinned:
            os.sched_setaffinity(0, {cpu})
            self._ballast.find(0)
        os.sched_setaffinity(0, pinned)

    @cached_property
    def _ballast(self) -> bytes:
        """Read, not written, so that no write-back is left for the timed call to pay."""
        return b"\1" * 2 * (host.largest_cache_bytes(self.spec.cores[0]) or _ASSUMED_CACHE_BYTES)

    def library_version(self) -> str:
        return os.confstr("CS_GNU_LIBC_VERSION") or "unknown C library"

    def version(self) -> str:
        """The only boundary that a CPU has to cross is a system call."""
        return f"Linux {os.uname().release}"
