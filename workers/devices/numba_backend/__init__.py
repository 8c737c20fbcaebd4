"""Numba kernels as machine code for the host or for Hexagon.

`codegen`, `primitives`, `simd` and `thread_pool` import Numba, and run only in the compiler's
process. The other modules load its output in a round.
"""
