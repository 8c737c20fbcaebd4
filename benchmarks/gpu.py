"""The checks that need a real GPU: `python benchmarks/gpu.py [GROUP...]`.

It runs from a checkout, with NumPy, psutil and nvidia-ml-py, and needs no Ray or Pydantic. A check
whose library is missing fails, and the others still run.
"""

import argparse
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1]))

from gpu_checks.checks import GROUPS
from gpu_checks.trials import Trials
from scoreboard import unmeasured

from benchyard.messages import DeviceSpec
from benchyard.workers.devices.discovery import Gap
from benchyard.workers.devices.gpu_discovery import discover


def first_device(engine: str) -> DeviceSpec | Gap:
    found = [each for each in discover(Path()) if each.engine == engine]
    return next((each for each in found if isinstance(each, DeviceSpec)), found[0])


def run_group(group: str, trials: Trials) -> list[str]:
    """The names of the checks that failed."""
    failed = []
    for check in GROUPS[group]:
        name = " ".join([check.func.__name__, *(f"{x}={y}" for x, y in check.keywords.items())])
        try:
            passed, figures = check(trials)
        except Exception as error:
            passed, figures = False, f"{type(error).__name__}: {error}"
            if group == "speed":
                unmeasured(name, figures.splitlines()[0])
        print(f"{'ok  ' if passed else 'FAIL'} {name}: {figures}", flush=True)
        failed += [] if passed else [name]
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--engine", choices=["cuda", "opencl", "emulated"], default="cuda")
    parser.add_argument("--rounds", type=int, default=3, help="for each measurement")
    parser.add_argument(
        "--targets", action="store_true", help="only score `speed`; a miss or no card exits with 0"
    )
    options = parser.parse_args()
    if unknown := set(options.groups) - GROUPS.keys():
        parser.error(f"there is no group {', '.join(sorted(unknown))}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    device = first_device(options.engine)
    if isinstance(device, Gap):
        unmeasured("Kernels on a GPU", device.reason)
        sys.exit(None if options.targets else device.cure)
    print(device.device_class, device.facts)
    summary = []
    with tempfile.TemporaryDirectory() as cache:
        for group in ["speed"] if options.targets else options.groups or GROUPS:
            started = time.monotonic()
            with closing(Trials(device, Path(cache), options.rounds)) as trials:
                summary.append((group, run_group(group, trials), time.monotonic() - started))
    for group, failed, seconds in summary:
        count = len(GROUPS[group])
        print(f"\n{group}: {count - len(failed)} of {count} passed in {seconds:.0f} s", end="")
        print("".join(f"\n  FAIL {name}" for name in failed), end="")
    print()
    sys.exit(not options.targets and any(failed for _, failed, _ in summary))


if __name__ == "__main__":
    main()
