"""A card that is not NVIDIA's, through OpenCL."""

from __future__ import annotations

import sys
from typing import Any

from benchyard.workers.devices.gpu import GpuDevice
from benchyard.workers.devices.gpu_memory import DeviceMemory
from benchyard.workers.devices.opencl_memory import OpenClMemory
from benchyard.workers.devices.opencl_stream import OpenClStream


class OpenClDevice(GpuDevice):
    def get_stream(self) -> OpenClStream:
        if not isinstance(self.stream, OpenClStream):
            self.stream = OpenClStream(self.spec.variables)
        return self.stream

    def allocate_memory(self, size: int) -> DeviceMemory:
        return OpenClMemory(self.get_stream(), size)

    @property
    def target(self) -> Any:
        import halide as hl

        return super().target.with_feature(hl.TargetFeature.OpenCL)

    def synchronize(self) -> None:
        super().synchronize()
        # On an AMD card these work through HIP, which OpenCL cannot wait for.
        if self.engine == "opencl":
            if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
                torch.cuda.synchronize()
            if cupy := sys.modules.get("cupy"):
                cupy.cuda.runtime.deviceSynchronize()
