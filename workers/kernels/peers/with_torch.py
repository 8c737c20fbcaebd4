"""PyTorch, eager or compiled, on the CPU or a CUDA card."""

import os
from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray

from benchyard.definition import skip
from benchyard.work import Action, Work
from benchyard.workers.devices.device import Device

# `torch._int_mm` on a card takes more than 16 rows, and the other extents in eights.
_FEWEST_ROWS, _EXTENT_STEP = 17, 8


def sparse_xent(device: Device, logits: NDArray[Any], labels: NDArray[Any]) -> Work:
    """Forward and backward, as in training. Autograd allocates its own outputs."""
    (scores, targets), upload = _inputs(device, logits, labels)
    leaf = scores.detach().requires_grad_()
    ones = torch.ones_like(targets, dtype=scores.dtype)

    def run() -> tuple[Any, Any]:
        loss = torch.nn.functional.cross_entropy(leaf, targets, reduction="none")
        return loss, *torch.autograd.grad(loss, leaf, ones)

    return Work(run, upload=upload)


def sparse_xent_softmax(device: Device, logits: NDArray[Any], labels: NDArray[Any]) -> Work:
    """One softmax into the gradient. The loss is infinite where a label's share underflows."""
    (scores, targets), upload = _inputs(device, logits, labels)
    gradient, column = torch.empty_like(scores), targets.unsqueeze(1)
    loss = torch.empty_like(column, dtype=scores.dtype)
    minus_ones = torch.full_like(loss, -1)

    def run() -> None:
        torch.softmax(scores, 1, out=gradient)
        torch.gather(gradient, 1, column, out=loss).log_().neg_()
        gradient.scatter_add_(1, column, minus_ones)

    return Work(run, outputs=[loss.squeeze(1), gradient], upload=upload)


def sparse_xent_compile(device: Device, logits: NDArray[Any], labels: NDArray[Any]) -> Work:
    """The loss and the gradient as one graph for `torch.compile`, with no autograd."""
    # Inductor's defaults are a directory in /tmp that nothing prunes, and a process pool.
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(device.cache / "triton" / "inductor")
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    (scores, targets), upload = _inputs(device, logits, labels)
    # Dynamo allows one function only a few recompilations, and each shape is one.
    torch.compiler.reset()
    compiled = torch.compile(_compute_loss_and_gradient, fullgraph=True, dynamic=False)
    compiled(scores, targets)
    return Work(lambda: compiled(scores, targets), upload=upload)


def _compute_loss_and_gradient(scores: Any, targets: Any) -> tuple[Any, Any]:
    log_probabilities, column = torch.log_softmax(scores, 1), targets.unsqueeze(1)
    one_hot = torch.arange(scores.shape[1], device=scores.device) == column
    loss = -log_probabilities.gather(1, column).squeeze(1)
    return loss, log_probabilities.exp() - one_hot.to(scores.dtype)


def quantized_matmul(
    device: Device, a: NDArray[Any], b: NDArray[Any], offset_a: int, offset_b: int
) -> Work:
    """`torch._int_mm` takes signed bytes and no offsets, so sums of lines make up for both."""
    (m, k), n = a.shape, b.shape[1]
    if device.kind == "gpu" and (m < _FEWEST_ROWS or k % _EXTENT_STEP or n % _EXTENT_STEP):
        skip("on a GPU, torch._int_mm needs m above 16, and n and k in multiples of 8")
    (left, right), upload = _inputs(device, a, b)
    flipped_left, flipped_right = torch.empty_like(left), torch.empty_like(right)
    if device.kind == "gpu":
        # cuBLAS refuses a transposed a, and is fastest with b by columns. The flip moves them.
        flipped_left, flipped_right = left.new_empty((m, k)), right.new_empty((n, k)).t()
    rows, columns = flipped_left.view(torch.int8), flipped_right.view(torch.int8)
    product = left.new_empty((m, n), dtype=torch.int32)
    shift_a, shift_b = 128 - offset_a, 128 - offset_b

    def run() -> None:
        # Flipping the top bit subtracts 128.
        torch.bitwise_xor(left, 128, out=flipped_left)
        torch.bitwise_xor(right, 128, out=flipped_right)
        torch._int_mm(rows, columns, out=product)
        product.add_(rows.sum(1, keepdim=True, dtype=torch.int32), alpha=shift_b)
        product.add_(columns.sum(0, dtype=torch.int32).add_(k * shift_b), alpha=shift_a)

    return Work(run, outputs=[product], upload=upload)


def _inputs(device: Device, *arrays: NDArray[Any]) -> tuple[Sequence[Any], Action | None]:
    """Tensors on the device, and what brings them up to date. The CPU's share the arrays."""
    torch.set_num_threads(device.threads)
    on_host = [torch.from_numpy(array) for array in arrays]
    if device.kind == "cpu":
        return on_host, None
    on_card = [tensor.to(device.engine) for tensor in on_host]

    def upload() -> None:
        for tensor, source in zip(on_card, on_host, strict=True):
            tensor.copy_(source)

    return on_card, upload
