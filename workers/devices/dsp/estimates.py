"""A DSP's metrics, from its profile and from what a case asked of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from benchyard.messages import Reading
from benchyard.work import Action, Work
from benchyard.workers.devices.dsp.profile import Profile


@dataclass
class Traffic:
    """What crossed to the DSP during one call."""

    launches: int = 0
    queries: int = 0
    transferred_bytes: int = 0
    bound_bytes: int = 0
    largest_launch_bytes: int = 0
    element_type: str = "uint8"
    """Of a launch's first buffer."""
    packets: int = 0
    """Only the `hexagon` engine counts."""
    hvx_instructions: int = 0
    host_seconds: float = 0.0

    def add_launch(self, arrays: Sequence[Any]) -> None:
        size = sum(array.nbytes for array in arrays)
        self.launches += 1
        self.bound_bytes += size
        self.largest_launch_bytes = max(self.largest_launch_bytes, size)
        if arrays:
            self.element_type = arrays[0].dtype.name

    def add_counts(self, packets: int, hvx_instructions: int) -> None:
        self.packets += packets
        self.hvx_instructions += hvx_instructions


def estimate(
    profile: Profile,
    work: Work,
    traffic_of: Callable[[Action], Traffic],
    packets_of: Callable[[Work, Traffic], float],
) -> dict[str, Reading]:
    """Work that never reaches the DSP gets no estimates."""

    def latency(traffic: Traffic) -> float:
        return (traffic.launches + traffic.queries) * profile.call_latency_seconds

    def cycles_of(declared: Work, traffic: Traffic) -> int:
        if not traffic.launches:
            return 0
        moved = declared.bytes or traffic.bound_bytes
        return profile.cycles(packets_of(declared, traffic), moved, traffic.largest_launch_bytes)

    def round_trip(traffic: Traffic) -> float:
        """The case's `flops` and `bytes` are those of its call, and not of a phase."""
        compute = cycles_of(Work(work.run, info=work.info), traffic) / profile.clock_hz
        return latency(traffic) + profile.transfer_seconds(traffic.transferred_bytes) + compute

    def transfer(action: Action | None) -> float:
        return round_trip(traffic_of(action)) if action else 0.0

    upload = transfer(work.upload)
    if work.reset:
        work.reset()
    call, download = traffic_of(work.run), transfer(work.download)
    seconds: dict[str, float] = {}
    cycles: dict[str, float] = {}
    if call.launches:
        cycles["cycles"] = cycles_of(work, call)
        compute = cycles["cycles"] / profile.clock_hz
        seconds["time"] = compute + profile.transfer_seconds(call.transferred_bytes)
        seconds["rpc"] = latency(call)
        with_upload = upload + seconds["rpc"] + seconds["time"]
        if call.transferred_bytes:
            # A call that copies for itself waits for the DSP, as it would on any other device.
            seconds["time"] += seconds["rpc"]
        if work.upload:
            seconds |= {"upload": upload, "with_upload": with_upload}
        if work.download:
            seconds["download"] = download
        seconds["end_to_end"] = with_upload + download
    elif crossing := round_trip(call):
        seconds["time"] = crossing
        cycles["cycles"] = crossing * profile.clock_hz
    for name, phase in work.phases.items():
        # As with the call, the first may fill tables for the later ones.
        traffic_of(phase)
        if crossing := round_trip(traffic_of(phase)):
            seconds[name] = crossing
            cycles[f"{name}_cycles"] = crossing * profile.clock_hz
    readings = {
        name: Reading([value], unit, estimated=True)
        for unit, values in (("s", seconds), ("cycles", cycles))
        for name, value in values.items()
    }
    if call.packets:
        readings["packets"] = Reading([call.packets], "packets", exact=True)
        readings["hvx_instructions"] = Reading([call.hvx_instructions], "instructions", exact=True)
        readings["host_time"] = Reading([call.host_seconds])
    return readings
