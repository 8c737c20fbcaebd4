"""What the GPU engines share: buffers with a device-side copy, and Halide where it is installed."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from benchyard.definition import skip
from benchyard.workers.devices.device import Device, Kernel
from benchyard.workers.devices.gpu_memory import DeviceMemory, GpuBuffer

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from benchyard.workers.devices.halide_compiler import ObjectCode
    from benchyard.workers.devices.halide_gpu import HalideGpu


class GpuDevice(Device):
    @abstractmethod
    def get_stream(self) -> Any:
        """Return `stream`, and open the driver if this is the first use."""

    @abstractmethod
    def allocate_memory(self, size: int) -> DeviceMemory: ...

    def open_stream(self) -> None:
        self.get_stream()

    def wrap(self, array: NDArray[Any]) -> GpuBuffer:
        return GpuBuffer(array, self.allocate_memory)

    def upload(self, *buffers: Any) -> None:
        for buffer in buffers:
            buffer.upload()

    def download(self, *buffers: Any) -> None:
        for buffer in buffers:
            buffer.download()

    def synchronize(self) -> None:
        if self.stream:
            self.stream.synchronize()

    def evict_cache(self) -> None:
        if self.stream is None:
            skip("a program opens the GPU for itself, so `cache: cold` cannot apply")
        # What `reset` queued on another stream would otherwise refill the cache afterwards.
        self.synchronize()
        self.stream.evict_cache()

    def load_function(self, function: Callable[..., Any]) -> Kernel:
        skip("NumPy runs on the host, and host time is never reported as GPU time")

    def load_object(self, code: ObjectCode) -> Kernel:
        return self._halide.load(code)

    @cached_property
    def _halide(self) -> HalideGpu:
        from benchyard.workers.devices.halide_gpu import HalideGpu

        return HalideGpu(self, self.get_stream())

    def library_version(self) -> str:
        return str(self.spec.facts["library"])

    def version(self) -> str:
        """The device copies the driver's version between two buffers, and the host reads it."""
        source, response = self._version_buffers
        response.memory.copy_from(source.memory)
        response.download()
        return response.array.tobytes().decode()

    @cached_property
    def _version_buffers(self) -> tuple[GpuBuffer, GpuBuffer]:
        import numpy as np

        text = np.frombuffer(self.spec.facts["driver"].encode(), np.uint8)
        return self.wrap(text), self.wrap(np.zeros_like(text))
