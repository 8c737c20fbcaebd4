"""CuPy's own routines, on a CUDA card."""

from typing import Any

import cupy
from cupyx.scipy import ndimage
from numpy.typing import NDArray

from benchyard.definition import skip
from benchyard.work import Work
from benchyard.workers.devices.device import Device


def sparse_xent(device: Device, logits: NDArray[Any], labels: NDArray[Any]) -> Work:
    scores, targets = cupy.asarray(logits), cupy.asarray(labels)
    gradient, loss = cupy.empty_like(scores), cupy.empty(len(labels), scores.dtype)
    labelled = cupy.arange(len(labels)), targets
    exp_below = cupy.ElementwiseKernel("T x, T peak", "T y", "y = exp(x - peak)", "exp_below")

    def upload() -> None:
        scores.set(logits)
        targets.set(labels)

    def run() -> None:
        peak = scores.max(axis=1, keepdims=True)
        total = exp_below(scores, peak, gradient).sum(axis=1, keepdims=True)
        cupy.add(cupy.log(total[:, 0]), peak[:, 0] - scores[labelled], out=loss)
        cupy.divide(gradient, total, out=gradient)
        gradient[labelled] -= 1

    return Work(run, outputs=[loss, gradient], upload=upload)


def avg_filter(device: Device, image: NDArray[Any]) -> Work:
    """`image` is (height, width, channels)."""
    if image.dtype.kind != "f":
        skip("CuPy has no filter that wraps and truncates as uint32 does; use dtype=float32")
    pixels = cupy.asarray(image)
    output, ninths = cupy.empty_like(pixels), cupy.full((3, 3, 1), 1 / 9, image.dtype)

    def run() -> None:
        # One launch. `uniform_filter` makes one for each axis, through a temporary image.
        ndimage.correlate(pixels, ninths, output=output, mode="nearest")

    return Work(run, outputs=[output.reshape(len(image), -1)], upload=lambda: pixels.set(image))
