"""An OpenCL command queue that keeps times. Halide's own keeps none, so Halide is given this."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Mapping
from ctypes import byref, c_int32, c_size_t, c_uint64, c_void_p
from functools import cached_property
from typing import Any

from benchyard.workers.devices import opencl_probe
from benchyard.workers.devices.stream import DriverError, Stream

# From CL/cl.h.
_QUEUE_PROFILING_ENABLE, _PROFILING_COMMAND_END, _COMPLETE, _MEM_READ_WRITE = 2, 0x1283, 0, 1
_MEM_USE_HOST_PTR = 8
_DEVICE_MAX_MEM_ALLOC_SIZE, _DEVICE_GLOBAL_MEM_CACHE_SIZE = 0x1010, 0x101E
_LEAST_BALLAST_BYTES = 256 * 2**20
"""Some drivers state the size of their first-level cache."""
_PATTERN_BYTES = 128


class OpenClStream(Stream):
    def __init__(self, variables: Mapping[str, str]) -> None:
        # Global, since Halide looks for libOpenCL.so, which only development packages have.
        self._library = ctypes.CDLL(opencl_probe.LIBRARY, ctypes.RTLD_GLOBAL)
        self._device = self._find(variables)
        self.context = self._create("clCreateContext", None, 1, byref(self._device), None, None)
        self.queue = self._create(
            "clCreateCommandQueue", self.context, self._device, c_uint64(_QUEUE_PROFILING_ENABLE)
        )
        self._events: list[c_void_p] = []
        self._release = threading.Event()
        self._holder: threading.Thread | None = None

    def _find(self, variables: Mapping[str, str]) -> c_void_p:
        """The device that a benchmark's own Halide would choose from the same variables."""
        wanted = [variables[x] for x in opencl_probe.CHOOSING_VARIABLES]
        for place, _, device in opencl_probe.places(self._library):
            if list(place) == wanted:
                return device
        raise DriverError(f"OpenCL no longer lists the device {' '.join(wanted)}")

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._library, name)(*arguments):
            raise DriverError(f"{name} gave OpenCL error {status}")

    def _create(self, name: str, *arguments: Any) -> c_void_p:
        function, status = getattr(self._library, name), c_int32()
        function.restype = c_void_p
        handle = function(*arguments, byref(status))
        if status.value:
            raise DriverError(f"{name} gave OpenCL error {status.value}")
        return c_void_p(handle)

    def create_buffer(self, size: int, host_address: int | None = None) -> c_void_p:
        flags = c_uint64(_MEM_READ_WRITE | (_MEM_USE_HOST_PTR if host_address else 0))
        host = c_void_p(host_address)
        return self._create("clCreateBuffer", self.context, flags, c_size_t(size), host)

    def hold(self, seconds: float) -> None:
        gate = self._create("clCreateUserEvent", self.context)
        self.call("clEnqueueBarrierWithWaitList", self.queue, 1, byref(gate), None)

        # On a busy host, starting a thread can take longer than the hold.
        begun = threading.Event()

        def open_gate() -> None:
            begun.wait()
            self._release.wait(seconds)
            self.call("clSetUserEventStatus", gate, _COMPLETE)
            self.call("clReleaseEvent", gate)

        self._release.clear()
        self._holder = threading.Thread(target=open_gate)
        self._holder.start()
        begun.set()

    def start(self) -> None:
        self._events.append(event := c_void_p())
        self.call("clEnqueueMarkerWithWaitList", self.queue, 0, None, byref(event))

    stop = start

    def elapsed(self) -> float:
        self._release.set()
        if self._holder:
            self._holder.join()
        self.synchronize()
        stopped, started = (self._nanoseconds(self._events.pop()) for _ in range(2))
        return (stopped - started) / 1e9

    def _nanoseconds(self, event: c_void_p) -> int:
        time = opencl_probe.number(
            self._library.clGetEventProfilingInfo, event, _PROFILING_COMMAND_END
        )
        self.call("clReleaseEvent", event)
        return time

    def synchronize(self) -> None:
        self.call("clFinish", self.queue)

    def evict_cache(self) -> None:
        (ballast, size), pattern = self._ballast, bytes(_PATTERN_BYTES)
        span = c_size_t(len(pattern)), c_size_t(0), c_size_t(size)
        self.call("clEnqueueFillBuffer", self.queue, ballast, pattern, *span, 0, None, None)

    @cached_property
    def _ballast(self) -> tuple[c_void_p, int]:
        cache, most = (
            opencl_probe.number(self._library.clGetDeviceInfo, self._device, key)
            for key in (_DEVICE_GLOBAL_MEM_CACHE_SIZE, _DEVICE_MAX_MEM_ALLOC_SIZE)
        )
        size = min(max(2 * cache, _LEAST_BALLAST_BYTES), most) // _PATTERN_BYTES * _PATTERN_BYTES
        return self.create_buffer(size), size
