"""`gpu:emulated`: Triton kernels in Triton's interpreter, and Halide pipelines on PoCL."""

from __future__ import annotations

import mmap
from functools import cached_property
from typing import TYPE_CHECKING, Any

from benchyard.definition import skip
from benchyard.workers.devices.compilation import identify_package
from benchyard.workers.devices.cpu import CpuDevice
from benchyard.workers.devices.device import Kernel
from benchyard.workers.devices.gpu_memory import DeviceMemory
from benchyard.workers.devices.opencl_device import OpenClDevice
from benchyard.workers.devices.opencl_memory import OpenClMemory
from benchyard.workers.devices.opencl_probe import CHOOSING_VARIABLES, POCL_INSTALL_COMMAND
from benchyard.workers.devices.opencl_stream import OpenClStream

if TYPE_CHECKING:
    from numpy.typing import NDArray


class EmulatedDevice(OpenClDevice):
    def open_stream(self) -> None:
        """Do nothing: the interpreter is synchronous, and Halide opens OpenCL on first use."""

    def get_stream(self) -> OpenClStream:
        if CHOOSING_VARIABLES[0] not in self.spec.variables:
            skip(f"Halide needs an OpenCL driver on gpu:emulated; {POCL_INSTALL_COMMAND}")
        return super().get_stream()

    def allocate_memory(self, size: int) -> EmulatedMemory:
        return EmulatedMemory(self, size)

    def load_triton(self, code: Any, **options: Any) -> Kernel:
        identify_package("triton")  # Skips the case if Triton is not installed.
        from benchyard.workers.devices.triton_interpreter import InterpretedKernel

        return Kernel(InterpretedKernel(self, code, **options).bind)

    def evict_cache(self) -> None:
        if self.stream:
            super().evict_cache()
        else:
            self._cpu.evict_cache()

    @cached_property
    def _cpu(self) -> CpuDevice:
        return CpuDevice(self.spec, self.threads, self.cache)


class EmulatedMemory(DeviceMemory):
    """Host memory that the interpreter addresses directly, and OpenCL uses in place."""

    def __init__(self, device: EmulatedDevice, size: int) -> None:
        import numpy as np

        self.size, self._device = size, device
        # OpenCL drivers use host memory in place only if it is page-aligned.
        pages = np.empty(size + 2 * mmap.PAGESIZE, np.uint8)
        self.storage = pages[-pages.ctypes.data % mmap.PAGESIZE :][:size]

    def get_handle(self) -> int:
        return self._opencl_memory.get_handle()

    @cached_property
    def _opencl_memory(self) -> OpenClMemory:
        return OpenClMemory(self._device.get_stream(), self.size, self.storage.ctypes.data)

    def __del__(self) -> None:
        # A queued OpenCL kernel may still use the memory.
        if "_opencl_memory" in vars(self):
            self._device.synchronize()

    def write(self, array: NDArray[Any]) -> None:
        self._device.synchronize()
        self.storage[...] = array.reshape(-1).view("u1")

    def read(self, array: NDArray[Any]) -> None:
        self._device.synchronize()
        array.reshape(-1).view("u1")[...] = self.storage

    def copy_from(self, source: EmulatedMemory) -> None:
        self.write(source.storage)
