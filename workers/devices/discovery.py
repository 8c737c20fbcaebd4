"""Asks each device plug-in what this machine has, and what it lacks."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from importlib.metadata import entry_points
from pathlib import Path

from benchyard.messages import DeviceSpec, Kind
from benchyard.workers.kernels.implementations import find_missing_implementations


@dataclass(frozen=True)
class Gap:
    """An engine that this machine cannot offer."""

    kind: Kind
    engine: str
    reason: str
    cure: str
    name: str | None = None
    """Of a device that should be there, such as a DSP whose profile is broken."""


@dataclass
class Inventory:
    devices: list[DeviceSpec] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


def discover(data_folder: Path, kinds: Collection[str] | None = None) -> Inventory:
    """A plug-in is an entry point, named for its kind, that yields `DeviceSpec`s and `Gap`s."""
    inventory = Inventory()
    missing = find_missing_implementations()
    for plugin in entry_points(group="benchyard.devices"):
        if kinds is None or plugin.name in kinds:
            for found in plugin.load()(data_folder):
                if isinstance(found, Gap):
                    inventory.gaps.append(found)
                else:
                    inventory.devices.append(replace(found, missing=missing))
    return inventory
