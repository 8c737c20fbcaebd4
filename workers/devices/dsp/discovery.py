"""For each engine, a DSP with the default profile and one for each profile in the data folder."""

from __future__ import annotations

import hashlib
import json
import math
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomllib

import benchyard
from benchyard.messages import DeviceSpec
from benchyard.spelling import unknown
from benchyard.workers.devices import host
from benchyard.workers.devices.discovery import Gap
from benchyard.workers.devices.dsp.hexagon import protocol
from benchyard.workers.devices.dsp.profile import Profile

_DRIVERS = {
    "hexagon": "benchyard.workers.devices.dsp.hexagon.device:HexagonDevice",
    "model": "benchyard.workers.devices.dsp.model:ModelDevice",
}
_OLDEST_QEMU = (7, 2)


def discover(data_folder: Path) -> Iterator[DeviceSpec | Gap]:
    engines = {"model": {"driver": f"model engine {benchyard.__version__}"}}
    if isinstance(hexagon := _hexagon_facts(), Gap):
        yield hexagon
    else:
        engines = {"hexagon": hexagon} | engines

    profiles = {"default": Profile()}
    for path in sorted(data_folder.glob("profiles/*.toml")):
        try:
            profiles[path.stem] = read_profile(path)
        except (OSError, ValueError) as error:
            # A broken `default` must not quietly become the built-in one.
            profiles.pop(path.stem, None)
            for engine in engines:
                cure = "correct the profile or remove it"
                yield Gap("dsp", engine, f"{path}: {error}", cure, path.stem)
    for engine, facts in engines.items():
        for name, profile in profiles.items():
            if engine == "model" or profile.has_a_v66_core:
                yield _spec(engine, facts, name, profile)
            else:
                reason = f"the profile {name} has other vectors than a V66"
                yield Gap("dsp", engine, reason, "use it with dsp:model")


def _spec(engine: str, facts: dict[str, Any], name: str, profile: Profile) -> DeviceSpec:
    settings = asdict(profile)
    # An edited profile is another device class, so its estimates start a new series.
    digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:6]
    return DeviceSpec(
        kind="dsp",
        engine=engine,
        index=0,
        name=name,
        device_class=f"dsp:{engine}: {name} profile {digest}",
        simulated=True,
        driver=_DRIVERS[engine],
        cores=host.usable_cores()[-1:],
        facts=facts | {"profile": settings, "ceilings": profile.ceilings},
    )


def _hexagon_facts() -> dict[str, str] | Gap:
    def lacking(reason: str, cure: str) -> Gap:
        return Gap("dsp", "hexagon", reason, cure)

    emulator, linker = shutil.which("qemu-hexagon"), _newest_linker()
    if not (emulator and linker):
        programs = {("qemu-hexagon", "qemu-user"): emulator, ("ld.lld", "lld-19"): linker}
        names, packages = zip(*(key for key, found in programs.items() if not found), strict=True)
        return lacking(
            f"PATH has no {' and no '.join(names)}", f"apt-get install {' '.join(packages)}"
        )
    said = subprocess.run([emulator, "--version"], capture_output=True, text=True, check=False)
    version = re.search(r"version ((\d+)\.(\d+)\S*)", said.stdout)
    if not version or (int(version[2]), int(version[3])) < _OLDEST_QEMU:
        oldest = ".".join(map(str, _OLDEST_QEMU))
        return lacking(f"{emulator} is not QEMU {oldest} or newer", "install a newer qemu-user")
    return {
        "driver": f"Hexagon V{protocol.ARCHITECTURE}",
        "emulator": emulator,
        "qemu": version[1],
        "linker": linker,
    }


def _newest_linker() -> str | None:
    """Debian names each release's after its version."""
    paths = (
        path for folder in os.get_exec_path() for path in Path(folder).glob("ld.lld-[0-9][0-9]")
    )
    return shutil.which(max((path.name for path in paths), default="ld.lld"))


def read_profile(path: Path) -> Profile:
    settings = asdict(Profile())
    for key, value in tomllib.loads(path.read_text("utf-8-sig")).items():
        if key not in settings:
            raise ValueError(unknown("key", key, settings))
        if type(value) not in (int, float) or not 0 < value < math.inf:
            raise ValueError(f"{key} must be a number above 0, not {value!r}")
        converted = type(settings[key])(value)
        if converted != value:
            raise ValueError(f"{key} must be a whole number, not {value!r}")
        settings[key] = converted
    return Profile(**settings)
