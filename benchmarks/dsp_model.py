"""Fit the `model` engine to the `hexagon` engine's packets, and give its error on other shapes.

    python benchmarks/dsp_model.py

It prints the fitted costs as lines for `workers/devices/dsp/calibration.py`, and then the error of
the costs that are now in that file.
"""

import pkgutil
import random
import statistics
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from benchyard.workers.devices.discovery import discover
from benchyard.workers.devices.dsp.calibration import Terms, modelled_packets, terms_of
from benchyard.workers.devices.dsp.profile import Profile
from benchyard.workers.kernels.async_add_sub import async_add_sub
from benchyard.workers.kernels.avg_filter import avg_filter
from benchyard.workers.kernels.memory_add import memory_add
from benchyard.workers.kernels.quantized_matmul import quantized_matmul
from benchyard.workers.kernels.sparse_xent import sparse_xent

SHAPES_OF_EACH = 40

# Each extent is drawn evenly on a logarithmic scale, so most are odd and some are tiny.
KERNELS = {
    "quantized_matmul": (quantized_matmul, {}, {"m": (8, 1024), "n": (8, 1024), "k": (8, 1024)}),
    "avg_filter uint32": (avg_filter, {}, {"width": (8, 1024), "height": (2, 512)}),
    "avg_filter float32": (
        avg_filter,
        {"dtype": "float32"},
        {"width": (8, 512), "height": (2, 256)},
    ),
    "sparse_xent": (sparse_xent, {}, {"batch": (1, 32), "classes": (8, 20_000)}),
    "memory_add": (memory_add, {}, {"rows": (1, 512), "cols": (4, 512)}),
    "async_add_sub": (async_add_sub, {}, {"rows": (1, 512), "cols": (3, 512)}),
}


def calls(device, seed):
    """Each kernel's name, a case of it, and what one call asked of the DSP."""
    draw = random.Random(seed).uniform
    for name, (built_in, fixed, ranges) in KERNELS.items():
        for _ in range(SHAPES_OF_EACH):
            shape = {x: round(np.exp(draw(*np.log(ends)))) for x, ends in ranges.items()}
            work = built_in(device, "numba", **fixed, **shape)
            yield name, work, device.traffic_of(work.run)


def print_fit(device):
    rows = defaultdict(list)
    for _, work, call in calls(device, seed=1):
        arithmetic, terms = terms_of(Profile(), work, call)
        rows[arithmetic].append(np.divide(terms, call.packets))
    for arithmetic, shares in rows.items():
        # Least squares on the relative error, so that large shapes do not decide alone.
        costs, _ = nnls(np.array(shares), np.ones(len(shares)))
        print(f'    "{arithmetic}": {Terms(*(float(f"{x:.3g}") for x in costs))},')


def print_error(device):
    ratios = defaultdict(list)
    for name, work, call in calls(device, seed=2):
        ratio = modelled_packets(Profile(), work, call) / call.packets
        ratios[name].append(ratio)
    ratios["all"] = [ratio for each in ratios.values() for ratio in each]
    print("\n| Kernel | Shapes | Median error | Model over count |\n| --- | --- | --- | --- |")
    for name, each in ratios.items():
        error = statistics.median(abs(ratio - 1) for ratio in each)
        print(f"| {name} | {len(each)} | {error:.0%} | {min(each):.2f} to {max(each):.2f} |")


def main():
    with tempfile.TemporaryDirectory() as folder:
        inventory = discover(Path(folder), {"dsp"})
        for gap in inventory.gaps:
            raise SystemExit(f"{gap.reason}; {gap.cure}")
        spec = next(each for each in inventory.devices if each.engine == "hexagon")
        with closing(pkgutil.resolve_name(spec.driver)(spec, 1, Path(folder))) as device:
            print_fit(device)
            print_error(device)


if __name__ == "__main__":
    main()
