"""Runs benchmarks one after another, and then lists every figure beside its target.

Nothing else should run on the machine meanwhile.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peers import python_with
from scoreboard import MET, MISSED, UNMEASURED, unmeasured

USUAL = (
    "service",
    "one_case",
    "gate",
    "store",
    "pages",
    "detection",
    "kernels",
    "dsp_kernels",
    "gpu",
    "disturbance",
)
ON_REQUEST = ("wide", "bisection", "scale", "soak", "faults")
KERNEL_PEERS = (
    "halide>=21,<22; platform_machine == 'x86_64'",
    *("numba", "psutil", "onnx", "onnxruntime", "opencv-python-headless", "torch"),
)


def arguments_of(part: str, options: argparse.Namespace) -> list[object]:
    return {
        "store": [options.folder / "store"],
        "pages": [options.folder / "pages"],
        "detection": [options.histories, "--parts=whole", "--only", "benchyard", "otava-tuned"],
        "kernels": ["--targets", "--threads=2"],
        "dsp_kernels": ["--targets"],
        "gpu": ["--targets"],
    }.get(part, [])


def choose_python(part: str) -> Path | str:
    """The kernels share a process with their peers, and Halide has no wheel past Python 3.13."""
    if part not in ("kernels", "dsp_kernels"):
        return sys.executable
    return python_with(*KERNEL_PEERS, apart="kernels", base="3.13")


def run(part: str, arguments: list[object]) -> tuple[list[str], bool]:
    """Its lines that hold a verdict, and whether it ran to its end."""
    script = Path(__file__).with_name(f"{part}.py")
    command = [choose_python(part), "-u", script, *map(str, arguments)]
    verdicts, started = [], time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            verdicts += [line] * line.startswith((MET, MISSED, UNMEASURED))
    print(f"{part} took {time.monotonic() - started:.0f} s\n", flush=True)
    return verdicts, process.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = f"by default {', '.join(USUAL)}; also {', '.join(ON_REQUEST)}"
    parser.add_argument("parts", nargs="*", default=USUAL, help=parts)
    parser.add_argument("--histories", type=Path, help="the folder that detection.py needs")
    kept = Path(tempfile.gettempdir(), "filled-for-benchyard")
    parser.add_argument("--folder", type=Path, default=kept, help="keeps the filled databases")
    options = parser.parse_args()
    if unknown := set(options.parts) - {*USUAL, *ON_REQUEST}:
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    verdicts, gaps, has_failed = [], {}, False
    for part in options.parts:
        if part == "detection" and not options.histories:
            gaps[part] = "it needs --histories"
            continue
        lines, has_ended = run(part, arguments_of(part, options))
        verdicts += lines
        if not has_ended:
            gaps[part], has_failed = "it failed; see above", True
    print("".join(verdicts), end="")
    for part, why in gaps.items():
        unmeasured(part, why)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
