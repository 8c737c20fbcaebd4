"""Shapes around each vector, tile and task size, and the check of a built-in on them."""

from hypothesis import given, settings
from hypothesis import strategies as st

from benchyard.workers.kernels.async_add_sub import async_add_sub
from benchyard.workers.kernels.avg_filter import avg_filter
from benchyard.workers.kernels.memory_add import memory_add
from benchyard.workers.kernels.quantized_matmul import quantized_matmul
from benchyard.workers.kernels.sparse_xent import sparse_xent
from benchyard.workers.runner.checking import verify


def extents(most):
    """Small numbers, any number, and the neighbours of powers of two."""
    edges = [2**power + step for power in range(1, most.bit_length()) for step in (-1, 0, 1)]
    return st.integers(1, 9) | st.integers(1, most) | st.sampled_from(edges)


def shapes(**fixed_or_drawn):
    drawn = {
        name: value if isinstance(value, st.SearchStrategy) else st.just(value)
        for name, value in fixed_or_drawn.items()
    }
    return st.fixed_dictionaries({"seed": st.integers(0, 2**32 - 1), **drawn})


def images(dtype):
    return shapes(width=extents(150), height=extents(80), channels=extents(20), dtype=dtype)


def rows_of(batch, fewest, most):
    return shapes(batch=extents(batch), classes=extents(most - fewest).map(lambda n: fewest + n))


def products(transpose_a, transpose_b):
    rest = {
        "m": extents(600),
        "a_min": st.integers(-300, 100),
        "b_min": st.integers(-300, 100),
        "transpose_a": transpose_a,
        "transpose_b": transpose_b,
    }
    # A deep a is packed by several tasks.
    deep = shapes(n=extents(20), k=st.integers(2000, 5000), **rest)
    return shapes(n=extents(200), k=extents(300), **rest) | deep


offsets = st.integers(0, 300)

# One entry for each layout or type. Its shapes reach every schedule that a size selects.
PIPELINES = {
    "matmul": (quantized_matmul, products(False, False)),
    "matmul-a-transposed": (quantized_matmul, products(True, False)),
    "matmul-b-transposed": (quantized_matmul, products(False, True)),
    "matmul-both-transposed": (quantized_matmul, products(True, True)),
    "xent-short": (sparse_xent, rows_of(3000, 0, 63)),
    "xent-medium": (sparse_xent, rows_of(70, 63, 4000)),
    "xent-long": (sparse_xent, rows_of(9, 4095, 40_000)),
    "xent-longest": (sparse_xent, rows_of(2, 131_071, 400_000)),
    "filter-uint32": (avg_filter, images("uint32")),
    "filter-float32": (avg_filter, images("float32")),
    "add": (
        memory_add,
        shapes(
            rows=extents(300),
            cols=extents(600),
            memory=st.sampled_from(["shared", "file", "heap"]),
            w2_offset=offsets,
            input_offset=offsets,
            output_offset=offsets,
        ),
    ),
    "add-sub": (
        async_add_sub,
        shapes(rows=extents(300), cols=extents(600), iterations=st.integers(1, 3)),
    ),
}


def hold_against_reference(device, built_in, cases, examples=80, implementation="halide"):
    @settings(max_examples=examples, derandomize=True, database=None, deadline=None)
    @given(cases)
    def agrees(params):
        verify(built_in(device, implementation, **params), device)

    agrees()
