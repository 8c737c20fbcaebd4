"""Softmax cross-entropy against one label for each row: the loss and its gradient."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from benchyard.definition import Range
from benchyard.work import Work
from benchyard.workers.devices.device import Buffer, Device
from benchyard.workers.kernels.declaration import (
    BUFFER_COPIES,
    Params,
    Seed,
    built_in,
    launch_work,
    limit_product,
    load_kernel,
)
from benchyard.workers.kernels.peers import PEERS, load_peer

# The sums are float32, and are known to stay within the tolerance on rows this long.
Extent = Annotated[int, Range(1, 2**24)]

# Relative only: with a million classes a whole gradient is below any useful absolute tolerance.
RTOL = 2e-5
ATOL = 1e-30

# Logits this close keep the loss and p - 1 away from 0, where float32 has no relative accuracy.
SPREAD = 4.0
# Each row is moved by up to this much. A kernel that does not subtract the peak then overflows.
SHIFT = 200.0

# A comparison, a subtraction, an exp, an addition and a multiplication.
FLOPS_PER_LOGIT = 5


def check_labels(labels: NDArray[Any], classes: int) -> None:
    outside = np.flatnonzero((labels < 0) | (labels >= classes))
    if outside.size:
        row = outside[0]
        raise ValueError(f"the label of row {row} is {labels[row]}, outside 0 to {classes - 1}")


def cross_entropy(
    logits: NDArray[Any], labels: NDArray[Any], loss: NDArray[Any], gradient: NDArray[Any]
) -> None:
    """Computes in the precision of `gradient`."""
    check_labels(labels, logits.shape[1])
    labelled = np.arange(len(labels)), labels
    # A difference that overflows becomes -inf, and its exp is the 0 that it should be.
    with np.errstate(over="ignore"):
        np.subtract(logits, logits.max(axis=1, keepdims=True), out=gradient, dtype=gradient.dtype)
    below_peak = gradient[labelled]
    total = np.exp(gradient, out=gradient).sum(axis=1)
    loss[...] = np.log(total) - below_peak
    gradient *= (1 / total)[:, np.newaxis]
    gradient[labelled] -= 1


def validate(params: Params) -> None:
    limit_product(params, "batch", "classes")


def memory_needed(params: Params) -> int:
    batch, classes = int(params["batch"]), int(params["classes"])
    buffers, reference, summaries = 8, 8, 3
    return (BUFFER_COPIES * buffers + reference + summaries) * batch * classes + 96 * batch


def cross_entropy_work(device: Device, implementation: str, logits: Buffer, labels: Buffer) -> Work:
    batch, classes = logits.array.shape
    check_labels(labels.array, classes)

    def expect() -> tuple[NDArray[Any], NDArray[Any]]:
        loss, gradient = np.empty(batch, np.float64), np.empty((batch, classes), np.float64)
        cross_entropy(logits.array, labels.array, loss, gradient)
        return loss, gradient

    if implementation in PEERS:
        work = load_peer(device, implementation, "sparse_xent")(device, logits.array, labels.array)
    else:
        options = {"batch": batch, "classes": classes}
        work = launch_work(
            device,
            load_kernel(device, implementation, cross_entropy, "sparse_xent", **options),
            [logits, labels],
            [device.allocate(batch, np.float32), device.allocate((batch, classes), np.float32)],
        )
    return replace(
        work,
        expect=expect,
        rtol=RTOL,
        atol=ATOL,
        items=batch * classes,
        bytes=2 * logits.array.nbytes + labels.array.nbytes + 4 * batch,
        flops=FLOPS_PER_LOGIT * batch * classes,
    )


@built_in(
    "torch", "torch_softmax", "torch_compile", "cupy", validate=validate, memory=memory_needed
)
def sparse_xent(
    device: Device, implementation: str, batch: Extent = 16, classes: Extent = 10000, seed: Seed = 0
) -> Work:
    """Softmax cross-entropy of float32 logits and int64 labels: the loss and its gradient."""
    logits = device.allocate((batch, classes), np.float32)
    labels = device.allocate(batch, np.int64)
    random = np.random.default_rng(seed)

    def draw() -> None:
        random.random(dtype=np.float32, out=logits.array)
        logits.array *= SPREAD
        logits.array += random.uniform(-SHIFT, SHIFT, (batch, 1)).astype(np.float32)
        labels.array[...] = random.integers(classes, size=batch)

    draw()
    return replace(cross_entropy_work(device, implementation, logits, labels), refresh=draw)
