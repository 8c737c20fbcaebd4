"""Halide's CUDA and OpenCL runtimes, on our context and our device memory."""

from __future__ import annotations

import ctypes
import weakref
from ctypes import c_bool, c_int32, c_uint64, c_void_p
from typing import Any

from benchyard.workers.devices.cuda_stream import CudaStream
from benchyard.workers.devices.device import Device, Kernel, Launch
from benchyard.workers.devices.gpu_memory import GpuBuffer
from benchyard.workers.devices.halide_compiler import ObjectCode, compile_runtime
from benchyard.workers.devices.halide_runtime import HalideBuffer, HalideRuntime, describe
from benchyard.workers.devices.opencl_stream import OpenClStream


def _generate_context_override(stream: CudaStream | OpenClStream) -> str:
    """LLVM code to replace the function from which Halide gets its context, with our handles.

    Left alone, Halide makes a context of its own, where our events would see nothing. A Python
    callback would add to the time of each launch.
    """
    if isinstance(stream, CudaStream):
        name, handles = "halide_cuda_acquire_context", {"context": stream.context}
    else:
        name = "halide_acquire_cl_context"
        handles = {"context": stream.context, "queue": stream.queue}
    answers = "".join(f"ptr %{answer}, " for answer in handles)
    stores = "".join(f"store i64 {x.value}, ptr %{answer}\n" for answer, x in handles.items())
    return f"define i32 @{name}(ptr %user, {answers}i1 %create) {{\n{stores}ret i32 0\n}}"


class HalideGpu:
    def __init__(self, device: Device, stream: CudaStream | OpenClStream) -> None:
        api = "cuda" if isinstance(stream, CudaStream) else "opencl"
        signatures: dict[str, tuple[Any, ...]] = {
            "halide_device_wrap_native": (c_int32, c_void_p, c_void_p, c_uint64, c_void_p),
            "halide_device_detach_native": (c_int32, c_void_p, c_void_p),
            "halide_reuse_device_allocations": (c_int32, c_void_p, c_bool),
            f"halide_{api}_device_interface": (c_void_p,),
        }
        code, override = (
            compile_runtime(device.target, device.cache),
            _generate_context_override(stream),
        )
        self._runtime = HalideRuntime(code, device.threads, list(signatures), override)
        self._attach, self._detach, reuse_allocations, get_interface = (
            self._runtime.function(name, *signature) for name, signature in signatures.items()
        )
        self._interface = get_interface()
        # Otherwise each call would time the allocation of its intermediate buffers.
        reuse_allocations(None, True)

    def load(self, code: ObjectCode) -> Kernel:
        pack: Any = self._runtime.load(code)

        def bind(*values: Any) -> Launch:
            launch = pack(*(self._wrap(x) if isinstance(x, GpuBuffer) else x for x in values))
            # Their device memory is freed when they are collected.
            launch.buffers = values
            bound: Launch = launch
            return bound

        return Kernel(bind)

    def _wrap(self, buffer: GpuBuffer) -> HalideBuffer:
        if buffer.halide_buffer is None:
            native = describe(buffer.array)
            pointer, handle = ctypes.pointer(native), buffer.memory.get_handle()
            self._runtime.check(self._attach(None, pointer, handle, self._interface))
            weakref.finalize(buffer, self._detach, None, pointer).atexit = False
            buffer.halide_buffer = native
        return buffer.halide_buffer
