"""CUDA's default stream on the primary context, which PyTorch, CuPy, Triton and JAX also use."""

from __future__ import annotations

import ctypes
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_ubyte, c_uint64, c_void_p
from functools import partial
from typing import Any, NoReturn

from benchyard.workers.devices.stream import DriverError, Stream

_LIBRARY = "libcuda.so.1"
# From cuda.h.
_NOT_INITIALIZED, _L2_CACHE_SIZE, _MAX_SHARED_BYTES_OPT_IN = 3, 38, 97
_FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8
_DEFAULT_MAX_SHARED_BYTES = 48 * 1024
_EVICTED_CACHES = 4
"""The cache does not replace strictly the oldest line, so one cache's worth would leave some."""

HOLD_PTX = """
.version 6.0
.target sm_50
.address_size 64
.visible .entry hold(.param .u64 nanoseconds) {
    .reg .u64 now, until;
    .reg .pred early;
    ld.param.u64 until, [nanoseconds];
    mov.u64 now, %globaltimer;
    add.u64 until, until, now;
again:
    mov.u64 now, %globaltimer;
    setp.lt.u64 early, now, until;
    @early bra again;
    ret;
}
"""
"""One thread that touches no memory, so it leaves the cache as it is."""


def is_initialized() -> bool:
    """Then a forked child cannot use CUDA."""
    try:
        library = ctypes.CDLL(_LIBRARY, os.RTLD_NOLOAD)
    except OSError:
        return False
    return bool(library.cuDeviceGetCount(byref(c_int())) != _NOT_INITIALIZED)


class CudaStream(Stream):
    def __init__(self) -> None:
        # Global, since Halide looks for libcuda.so, which a machine without the toolkit may lack.
        self._library = ctypes.CDLL(_LIBRARY, ctypes.RTLD_GLOBAL)
        self.call("cuInit", 0)
        # CUDA_VISIBLE_DEVICES names one card.
        self._card = self.query("cuDeviceGet", c_int, 0)
        self.context = self.query("cuDevicePrimaryCtxRetain", c_void_p, self._card)
        self.call("cuCtxSetCurrent", self.context)
        self._start, self._stop = (self.query("cuEventCreate", c_void_p, 0) for _ in range(2))
        self._hold = self.load(HOLD_PTX.encode(), "hold")
        self._ballast: tuple[c_uint64, int] | None = None
        self._free_lists = defaultdict[int, list[int]](list)
        # The first launch makes the driver take memory, which is not the case's.
        self.hold(0)
        self.synchronize()
        self._free_at_first = self._free_bytes()

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._library, name)(*arguments):
            self._raise_error(name, status)

    def _raise_error(self, name: str, status: int) -> NoReturn:
        label, meaning = c_char_p(), c_char_p()
        self._library.cuGetErrorName(status, byref(label))
        self._library.cuGetErrorString(status, byref(meaning))
        message = b": ".join(filter(None, [label.value, meaning.value])).decode()
        raise DriverError(f"{name} gave {message or status}")

    def query(self, name: str, kind: Any, *arguments: Any) -> Any:
        """For a function that answers through its first argument."""
        answer = kind()
        self.call(name, byref(answer), *arguments)
        return answer

    def _get_attribute(self, key: int) -> int:
        return int(self.query("cuDeviceGetAttribute", c_int, key, self._card).value)

    def load(self, image: bytes, name: str, shared_bytes: int = 0) -> c_void_p:
        """Load the kernel `name` from PTX or a cubin."""
        module = self.query("cuModuleLoadData", c_void_p, image)
        function: c_void_p = self.query("cuModuleGetFunction", c_void_p, module, name.encode())
        if shared_bytes > _DEFAULT_MAX_SHARED_BYTES:
            if shared_bytes > (limit := self._get_attribute(_MAX_SHARED_BYTES_OPT_IN)):
                raise DriverError(
                    f"{name} needs {shared_bytes} bytes of shared memory; the limit is {limit}"
                )
            key = _FUNCTION_MAX_DYNAMIC_SHARED_BYTES
            self.call("cuFuncSetAttribute", function, key, shared_bytes)
        return function

    def bind(
        self,
        function: c_void_p,
        grid: Sequence[int],
        thread_count: int,
        shared_bytes: int,
        arguments: Sequence[bytes],
    ) -> Callable[[], int]:
        """Return a function that launches `function` on the default stream, and returns 0."""
        values = [ctypes.create_string_buffer(argument) for argument in arguments]
        pointers: Any = (c_void_p * len(values))(*map(ctypes.addressof, values))
        pointers.targets = values
        shape = *grid, thread_count, 1, 1, shared_bytes
        submit = partial(self._library.cuLaunchKernel, function, *shape, None, pointers, None)

        def launch() -> int:
            if status := submit():
                self._raise_error("cuLaunchKernel", status)
            return 0

        return launch

    def allocate(self, size: int) -> int:
        """Return a device pointer. A recycled one saves `cuMemAlloc` and `cuMemFree`."""
        if free_list := self._free_lists.get(size):
            return free_list.pop()
        self._free_recycled_memory()
        return int(self.query("cuMemAlloc_v2", c_uint64, c_size_t(size)).value)

    def recycle(self, pointer: int, size: int) -> None:
        """Queued kernels may still use `pointer`: its next user is behind them in the stream."""
        self._free_lists[size].append(pointer)

    def _free_recycled_memory(self) -> None:
        while self._free_lists:
            for pointer in self._free_lists.popitem()[1]:
                self.call("cuMemFree_v2", c_uint64(pointer))

    def launch(self, function: c_void_p, argument: int, stream: c_void_p | None = None) -> None:
        """One thread of a kernel that takes one 64-bit argument."""
        value = c_uint64(argument)
        arguments = (c_void_p * 1)(ctypes.addressof(value))
        self.call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, None)

    def hold(self, seconds: float) -> None:
        self.launch(self._hold, round(seconds * 1e9))

    def start(self) -> None:
        self.call("cuEventRecord", self._start, None)

    def stop(self) -> None:
        self.call("cuEventRecord", self._stop, None)

    def elapsed(self) -> float:
        self.synchronize()
        milliseconds = self.query("cuEventElapsedTime", c_float, self._start, self._stop)
        return float(milliseconds.value / 1000)

    def synchronize(self) -> None:
        self.call("cuCtxSynchronize")

    def evict_cache(self) -> None:
        if self._ballast is None:
            size, free = _EVICTED_CACHES * self._get_attribute(_L2_CACHE_SIZE), self._free_bytes()
            self._ballast = self.query("cuMemAlloc_v2", c_uint64, c_size_t(size)), size
            self._free_at_first -= free - self._free_bytes()
        address, size = self._ballast
        self.call("cuMemsetD8Async", address, c_ubyte(0), c_size_t(size), None)

    def allocated_bytes(self) -> int:
        return max(self._free_at_first - self._free_bytes(), 0)

    def release_unused_memory(self) -> None:
        self._free_recycled_memory()
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()
        if cupy := sys.modules.get("cupy"):
            cupy.get_default_memory_pool().free_all_blocks()

    def _free_bytes(self) -> int:
        return int(self.query("cuMemGetInfo_v2", c_size_t, byref(c_size_t())).value)
