"""What planning and dispatch know about the devices."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from benchyard.messages import DeviceSpec, Kind
from benchyard.models.device import DeviceState
from benchyard.workers.batch import Progress, Trial

type AnyOf = Sequence[Mapping[str, str]]
"""Sets of labels. A device must have all the labels of one of them."""
ANY_DEVICE: AnyOf = ({},)


def fits(device: DeviceSpec, any_of: AnyOf) -> bool:
    return any(labels.items() <= device.labels.items() for labels in any_of)


@dataclass(frozen=True)
class DeviceClass:
    name: str
    kind: Kind
    engine: str | None
    simulated: bool

    @classmethod
    def of(cls, device: DeviceSpec) -> DeviceClass:
        return cls(device.device_class, device.kind, device.engine, device.simulated)


@dataclass(frozen=True)
class FleetDevice:
    id: int
    node_id: int
    class_id: int
    spec: DeviceSpec
    state: DeviceState = "idle"


@dataclass(frozen=True)
class Demand:
    """A job's waiting trials for one device class."""

    job_id: int
    class_id: int
    project: str
    priority: int
    trials: int
    """At most this many are left, those under way included."""
    any_of: AnyOf = ANY_DEVICE
    usual_devices: Collection[int] = ()


class WorkerLeft(Exception):
    """It went in an orderly way, or while idle, so neither trials nor device are at fault."""


class ClusterLost(Exception):
    """Every worker went at once, which is no fault of this device."""


class Worker(Protocol):
    def begin(self, trials: Sequence[Trial]) -> None: ...
    def advance(self) -> Progress: ...
    def end(self) -> None: ...


class Workers(Protocol):
    def present(self) -> Sequence[tuple[FleetDevice, Worker]]:
        """The devices that can be given work, as far as their workers go."""


@dataclass(frozen=True)
class FixedWorkers:
    workers: Sequence[tuple[FleetDevice, Worker]]

    def present(self) -> Sequence[tuple[FleetDevice, Worker]]:
        return self.workers
