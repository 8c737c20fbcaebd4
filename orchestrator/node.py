"""This machine as a member of the fleet."""

import socket
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from benchyard.data_folder import DataFolder
from benchyard.orchestrator.fleet import FleetDevice
from benchyard.settings import Settings
from benchyard.workers.devices import cpu
from benchyard.workers.devices.discovery import Inventory, discover


@dataclass(frozen=True)
class Offer:
    """What a node tells the fleet about itself."""

    key: str
    name: str
    inventory: Inventory

    @classmethod
    def here(cls, settings: Settings, kinds: Collection[str] | None = None) -> Offer:
        name = settings.node_name or socket.gethostname()
        wanted = [kind for kind in settings.devices if kinds is None or kind in kinds]
        found = discover(settings.data, wanted)
        devices = [
            replace(part, labels=device.labels | settings.labels | {"node": name})
            for device in found.devices
            for part in cpu.split(device, settings.cores_per_device)
        ]
        return cls(DataFolder(settings.data).node_key(), name, Inventory(devices, found.gaps))

    @property
    def greeting(self) -> str:
        classes = Counter(device.device_class for device in self.inventory.devices)
        listed = (name if count == 1 else f"{count} of {name}" for name, count in classes.items())
        return f"Ready, with {'; '.join(listed) or 'no device of its own'}"


@dataclass(frozen=True)
class Node:
    id: int
    key: str
    inventory: Inventory
    devices: list[FleetDevice]
    """As this process found them. Another on the same data folder may see other cores."""
