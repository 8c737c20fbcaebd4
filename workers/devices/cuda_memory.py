"""Device memory from the CUDA driver."""

from __future__ import annotations

import weakref
from ctypes import c_size_t, c_uint64, c_void_p
from typing import TYPE_CHECKING, Any

from benchyard.workers.devices.cuda_stream import CudaStream
from benchyard.workers.devices.gpu_memory import DeviceMemory

if TYPE_CHECKING:
    from numpy.typing import NDArray


class CudaMemory(DeviceMemory):
    def __init__(self, stream: CudaStream, size: int) -> None:
        self.size, self._call = size, stream.call
        self._pointer = c_uint64(stream.allocate(size))
        weakref.finalize(self, stream.recycle, self._pointer.value, size).atexit = False

    def get_handle(self) -> int:
        return self._pointer.value

    def write(self, array: NDArray[Any]) -> None:
        host = c_void_p(array.ctypes.data)
        self._call("cuMemcpyHtoD_v2", self._pointer, host, c_size_t(self.size))

    def read(self, array: NDArray[Any]) -> None:
        host = c_void_p(array.ctypes.data)
        self._call("cuMemcpyDtoH_v2", host, self._pointer, c_size_t(self.size))

    def copy_from(self, source: CudaMemory) -> None:
        size = c_size_t(self.size)
        self._call("cuMemcpyDtoDAsync_v2", self._pointer, source._pointer, size, None)
