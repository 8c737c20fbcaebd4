"""Division, square roots and rounding, for which Hexagon has no instruction. All are exact."""

from __future__ import annotations

import math
from typing import Any

from benchyard.workers.devices.dsp.hexagon.routines import (
    DOUBLE,
    FLOAT,
    LONG,
    WORD,
    Program,
    Routine,
    Value,
)

_SIGN, _INFINITY, _HALF = 1 << 31, 0x7F800000, 0x3F000000
_WHOLE_FROM = 0x4B000000
"""The bits of 2^23. A float that large has no fraction."""
_FRACTION_BITS, _DOUBLE_FRACTION_BITS, _DOUBLE_BIAS = 23, 52, 1023
_RESULT_BITS = 27
"""A float's 24, and enough beyond them to round correctly."""


def define(program: Program) -> None:
    for suffix, holds in (("si3", WORD), ("di3", LONG)):
        for name in ("div", "mod"):
            unsigned = f"__hexagon_u{name}{suffix}"
            _divide(program.routine(unsigned, holds, holds, returns=holds), holds, name)
            signed = program.routine(f"__hexagon_{name}{suffix}", holds, holds, returns=holds)
            _divide_signed(signed, holds, name, unsigned)
    _divide_floats(program.routine("__hexagon_divsf3", FLOAT, FLOAT, returns=FLOAT))
    for name in ("sqrtf", "__hexagon_sqrtf"):
        _square_root(program.routine(name, FLOAT, returns=FLOAT))
    for name in ("truncf", "floorf", "ceilf", "roundf"):
        _round(program.routine(name, FLOAT, returns=FLOAT), name)


def _divide(code: Routine, holds: Any, wanted: str) -> None:
    """Long division, from the quotient's highest bit. Dividing by 0 gives 0."""
    dividend, divisor = code.arguments
    remainder, quotient = code.variable(dividend), code.variable(0, holds)
    with code.when(divisor.differs(0) & (dividend >= divisor)):
        bits = code.variable(divisor.leading_zeros() - dividend.leading_zeros() + 1)
        with code.repeat_while(lambda: bits.value.differs(0)):
            bits.value -= 1
            part = divisor << bits.value
            fits = remainder.value >= part
            remainder.value -= fits.choose(part, 0)
            quotient.value = quotient.value << 1 | fits.convert("zext", holds)
    code.give(quotient.value if wanted == "div" else remainder.value)


def _divide_signed(code: Routine, holds: Any, wanted: str, unsigned: str) -> None:
    # A sign is 0, or all ones.
    signs = [each.apply("ashr", holds.width - 1) for each in code.arguments]
    sizes = [(each ^ sign) - sign for each, sign in zip(code.arguments, signs, strict=True)]
    sign = signs[0] ^ signs[1] if wanted == "div" else signs[0]
    code.give((code.call(unsigned, *sizes, returns=holds) ^ sign) - sign)


def _divide_floats(code: Routine) -> None:
    dividend, divisor = code.arguments
    with code.when(_is_special(dividend) | _is_special(divisor)):
        # Multiply instead: by infinity for 0, by 0 for infinity, and else by the divisor itself.
        bits, size = _bits(divisor), _bits(divisor) & ~_SIGN
        swapped = (size.equals(0) | size.equals(_INFINITY)).choose(bits ^ _INFINITY, bits)
        code.give(dividend.apply("fmul", swapped.convert("bitcast", FLOAT)))

    (top, top_exponent), (bottom, bottom_exponent) = map(_unpack, code.arguments)
    remainder, quotient = code.variable(top), code.variable(0)
    for _ in range(_RESULT_BITS):
        fits = remainder.value >= bottom
        remainder.value = (remainder.value - fits.choose(bottom, 0)) << 1
        quotient.value = quotient.value << 1 | fits.convert("zext", WORD)
    exponent = top_exponent - bottom_exponent - (_RESULT_BITS - 1)
    size = _bits(_pack(quotient.value, remainder.value.differs(0), exponent))
    code.give((size | (_bits(dividend) ^ _bits(divisor)) & _SIGN).convert("bitcast", FLOAT))


def _square_root(code: Routine) -> None:
    (value,) = code.arguments
    with code.when(_bits(value) >= _SIGN + 1):
        code.give(math.nan)
    with code.when(_is_special(value)):
        code.give(value)

    digits, exponent = _unpack(value)
    # Scaled to twice the bits of the result, and to an even exponent.
    shift = (exponent & 1) + _RESULT_BITS + 1
    square = digits.convert("zext", LONG) << shift.convert("zext", LONG)
    root = code.variable(0, LONG)
    for bit in reversed(range(_RESULT_BITS)):
        trial = root.value | 1 << bit
        root.value = (square >= trial * trial).choose(trial, root.value)
    is_inexact = (root.value * root.value).differs(square)
    code.give(
        _pack(root.value.convert("trunc", WORD), is_inexact, (exponent - shift).apply("ashr", 1))
    )


def _round(code: Routine, name: str) -> None:
    (value,) = code.arguments
    size, sign = _bits(value) & ~_SIGN, _bits(value) & _SIGN
    with code.when(size >= _WHOLE_FROM):
        code.give(value)
    magnitude = size.convert("bitcast", FLOAT)
    whole = magnitude.convert("fptosi", WORD).convert("sitofp", FLOAT)
    fraction = _bits(magnitude.apply("fsub", whole))
    grows = {
        "floorf": fraction.differs(0) & sign.differs(0),
        "ceilf": fraction.differs(0) & sign.equals(0),
        "roundf": fraction >= _HALF,
    }
    if name in grows:
        whole = grows[name].choose(whole.apply("fadd", 1.0), whole)
    code.give((_bits(whole) | sign).convert("bitcast", FLOAT))


def _bits(value: Value) -> Value:
    return value.convert("bitcast", WORD)


def _is_special(value: Value) -> Value:
    """Zero, infinite or NaN."""
    return (_bits(value) & ~_SIGN) - 1 >= _INFINITY - 1


def _unpack(value: Value) -> tuple[Value, Value]:
    """24 digits and a power of two. By way of a double, in which no float is subnormal."""
    bits = value.convert("fpext", DOUBLE).convert("bitcast", LONG)
    fraction = (bits >> _DOUBLE_FRACTION_BITS - _FRACTION_BITS).convert("trunc", WORD)
    biased = (bits >> _DOUBLE_FRACTION_BITS).convert("trunc", WORD) & 0x7FF
    leading_one = 1 << _FRACTION_BITS
    return fraction & leading_one - 1 | leading_one, biased - (_DOUBLE_BIAS + _FRACTION_BITS)


def _pack(digits: Value, is_inexact: Value, exponent: Value) -> Value:
    """Narrowing a double rounds once, and handles overflow and subnormal results."""
    exact = (digits | is_inexact.convert("zext", WORD)).convert("uitofp", DOUBLE)
    scale = exponent.convert("sext", LONG) << _DOUBLE_FRACTION_BITS
    scaled = (exact.convert("bitcast", LONG) + scale).convert("bitcast", DOUBLE)
    return scaled.convert("fptrunc", FLOAT)
