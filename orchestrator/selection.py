"""From a job's device selectors to device classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from benchyard.messages import DeviceSpec
from benchyard.models import DeviceSelector
from benchyard.orchestrator.fleet import ANY_DEVICE, AnyOf, DeviceClass, fits
from benchyard.workers.devices.discovery import Inventory

# For a selector that names no engine: the first group that is present. Never the emulated GPU.
_PLAIN = {"cpu": [["native"]], "gpu": [["cuda", "opencl"]], "dsp": [["hexagon"], ["model"]]}


@dataclass(frozen=True)
class Target:
    device_class: DeviceClass
    device: DeviceSpec | None
    """Any device of the class."""
    absence: str | None = None
    """Without a device: why there is none, and the cure."""
    any_of: AnyOf = ANY_DEVICE

    def thread_counts(self, wanted: Sequence[int | str]) -> list[int]:
        """Only a CPU has a choice."""
        if self.device_class.kind != "cpu":
            return [1]
        everything = len(self.device.cores) if self.device else 1
        return list(dict.fromkeys(x if isinstance(x, int) else everything for x in wanted))

    def explain_obstacle(self, threads: int) -> str | None:
        if self.device is None:
            return self.absence
        if threads > len(self.device.cores):
            return f"{threads} threads need more cores than its {len(self.device.cores)}"
        return None


def select(selectors: Sequence[DeviceSelector], inventory: Inventory) -> list[Target]:
    distinct = {str(selector): selector for selector in selectors}.values()
    targets: dict[DeviceClass, Target] = {}
    for selector in distinct:
        for device_class, target in {
            x.device_class: x for x in _targets(selector, inventory)
        }.items():
            # Where several selectors match a class, a device that fits any of them will do.
            any_of = [
                *(targets[device_class].any_of if device_class in targets else ()),
                selector.labels,
            ]
            targets[device_class] = replace(target, any_of=any_of if all(any_of) else ANY_DEVICE)
    return list(targets.values())


def _targets(selector: DeviceSelector, inventory: Inventory) -> list[Target]:
    groups = [[selector.engine]] if selector.engine else _PLAIN[selector.kind]
    pattern = (selector.model or "*").lower()
    of_kind = [device for device in inventory.devices if device.kind == selector.kind]
    labelled = [device for device in of_kind if fits(device, [selector.labels])]
    for engines in groups:
        found = [
            x for x in labelled if x.engine in engines and fnmatchcase(x.name.lower(), pattern)
        ]
        broken = [
            Target(
                DeviceClass(f"{x.kind}:{x.engine}: {x.name}: none", x.kind, x.engine, False),
                None,
                f"{x.reason}; {x.cure}",
            )
            for x in inventory.gaps
            if x.kind == selector.kind
            and x.engine in engines
            and x.name
            and not selector.labels
            and fnmatchcase(x.name.lower(), pattern)
        ]
        if found or broken:
            return [Target(DeviceClass.of(device), device) for device in found] + broken

    wanted = [(selector.kind, engine) for engines in groups for engine in engines]
    gaps = [gap for gap in inventory.gaps if (gap.kind, gap.engine) in wanted]
    sentences = [f"no node has a device that matches {selector}"]
    sentences += [f"{gap.kind}:{gap.engine}: {gap.reason}; {gap.cure}" for gap in gaps]
    if of_kind and not labelled:
        pairs = {f"{x}={y}" for each in of_kind for x, y in each.labels.items()}
        sentences.append(f"Its kind has the labels {', '.join(sorted(pairs)[:20]) or 'none'}")
    elif of_kind:
        others = dict.fromkeys(f"{x.kind}:{x.engine} ({x.name})" for x in of_kind)
        sentences.append(f"You can ask for {', '.join(others)}")
    absent = DeviceClass(f"{selector}: none", selector.kind, selector.engine, simulated=False)
    return [Target(absent, None, ". ".join(dict.fromkeys(sentences)))]
