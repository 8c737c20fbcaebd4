"""PyTorch's bare copy and product, and work that Triton's `do_bench` also times."""

import torch

import benchyard

CARD = "cuda"


@benchyard.benchmark(devices=["gpu"])
def copy(elements: int):
    source = torch.rand(elements, device=CARD)
    copied = torch.empty_like(source)
    return benchyard.Work(lambda: copied.copy_(source), bytes=2 * source.nbytes)


@benchyard.benchmark(devices=["gpu"])
def quantized_matmul(m: int, n: int, k: int):
    """Signed bytes and no offsets, with b by columns, which cuBLAS does fastest."""
    a, b = (torch.randint(-128, 128, (x, k), dtype=torch.int8, device=CARD) for x in (m, n))
    columns = b.t()
    return lambda: torch._int_mm(a, columns)


@benchyard.benchmark(devices=["gpu"])
def beside_do_bench(operation: str, side: int):
    from triton.testing import do_bench

    a, b = torch.rand(2, side, side, device=CARD)
    run = {"add": lambda: a + b, "softmax": lambda: a.softmax(1), "matmul": lambda: a @ b}[
        operation
    ]
    return benchyard.Work(
        run, metrics={"do_bench": lambda: do_bench(run, return_mode="median") / 1000}
    )
