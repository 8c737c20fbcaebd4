"""Device memory from an OpenCL driver."""

from __future__ import annotations

import weakref
from ctypes import c_size_t, c_void_p
from typing import TYPE_CHECKING, Any

from benchyard.workers.devices.gpu_memory import DeviceMemory
from benchyard.workers.devices.opencl_stream import OpenClStream

if TYPE_CHECKING:
    from numpy.typing import NDArray

_BLOCKING = 1
_NO_EVENTS = 0, None, None


class OpenClMemory(DeviceMemory):
    def __init__(self, stream: OpenClStream, size: int, host_address: int | None = None) -> None:
        """With `host_address`, the driver uses that host memory as the storage."""
        self.size, self._stream = size, stream
        self._handle = stream.create_buffer(size, host_address)
        weakref.finalize(self, stream.call, "clReleaseMemObject", self._handle).atexit = False

    def get_handle(self) -> int:
        return self._handle.value or 0

    def write(self, array: NDArray[Any]) -> None:
        self._transfer("clEnqueueWriteBuffer", array)

    def read(self, array: NDArray[Any]) -> None:
        self._transfer("clEnqueueReadBuffer", array)

    def _transfer(self, function: str, array: NDArray[Any]) -> None:
        span = c_size_t(0), c_size_t(self.size), c_void_p(array.ctypes.data)
        self._stream.call(function, self._stream.queue, self._handle, _BLOCKING, *span, *_NO_EVENTS)

    def copy_from(self, source: OpenClMemory) -> None:
        span = source._handle, self._handle, c_size_t(0), c_size_t(0), c_size_t(self.size)
        self._stream.call("clEnqueueCopyBuffer", self._stream.queue, *span, *_NO_EVENTS)
