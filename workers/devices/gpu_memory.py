"""A GPU buffer: a host array, and a separate copy of it in device memory."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from benchyard.workers.devices.device import Buffer

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from benchyard.workers.devices.halide_runtime import HalideBuffer

_HALIDE_HOST_DIRTY = 1


class DeviceMemory(ABC):
    """One allocation, freed when it is garbage-collected. Copies are ordered with kernels."""

    size: int

    @abstractmethod
    def get_handle(self) -> int:
        """Return the CUDA device pointer or the `cl_mem`."""

    @abstractmethod
    def write(self, array: NDArray[Any]) -> None: ...

    @abstractmethod
    def read(self, array: NDArray[Any]) -> None:
        """Wait for the submitted work, and then fill `array`."""

    @abstractmethod
    def copy_from(self, source: Any) -> None:
        """Submit a device-side copy from `source`, which has the same class and size."""


class GpuBuffer(Buffer):
    """Its device memory is allocated, with the contents of `array`, on first use."""

    def __init__(self, array: NDArray[Any], allocate: Callable[[int], DeviceMemory]) -> None:
        if not array.flags.c_contiguous:
            raise ValueError(f"a GPU buffer must be contiguous, got strides {array.strides}")
        super().__init__(array)
        self._allocate = allocate
        self._memory: DeviceMemory | None = None
        self.halide_buffer: HalideBuffer | None = None
        """Set once a Halide pipeline has bound this buffer."""

    @property
    def memory(self) -> Any:
        if self._memory is None:
            self.upload()
        return self._memory

    def upload(self) -> None:
        # Neither driver allocates 0 bytes.
        self._memory = self._memory or self._allocate(max(self.array.nbytes, 1))
        if self.array.size:
            self._memory.write(self.array)
        if self.halide_buffer:
            self.halide_buffer.flags = 0

    def download(self) -> None:
        # A Halide stage without a GPU schedule writes to the host array.
        is_host_newer = self.halide_buffer and self.halide_buffer.flags & _HALIDE_HOST_DIRTY
        if self._memory is None or is_host_newer or not self.array.size:
            return
        if not self.array.flags.writeable:
            raise ValueError("cannot download into a read-only array")
        self._memory.read(self.array)
