"""A vector type for kernels. Arithmetic and comparisons work lane by lane, and broadcast numbers.

Integer arithmetic wraps. Floating-point arithmetic is never reordered.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from benchyard.workers.devices.numba_backend.primitives import (
    Emitter,
    Function,
    define_primitive,
    get_target,
)

TARGET = get_target()
VECTOR_BYTES = TARGET.vector_bytes
LANES = VECTOR_BYTES // 4
FLOAT_LANES = 8 if TARGET.is_hexagon else LANES
"""A V66's vectors hold no floats. LLVM splits these into scalars, which fill its packets."""
BLOCK_BYTES = VECTOR_BYTES if TARGET.is_hexagon else 16
"""The widest part of a vector within which one instruction interleaves bytes."""

_WORD = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")

    @property
    def is_float(self) -> bool:
        return isinstance(self.dtype, types.Float)

    @property
    def suffix(self) -> str:
        """As in the name of an overloaded LLVM intrinsic."""
        return f"v{self.lanes}{'f' if self.is_float else 'i'}{self.dtype.bitwidth}"


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


Bytes = Vector(types.uint8, VECTOR_BYTES)
HalfWords = Vector(types.uint16, VECTOR_BYTES // 2)
Words = Vector(types.uint32, LANES)
Floats = Vector(types.float32, FLOAT_LANES)
FloatBits = Vector(types.int32, FLOAT_LANES)


def _get_first_vector(*argument_types: Any) -> Any:
    return next(each for each in argument_types if isinstance(each, Vector))


def _get_named_type(_: Any, type_reference: Any) -> Any:
    return type_reference.instance_type


def _shuffle(builder: Any, first: Any, second: Any, indices: Iterable[int]) -> Any:
    mask = list(indices)
    return builder.shuffle_vector(first, second, ir.VectorType(_WORD, len(mask))(mask))


def _as_vector(emitter: Emitter, value: Any, argument_index: int, vector: Vector) -> Any:
    if isinstance(emitter.argument_types[argument_index], Vector):
        return value
    empty = emitter.context.get_value_type(vector)(None)
    number = emitter.cast(value, argument_index, vector.dtype)
    first_lane = emitter.builder.insert_element(empty, number, _WORD(0))
    return _shuffle(emitter.builder, first_lane, empty, [0] * vector.lanes)


def _as_vectors(emitter: Emitter, *values: Any) -> list[Any]:
    vector = _get_first_vector(*emitter.argument_types)
    return [_as_vector(emitter, value, index, vector) for index, value in enumerate(values)]


def _overload(key: Function, return_type: Function, emit: Function) -> None:
    for patterns in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        define_primitive(return_type, *patterns, key=key)(emit)


def _overload_arithmetic(name: str, unsigned: str, signed: str, floating: str = "") -> None:
    def emit(emitter: Emitter, *operands: Any) -> Any:
        vector = emitter.return_type
        instruction = floating if vector.is_float else signed if vector.dtype.signed else unsigned
        return getattr(emitter.builder, instruction)(*_as_vectors(emitter, *operands))

    for key in f"__{name}__", f"__i{name}__":
        _overload(getattr(operator, key), _get_first_vector, emit)


def _overload_comparison(key: Function, relation: str) -> None:
    def emit(emitter: Emitter, *operands: Any) -> Any:
        vector, builder = _get_first_vector(*emitter.argument_types), emitter.builder
        if vector.is_float:
            return builder.fcmp_ordered(relation, *_as_vectors(emitter, *operands))
        compare = builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned
        return compare(relation, *_as_vectors(emitter, *operands))

    _overload(key, lambda *both: Vector(types.boolean, _get_first_vector(*both).lanes), emit)


_overload_arithmetic("add", "add", "add", "fadd")
_overload_arithmetic("sub", "sub", "sub", "fsub")
_overload_arithmetic("mul", "mul", "mul", "fmul")
_overload_arithmetic("truediv", "udiv", "sdiv", "fdiv")
_overload_arithmetic("and", "and_", "and_")
_overload_arithmetic("xor", "xor", "xor")
_overload_arithmetic("lshift", "shl", "shl")
_overload_arithmetic("rshift", "lshr", "ashr")
_overload_comparison(operator.lt, "<")
_overload_comparison(operator.ge, ">=")


@define_primitive(_get_named_type)
def broadcast(emitter: Emitter, number: Any, _: Any) -> Any:
    return _as_vector(emitter, number, 0, emitter.return_type)


@define_primitive(lambda vector: vector.instance_type)
def get_lane_indices(emitter: Emitter, _: Any) -> Any:
    return emitter.llvm_return_type(list(range(emitter.return_type.lanes)))


@define_primitive(_get_named_type)
def reinterpret(emitter: Emitter, vector: Any, _: Any) -> Any:
    return emitter.builder.bitcast(vector, emitter.llvm_return_type)


@define_primitive(Floats)
def convert_to_floats(emitter: Emitter, integers: Any) -> Any:
    return emitter.builder.sitofp(integers, emitter.llvm_return_type)


@define_primitive(lambda _, if_true, __: if_true)
def select(emitter: Emitter, mask: Any, if_true: Any, if_false: Any) -> Any:
    otherwise = _as_vector(emitter, if_false, 2, emitter.return_type)
    return emitter.builder.select(mask, if_true, otherwise)


@define_primitive(_get_first_vector)
def maximum(emitter: Emitter, *operands: Any) -> Any:
    """Take floats that are not NaN."""
    return _emit_maximum(emitter.builder, *_as_vectors(emitter, *operands))


def _emit_maximum(builder: Any, first: Any, second: Any) -> Any:
    flags = ("nnan", "nsz")
    return builder.select(
        builder.fcmp_ordered(">", first, second, flags=flags), first, second, flags=flags
    )


@define_primitive(_get_first_vector)
def multiply_add(emitter: Emitter, *operands: Any) -> Any:
    """Return a * b + c for floats, fused where the target can."""
    name = f"llvm.fmuladd.{emitter.return_type.suffix}"
    return emitter.call_external(name, emitter.llvm_return_type, *_as_vectors(emitter, *operands))


def _reduce(builder: Any, vector: Any, combine: Function) -> Any:
    lanes = width = vector.type.count
    while width := width // 2:
        rotated = _shuffle(
            builder, vector, vector, ((lane + width) % lanes for lane in range(lanes))
        )
        vector = combine(vector, rotated)
    return builder.extract_element(vector, _WORD(0))


@define_primitive(lambda vector: vector.dtype)
def reduce_add(emitter: Emitter, vector: Any) -> Any:
    builder = emitter.builder
    return _reduce(
        builder, vector, builder.fadd if emitter.argument_types[0].is_float else builder.add
    )


@define_primitive(lambda vector: vector.dtype)
def reduce_maximum(emitter: Emitter, vector: Any) -> Any:
    return _reduce(emitter.builder, vector, lambda *pair: _emit_maximum(emitter.builder, *pair))


def _address_vector(emitter: Emitter, pointer: Any, llvm_type: Any) -> tuple[Any, int]:
    """Return `pointer` as a pointer to `llvm_type`, and the alignment of its own elements."""
    alignment = emitter.argument_types[0].dtype.bitwidth // 8
    return emitter.builder.bitcast(pointer, llvm_type.as_pointer()), alignment


@define_primitive(_get_named_type)
def load(emitter: Emitter, pointer: Any, _: Any) -> Any:
    """`pointer` needs only the alignment of its own element type."""
    address, alignment = _address_vector(emitter, pointer, emitter.llvm_return_type)
    if TARGET.is_hexagon and alignment == 1 and emitter.return_type == Floats:
        return _load_misaligned_floats(emitter.builder, pointer)
    return emitter.builder.load(address, align=alignment)


def _load_misaligned_floats(builder: Any, pointer: Any) -> Any:
    """Shift each float out of two aligned words. LLVM would load it a byte at a time."""
    long = ir.IntType(64)
    misalignment = builder.and_(builder.ptrtoint(pointer, _WORD), _WORD(3))
    start = builder.bitcast(builder.gep(pointer, [builder.neg(misalignment)]), _WORD.as_pointer())
    words = [
        builder.zext(builder.load(builder.gep(start, [_WORD(index)])), long)
        for index in range(FLOAT_LANES + 1)
    ]
    shift = builder.zext(builder.shl(misalignment, _WORD(3)), long)
    result = ir.VectorType(ir.FloatType(), FLOAT_LANES)(None)
    for lane in range(FLOAT_LANES):
        pair = builder.or_(words[lane], builder.shl(words[lane + 1], long(32)))
        value = builder.bitcast(builder.trunc(builder.lshr(pair, shift), _WORD), ir.FloatType())
        result = builder.insert_element(result, value, _WORD(lane))
    return result


class _VolatileLoad(ir.LoadInstr):  # type: ignore[misc]
    def descr(self, buffer: list[str]) -> None:
        super().descr(buffer)
        buffer[-1] = buffer[-1].replace("load", "load volatile", 1)


@define_primitive(lambda pointer: pointer.dtype)
def reload(emitter: Emitter, pointer: Any) -> Any:
    """Load `pointer[0]` each time, so that it is a memory operand and occupies no register."""
    instruction = emitter.builder.load(pointer)
    instruction.__class__ = _VolatileLoad
    return instruction


@define_primitive(types.none)
def store(emitter: Emitter, pointer: Any, value: Any) -> None:
    emitter.builder.store(value, *_address_vector(emitter, pointer, value.type))


@define_primitive(types.none)
def store_masked(emitter: Emitter, pointer: Any, vector: Any, mask: Any) -> None:
    address, alignment = _address_vector(emitter, pointer, vector.type)
    name = f"llvm.masked.store.{emitter.argument_types[1].suffix}.p0"
    emitter.call_external(name, ir.VoidType(), vector, address, _WORD(alignment), mask)


@define_primitive(lambda _, __, vector: vector.instance_type)
def load_masked(emitter: Emitter, pointer: Any, mask: Any, _: Any) -> Any:
    """Lanes outside `mask` are zero."""
    result = emitter.llvm_return_type
    address, alignment = _address_vector(emitter, pointer, result)
    name = f"llvm.masked.load.{emitter.return_type.suffix}.p0"
    return emitter.call_external(name, result, address, _WORD(alignment), mask, result(None))


@define_primitive(types.none)
def store_streaming(emitter: Emitter, pointer: Any, vector: Any) -> None:
    """Store whole cache lines past the caches. `order_stores` shows them to other threads."""
    builder = emitter.builder
    instruction = builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), 64)
    instruction.set_metadata("nontemporal", builder.module.add_metadata([_WORD(1)]))
    # Otherwise LLVM merges it with a plain store in another branch, and drops the hint.
    builder.fence("release", "singlethread")


@define_primitive(types.none)
def order_stores(emitter: Emitter) -> None:
    emitter.builder.fence("seq_cst")


@define_primitive(lambda first, _: types.UniTuple(first, 2))
def interleave(emitter: Emitter, first: Any, second: Any) -> Any:
    """Alternate the lanes of two vectors within each block of `BLOCK_BYTES`.

    The first result has the low half of each block, and the second the high half.
    """
    vector, builder = emitter.argument_types[0], emitter.builder
    lanes, lane_bytes = vector.lanes, vector.dtype.bitwidth // 8
    if TARGET.is_hexagon:
        # LLVM would select three instructions.
        words = [builder.bitcast(each, ir.VectorType(_WORD, LANES)) for each in (second, first)]
        pair_type = ir.VectorType(_WORD, 2 * LANES)
        name = "llvm.hexagon.V6.vshuffvdd.128B"
        pair = emitter.call_external(name, pair_type, *words, _WORD(-lane_bytes))
        halves = [
            builder.bitcast(_shuffle(builder, pair, pair, range(start, start + LANES)), first.type)
            for start in (0, LANES)
        ]
    else:
        block = BLOCK_BYTES // lane_bytes
        low = [lane - lane % block + lane % block // 2 + lane % 2 * lanes for lane in range(lanes)]
        halves = [
            _shuffle(builder, first, second, (index + start for index in low))
            for start in (0, block // 2)
        ]
    return emitter.context.make_tuple(emitter.builder, emitter.return_type, halves)


@define_primitive(Bytes)
def deal_to_blocks(emitter: Emitter, vector: Any) -> Any:
    """Permute `Bytes` so that two rounds of `interleave` give four vectors in lane order."""
    piece, block_count = BLOCK_BYTES // 4, VECTOR_BYTES // BLOCK_BYTES
    indices = (
        (quarter * block_count + block) * piece + offset
        for block in range(block_count)
        for quarter in range(4)
        for offset in range(piece)
    )
    return _shuffle(emitter.builder, vector, vector, indices)


@define_primitive(Words)
def add_dot_product(emitter: Emitter, total: Any, left: Any, right: Any) -> Any:
    """Add to each lane of `total` the dot product of the lanes of `left` and `right`.

    Each lane holds four bytes or two int16, as `TARGET.dot_operands` says. `left` may be a word.
    """
    builder, name = emitter.builder, f"llvm.{TARGET.dot_intrinsic}"
    if TARGET.is_hexagon and not isinstance(emitter.argument_types[1], Vector):
        # The form with a scalar operand issues twice in a packet.
        word = emitter.cast(left, 1, types.uint32)
        return emitter.call_external(name.replace("ubv", "ub"), total.type, total, right, word)
    left = _as_vector(emitter, left, 1, Words)
    if TARGET.is_hexagon:
        return emitter.call_external(name, total.type, total, left, right)
    member_count = 2 if TARGET.dot_operands == "s16*s16" else 4
    members = ir.VectorType(ir.IntType(32 // member_count), member_count * LANES)
    operands = builder.bitcast(left, members), builder.bitcast(right, members)
    if TARGET.dot_intrinsic is None:
        wide = ir.VectorType(_WORD, members.count)
        products = builder.mul(
            *(
                (builder.sext if kind.startswith("s") else builder.zext)(operand, wide)
                for kind, operand in zip(TARGET.dot_operands.split("*"), operands, strict=True)
            )
        )
        for member in range(member_count):
            indices = range(member, members.count, member_count)
            total = builder.add(total, _shuffle(builder, products, products, indices))
        return total
    if member_count == 2:
        return builder.add(total, emitter.call_external(name, total.type, *operands))
    return emitter.call_external(name, total.type, total, *operands)


@define_primitive(_get_first_vector)
def multiply_high(emitter: Emitter, words: Any, factor: Any) -> Any:
    """Return (words * factor) >> 31 for `words` and `factor` below 2^31. Only for Hexagon.

    `words` is a power of two times as wide as `Words`.
    """
    factors, parts = _as_vector(emitter, factor, 1, Words), []
    for start in range(0, words.type.count, LANES):
        part = _shuffle(emitter.builder, words, words, range(start, start + LANES))
        low = emitter.call_external("llvm.hexagon.V6.vmpyewuh.128B", part.type, part, factors)
        name = "llvm.hexagon.V6.vmpyowh.sacc.128B"
        parts.append(emitter.call_external(name, part.type, low, part, factors))
    while len(parts) > 1:
        first, second, *rest = parts
        parts = [*rest, _shuffle(emitter.builder, first, second, range(2 * first.type.count))]
    return parts[0]


@define_primitive(lambda vector: vector.dtype)
def get_first_lane(emitter: Emitter, vector: Any) -> Any:
    return emitter.builder.extract_element(vector, _WORD(0))


@define_primitive(lambda pointer, offsets: Vector(pointer.dtype, offsets.lanes))
def gather(emitter: Emitter, pointer: Any, offsets: Any) -> Any:
    builder, result = emitter.builder, emitter.llvm_return_type(None)
    for lane in map(_WORD, range(offsets.type.count)):
        element = builder.load(builder.gep(pointer, [builder.extract_element(offsets, lane)]))
        result = builder.insert_element(result, element, lane)
    return result


@define_primitive(types.none)
def scatter(emitter: Emitter, pointer: Any, offsets: Any, vector: Any) -> None:
    builder = emitter.builder
    for lane in map(_WORD, range(offsets.type.count)):
        address = builder.gep(pointer, [builder.extract_element(offsets, lane)])
        builder.store(builder.extract_element(vector, lane), address)
