"""The sizes of the kernels' stack buffers, which bound the blocks that `loaders` may choose."""

MAX_ROW_BLOCK = 512
MAX_DEPTH_BLOCK = 1024
MAX_VECTOR_COUNT = 4
"""The most lines that the smaller operand of `multiply_by_vectors` may have."""

CHUNK_CLASSES = 2048
"""A chunk of a row stays in the first-level cache between its maximum and its exponentials."""

CHAIN_COUNT = 12
"""Independent sums: enough to fill two units of latency 5, and few enough for 16 registers."""
