"""The facts about a machine that may explain a change in its results."""

import contextlib
import os
import platform
from typing import Any

import psutil

import benchyard
from benchyard.messages import DeviceSpec
from benchyard.workers.devices import host


def describe_environment(device: DeviceSpec) -> dict[str, Any]:
    governor = system = None
    with contextlib.suppress(OSError):
        governor = (host.CPUS / f"cpu{device.cores[-1]}/cpufreq/scaling_governor").read_text()
    with contextlib.suppress(OSError):
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return {
        "kind": device.kind,
        "engine": device.engine,
        "cpu": host.processor_name(),
        "cores": device.cores,
        "governor": governor and governor.strip(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
        "os": system,
        "kernel": os.uname().release,
        "libc": " ".join(platform.libc_ver()),
        "benchyard": benchyard.__version__,
        **device.facts,
    }
