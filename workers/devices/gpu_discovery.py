"""Finds NVIDIA cards through NVML, other cards through OpenCL, and the emulated GPU."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import pynvml

from benchyard.messages import DeviceSpec
from benchyard.workers.devices import host
from benchyard.workers.devices.discovery import Gap
from benchyard.workers.devices.opencl_probe import POCL_INSTALL_COMMAND

_NVIDIA_VENDOR = 0x10DE
_PROBE_SECONDS = 30
_INTERPRETER_VARIABLES = {
    # Triton reads this on import, so it must be set before a user's file is loaded.
    "TRITON_INTERPRET": "1",
    # Otherwise glibc unmaps each of the interpreter's temporary arrays, and the next page-faults.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}
_CURES = {
    "cuda": "install an NVIDIA card and its driver (apt-get install nvidia-driver), "
    "or ask for gpu:emulated",
    "opencl": "install the card's OpenCL driver (apt-get install mesa-opencl-icd for AMD, "
    "intel-opencl-icd for Intel)",
    "emulated": f"pip install 'benchyard[triton]', or for Halide {POCL_INSTALL_COMMAND}",
}


def discover(data_folder: Path) -> Iterator[DeviceSpec | Gap]:
    yield from _cuda_devices()
    try:
        opencl_devices = _probe_opencl()
    except subprocess.SubprocessError as error:
        opencl_devices = []
        yield _gap("opencl", f"an OpenCL driver failed while listing its devices: {error}")
    else:
        yield from _describe_opencl_cards(opencl_devices)
    yield _describe_emulator(next((x for x in opencl_devices if x["type"] == "cpu"), None))


def _gap(engine: str, reason: str) -> Gap:
    return Gap("gpu", engine, reason, _CURES[engine])


def _host_core(position: int) -> list[int]:
    """Each card gets a core of its own for its host thread, while there are enough."""
    cores = host.usable_cores()
    return [cores[-1 - position % len(cores)]]


def _cuda_devices() -> Sequence[DeviceSpec | Gap]:
    try:
        pynvml.nvmlInit()
        try:
            cards = [_cuda_device_or_gap(index) for index in range(pynvml.nvmlDeviceGetCount())]
        finally:
            pynvml.nvmlShutdown()
    except pynvml.NVMLError as error:
        return [_gap("cuda", f"no NVIDIA driver answers ({error})")]
    setting = os.environ.get("CUDA_VISIBLE_DEVICES")
    visible = cards if setting is None else _visible(cards, setting)
    return visible or [_gap("cuda", "no NVIDIA card is visible; check CUDA_VISIBLE_DEVICES")]


def _cuda_device_or_gap(index: int) -> DeviceSpec | Gap:
    """One card that has fallen off the bus must not hide the others."""
    try:
        handle = pynvml.nvmlDeviceGetHandleByIndex(index)
        mig = _if_supported(pynvml.nvmlDeviceGetMigMode, handle)
        if mig and mig[0] == pynvml.NVML_DEVICE_MIG_ENABLE:
            reason = f"NVIDIA card {index} is split by MIG, and only whole cards are measured"
            return Gap("gpu", "cuda", reason, "use a card that has MIG turned off")
        return _cuda_device(index, handle)
    except pynvml.NVMLError as error:
        reason = f"NVIDIA card {index} does not answer ({error})"
        return Gap("gpu", "cuda", reason, "see what nvidia-smi says of it")


def _if_supported(query: Callable[..., Any], *arguments: Any) -> Any:
    with contextlib.suppress(pynvml.NVMLError):
        return query(*arguments)
    return None


def _cuda_device(index: int, handle: Any) -> DeviceSpec:
    name = pynvml.nvmlDeviceGetName(handle)
    # One that shares the host's memory, as a GB10 does, states none.
    memory = _if_supported(pynvml.nvmlDeviceGetMemoryInfo, handle)
    size = f"{round(memory.total / 2**30)} GiB" if memory else "shared memory"
    major, minor = pynvml.nvmlDeviceGetCudaComputeCapability(handle)
    cuda = pynvml.nvmlSystemGetCudaDriverVersion()
    # The limit that was set. The enforced one also follows other limiters, from hour to hour.
    milliwatts = _if_supported(pynvml.nvmlDeviceGetPowerManagementLimit, handle)
    sm_clock, memory_clock = (
        _if_supported(pynvml.nvmlDeviceGetMaxClockInfo, handle, clock)
        for clock in (pynvml.NVML_CLOCK_SM, pynvml.NVML_CLOCK_MEM)
    )
    return DeviceSpec(
        kind="gpu",
        engine="cuda",
        index=index,
        name=name,
        device_class=f"gpu:cuda: {name}, {size}",
        simulated=False,
        driver=f"{__package__}.cuda_device:CudaDevice",
        cores=_host_core(index),
        variables={
            # CUDA and NVML may number cards differently; they agree on the UUID.
            "CUDA_VISIBLE_DEVICES": pynvml.nvmlDeviceGetUUID(handle),
            "HL_GPU_DEVICE": "0",
            "TRITON_INTERPRET": "0",
            # Otherwise JAX takes 75% of the card, and runs on the CPU if it cannot use CUDA.
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "JAX_PLATFORMS": "cuda,cpu",
        },
        facts={
            "driver": pynvml.nvmlSystemGetDriverVersion(),
            "library": f"CUDA {cuda // 1000}.{cuda % 1000 // 10}",
            "compute_capability": 10 * major + minor,
            "max_sm_clock_mhz": sm_clock,
            "max_memory_clock_mhz": memory_clock,
            "power_limit_watts": milliwatts and milliwatts // 1000,
        },
    )


def _visible(cards: Sequence[DeviceSpec | Gap], setting: str) -> list[DeviceSpec | Gap]:
    """As CUDA reads it: numbers and beginnings of UUIDs, up to the first that names no one card."""
    specs = [card for card in cards if isinstance(card, DeviceSpec)]
    # Unless told otherwise CUDA numbers the fastest card first, by a rule of its own.
    is_bus_order = os.environ.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID"
    numbers_agree = is_bus_order or len({card.name for card in specs}) <= 1
    chosen = set[int]()
    for entry in map(str.strip, setting.split(",")):
        named = [x.index for x in specs if x.variables["CUDA_VISIBLE_DEVICES"].startswith(entry)]
        if entry.startswith("GPU-") and len(named) == 1:
            chosen.update(named)
        elif entry.isdecimal() and int(entry) < len(cards):
            if not numbers_agree:
                reason = "the cards differ, so a number in CUDA_VISIBLE_DEVICES could mean any"
                cure = "set CUDA_DEVICE_ORDER=PCI_BUS_ID, or name UUIDs from nvidia-smi -L"
                return [Gap("gpu", "cuda", reason, cure)]
            chosen.add(int(entry))
        else:
            break
    return [cards[index] for index in sorted(chosen)]


def _probe_opencl() -> list[dict[str, Any]]:
    # Vendors' drivers start threads and sometimes crash, so they load in a process of their own.
    command = [sys.executable, "-IS", str(Path(__file__).with_name("opencl_probe.py"))]
    probe = subprocess.run(command, capture_output=True, check=True, timeout=_PROBE_SECONDS)
    devices: list[dict[str, Any]] = json.loads(probe.stdout.splitlines()[-1])
    return devices


def _describe_opencl_cards(devices: list[dict[str, Any]]) -> Iterator[DeviceSpec | Gap]:
    cards = _distinct([x for x in devices if x["type"] == "gpu" and x["vendor"] != _NVIDIA_VENDOR])
    for index, card in enumerate(cards):
        yield DeviceSpec(
            kind="gpu",
            engine="opencl",
            index=index,
            name=card["name"],
            device_class=f"gpu:opencl: {card['name']}, {round(card['memory'] / 2**30)} GiB",
            simulated=False,
            driver=f"{__package__}.opencl_device:OpenClDevice",
            cores=_host_core(index),
            variables=card["variables"],
            facts={
                "driver": card["driver"],
                "library": card["library"],
                "max_clock_mhz": card["clock"],
            },
        )
    if not cards:
        yield _gap("opencl", "OpenCL lists no GPU, apart from any that CUDA drives")


def _distinct(cards: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Two drivers may list one card. By name, so that the same one is chosen at each start."""
    chosen: dict[object, dict[str, Any]] = {}
    for position, card in enumerate(sorted(cards, key=lambda card: card["platform"])):
        chosen.setdefault(card["address"] or position, card)
    return list(chosen.values())


def _describe_emulator(opencl: dict[str, Any] | None) -> DeviceSpec | Gap:
    """`opencl` is the OpenCL device of type `cpu`, on which Halide runs."""
    cores, processor = host.usable_cores(), host.processor_name()
    variables = dict(_INTERPRETER_VARIABLES)
    backends = []
    if opencl:
        backends.append(opencl)
        variables |= opencl["variables"] | {"POCL_MAX_PTHREAD_COUNT": str(len(cores))}
    with contextlib.suppress(metadata.PackageNotFoundError):
        triton = f"Triton {metadata.version('triton')}"
        backends.append({"driver": triton, "library": triton})
    if not backends:
        return _gap("emulated", "neither Triton nor an OpenCL driver for the CPU is installed")
    return DeviceSpec(
        kind="gpu",
        engine="emulated",
        index=0,
        name=f"Emulator on {processor}",
        device_class=f"gpu:emulated: {processor}, {len(cores)}-core",
        simulated=True,
        driver=f"{__package__}.gpu_emulated:EmulatedDevice",
        cores=cores,
        variables=variables,
        facts={key: "; ".join(x[key] for x in backends) for key in ("driver", "library")},
    )
