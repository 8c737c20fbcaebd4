"""`benchyard doctor`: what this machine has and lacks. It asks no service."""

from benchyard.cli.output import harmless, print_json
from benchyard.settings import load_settings
from benchyard.workers.devices.discovery import discover
from benchyard.workers.kernels.implementations import (
    LIBRARIES,
    find_missing_implementations,
    get_default_implementation,
)


def examine(as_json: bool) -> None:
    settings = load_settings()
    inventory = discover(settings.data)
    defaults = [(x, get_default_implementation(x.kind, x.engine)) for x in inventory.devices]
    remedies = {name: LIBRARIES[name].remedy for name in find_missing_implementations()}
    if as_json:
        devices = [
            {
                "kind": device.kind,
                "engine": device.engine,
                "class": device.device_class,
                "default_implementation": default,
                "missing": device.missing,
            }
            for device, default in defaults
        ]
        print_json({"devices": devices, "missing": inventory.gaps, "remedies": remedies})
        return
    for device, default in defaults:
        if default in remedies:
            problem = f"built-ins with a kernel are skipped, since {default} is not installed"
            print(harmless(f"partial  {device.device_class}: {problem}"))
            print(f"         {remedies[default]}")
        else:
            print(harmless(f"ok       {device.device_class}; the built-ins run on {default}"))
    for gap in inventory.gaps:
        print(harmless(f"missing  {gap.kind}:{gap.engine}: {gap.reason}\n         {gap.cure}"))
    required = {default for _, default in defaults}
    for library in dict.fromkeys(LIBRARIES[name] for name in remedies if name not in required):
        role = "a peer" if library.peer_module else "an implementation"
        print(f"optional {library.name}, {role} of the built-ins: {library.remedy}")
    print(f"\nData folder: {settings.data}\nService: {settings.service_url() or 'none running'}")
