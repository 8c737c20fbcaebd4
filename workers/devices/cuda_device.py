"""An NVIDIA card, through the CUDA driver."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from benchyard.workers.devices.cuda_memory import CudaMemory
from benchyard.workers.devices.cuda_stream import CudaStream
from benchyard.workers.devices.device import Kernel
from benchyard.workers.devices.gpu import GpuDevice
from benchyard.workers.devices.nvml_sensors import NvmlSensors

# The compute capabilities that Halide can name. A card runs code for any at or below its own.
_HALIDE_CAPABILITIES = (50, 61, 70, 75, 80, 86)


class CudaDevice(GpuDevice):
    def get_stream(self) -> CudaStream:
        if not isinstance(self.stream, CudaStream):
            self.stream = CudaStream()
            # NVML is slow to start, and the card would stand idle between warm-up and samples.
            self.processes()
        return self.stream

    def allocate_memory(self, size: int) -> CudaMemory:
        return CudaMemory(self.get_stream(), size)

    def load_triton(self, code: Any, **options: Any) -> Kernel:
        from benchyard.workers.devices.triton_launcher import TritonLauncher

        return Kernel(TritonLauncher(self, self.get_stream(), code, **options).bind)

    @property
    def target(self) -> Any:
        import halide as hl

        level = max(x for x in _HALIDE_CAPABILITIES if x <= self.spec.facts["compute_capability"])
        capability = getattr(hl.TargetFeature, f"CUDACapability{level}")
        return super().target.with_feature(hl.TargetFeature.CUDA).with_feature(capability)

    def conditions(self) -> dict[str, Any]:
        return self._sensors.conditions()

    def processes(self) -> set[int]:
        return self._sensors.processes()

    @cached_property
    def _sensors(self) -> NvmlSensors:
        return NvmlSensors(self.spec.variables["CUDA_VISIBLE_DEVICES"])
