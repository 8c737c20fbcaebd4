"""Exact dot products of bytes in groups of four, which fill one 32-bit lane.

A word is *split* into the two planes that the target multiplies. With a dot-product instruction
for bytes, the first plane is the word itself and the second is unused. Other x86 processors
multiply pairs of int16, so the planes are the word's even bytes and its odd bytes.
"""

from typing import Any

from benchyard.workers.devices.numba_backend.primitives import jit
from benchyard.workers.devices.numba_backend.simd import (
    TARGET,
    HalfWords,
    Words,
    add_dot_product,
    broadcast,
    reinterpret,
)

HAS_PLANES = TARGET.dot_operands == "s16*s16"
PLANE_COUNT = 2 if HAS_PLANES else 1
RIGHT_BIAS = 128 if TARGET.dot_operands == "u8*s8" else 0
"""Is subtracted from the right operand, by flipping its top bit, to make it signed."""


@jit
def split_planes(vector: Any) -> tuple[Any, Any]:
    words = reinterpret(vector, Words)
    if HAS_PLANES:
        return words & 0x00FF00FF, reinterpret(reinterpret(words, HalfWords) >> 8, Words)
    return words, words


@jit
def add_products(total: Any, left: Any, right: Any) -> Any:
    total = add_dot_product(total, left[0], right[0])
    return add_dot_product(total, left[1], right[1]) if HAS_PLANES else total


@jit
def add_products_with_excess(total: Any, left: Any, right: Any) -> Any:
    """Like `add_products`, but also add what `add_excess` gives for `left` and for `right`.

    On planes this is Winograd's inner product, which needs half the multiplications:
    (l0 + r1)(l1 + r0) = l0 r0 + l1 r1 + l0 l1 + r0 r1.
    """
    if HAS_PLANES:
        return add_dot_product(total, right[1] + left[0], right[0] + left[1])
    return add_dot_product(total, left[0], right[0])


@jit
def add_excess(total: Any, planes: Any) -> Any:
    return add_dot_product(total, planes[0], planes[1]) if HAS_PLANES else total


@jit
def add_left_bytes(total: Any, planes: Any) -> Any:
    if HAS_PLANES:
        return add_dot_product(total, 0x00010001, planes[0] + planes[1])
    # The left operand of the instruction is the unsigned one.
    return add_dot_product(total, planes[0], broadcast(0x01010101, Words))


@jit
def add_right_bytes(total: Any, planes: Any) -> Any:
    if HAS_PLANES:
        return add_left_bytes(total, planes)
    return add_dot_product(total, 0x01010101, planes[0])
