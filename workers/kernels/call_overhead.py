"""What a call costs before any work is done."""

from benchyard.work import Work
from benchyard.workers.devices.device import Device
from benchyard.workers.kernels.declaration import Seed, built_in


@built_in(has_kernel=False)
def call_overhead(device: Device, seed: Seed = 0) -> Work:
    """Two version queries: one that the host answers, and one that crosses to the device."""

    def ask_both() -> tuple[str, str]:
        return device.library_version(), device.version()

    versions = ask_both()
    return Work(
        ask_both,
        # The device must say what discovery found out by another way.
        expect=lambda: (versions[0], device.spec.facts["driver"]),
        phases={"library": device.library_version, "rpc": device.version},
        info={"library_version": versions[0], "device_version": versions[1]},
    )
