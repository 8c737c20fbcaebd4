"""A script that prints this machine's OpenCL devices as one line of JSON."""

import ctypes
import json
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

LIBRARY = "libOpenCL.so.1"
POCL_INSTALL_COMMAND = "apt-get install ocl-icd-libopencl1 pocl-opencl-icd"
CHOOSING_VARIABLES = ("HL_OCL_PLATFORM_NAME", "HL_OCL_DEVICE_TYPE", "HL_GPU_DEVICE")
"""Halide's. Their values are a device's place."""

# From CL/cl.h and CL/cl_ext.h.
PLATFORM_VERSION, PLATFORM_NAME = 0x0901, 0x0902
DEVICE_VENDOR_ID, DEVICE_MAX_CLOCK_FREQUENCY, DEVICE_GLOBAL_MEM_SIZE = 0x1001, 0x100C, 0x101F
DEVICE_NAME, DRIVER_VERSION, DEVICE_PCI_BUS_INFO = 0x102B, 0x102D, 0x410F
DEVICE_TYPES = {"cpu": 1 << 1, "gpu": 1 << 2}


def handles(query: Any, *arguments: Any) -> list[c_void_p]:
    found, count = (c_void_p * 64)(), c_uint32()
    failed = query(*arguments, len(found), found, byref(count))
    return [] if failed else [c_void_p(handle) for handle in found[: count.value]]


def text(query: Any, handle: c_void_p, key: int) -> str:
    answer = ctypes.create_string_buffer(1024)
    query(handle, key, c_size_t(len(answer)), answer, None)
    return answer.value.decode(errors="replace").strip()


def number(query: Any, handle: c_void_p, key: int) -> int:
    answer = c_uint64()
    query(handle, key, c_size_t(ctypes.sizeof(answer)), byref(answer), None)
    return answer.value


def pci_address(cl: Any, device: c_void_p) -> str | None:
    answer = (c_uint32 * 4)()
    size = c_size_t(ctypes.sizeof(answer))
    failed = cl.clGetDeviceInfo(device, DEVICE_PCI_BUS_INFO, size, answer, None)
    return None if failed else ":".join(map(str, answer))


def places(cl: Any) -> Iterator[tuple[tuple[str, str, str], c_void_p, c_void_p]]:
    """Each device's place, its platform and itself."""
    for platform in handles(cl.clGetPlatformIDs):
        name = text(cl.clGetPlatformInfo, platform, PLATFORM_NAME)
        for device_type, mask in DEVICE_TYPES.items():
            for position, device in enumerate(handles(cl.clGetDeviceIDs, platform, c_uint64(mask))):
                yield (name, device_type, str(position)), platform, device


def devices() -> Iterator[dict[str, Any]]:
    try:
        cl = ctypes.CDLL(LIBRARY)
    except OSError:
        return
    for place, platform, device in places(cl):
        yield {
            "variables": dict(zip(CHOOSING_VARIABLES, place, strict=True)),
            "platform": place[0],
            "type": place[1],
            "library": text(cl.clGetPlatformInfo, platform, PLATFORM_VERSION),
            "name": text(cl.clGetDeviceInfo, device, DEVICE_NAME),
            "driver": text(cl.clGetDeviceInfo, device, DRIVER_VERSION),
            "vendor": number(cl.clGetDeviceInfo, device, DEVICE_VENDOR_ID),
            "memory": number(cl.clGetDeviceInfo, device, DEVICE_GLOBAL_MEM_SIZE),
            "clock": number(cl.clGetDeviceInfo, device, DEVICE_MAX_CLOCK_FREQUENCY),
            "address": pci_address(cl, device),
        }


if __name__ == "__main__":
    print(json.dumps(list(devices())))
