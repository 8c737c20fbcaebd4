"""Multiplication and division of doubles, rounded to the nearest. A V66 can only add them.

Numba computes with doubles wherever a Python float or the operator `/` on integers occurs.
"""

from __future__ import annotations

from benchyard.workers.devices.dsp.hexagon.routines import (
    DOUBLE,
    FLOAT,
    LONG,
    Program,
    Routine,
    Value,
)

_SIGN, _INFINITY, _ONE = 1 << 63, 0x7FF << 52, 0x3FF << 52
_FRACTION_BITS, _BIAS, _MAX_BIASED_EXPONENT = 52, 1023, 0x7FE
_LOW_BITS = 26
"""Splits 53 digits into halves whose products fit in 64 bits."""
_QUOTIENT_BITS = 57


def define(program: Program) -> None:
    _define_multiply(program.routine("__hexagon_muldf3", DOUBLE, DOUBLE, returns=DOUBLE))
    _define_divide(program.routine("__hexagon_divdf3", DOUBLE, DOUBLE, returns=DOUBLE))


def _define_multiply(code: Routine) -> None:
    _return_special_result(code, "fmul")
    (left, left_exponent), (right, right_exponent) = map(_unpack, code.arguments)
    low_mask = (1 << _LOW_BITS) - 1
    left_high, left_low = left >> _LOW_BITS, left & low_mask
    right_high, right_low = right >> _LOW_BITS, right & low_mask
    low = left_low * right_low
    middle = left_high * right_low + left_low * right_high + (low >> _LOW_BITS)
    # The product without its lowest 48 bits.
    digits = (left_high * right_high << 4) + (middle >> 22)
    dropped = middle & (1 << 22) - 1 | low & low_mask
    _return_rounded(code, digits, dropped, left_exponent + right_exponent + 48)


def _define_divide(code: Routine) -> None:
    _return_special_result(code, "fdiv")
    (dividend, dividend_exponent), (divisor, divisor_exponent) = map(_unpack, code.arguments)
    remainder, quotient = code.variable(dividend), code.variable(0, LONG)
    for _ in range(_QUOTIENT_BITS):
        fits = remainder.value >= divisor
        remainder.value = (remainder.value - fits.choose(divisor, 0)) << 1
        quotient.value = quotient.value << 1 | fits.convert("zext", LONG)
    exponent = dividend_exponent - divisor_exponent - (_QUOTIENT_BITS - 1)
    _return_rounded(code, quotient.value, remainder.value, exponent)


def _return_special_result(code: Routine, operation: str) -> None:
    """With a zero, an infinity or a NaN, only the sign of the other operand matters."""
    bits = [operand.convert("bitcast", LONG) for operand in code.arguments]
    is_special = [(operand & _SIGN - 1) - 1 >= _INFINITY - 1 for operand in bits]
    with code.when(is_special[0] | is_special[1]):
        left, right = (
            special.choose(operand, operand & _SIGN | _ONE)
            .convert("bitcast", DOUBLE)
            .convert("fptrunc", FLOAT)
            for operand, special in zip(bits, is_special, strict=True)
        )
        code.give(left.apply(operation, right).convert("fpext", DOUBLE))


def _unpack(value: Value) -> tuple[Value, Value]:
    """Return 53 digits with a leading one, and the power of two that scales them."""
    magnitude = value.convert("bitcast", LONG) & _SIGN - 1
    biased = magnitude >> _FRACTION_BITS
    exponent = biased.differs(0).choose(biased, 1)
    digits = magnitude - (exponent - 1 << _FRACTION_BITS)
    shift = digits.leading_zeros() - (63 - _FRACTION_BITS)
    return digits << shift, exponent - shift - (_BIAS + _FRACTION_BITS)


def _return_rounded(code: Routine, digits: Value, dropped: Value, exponent: Value) -> None:
    """Return `digits` x 2^`exponent`. `dropped` is not 0 if the exact value is larger."""
    left, right = (operand.convert("bitcast", LONG) for operand in code.arguments)
    sign = (left ^ right) & _SIGN
    shift = digits.leading_zeros() - 1
    digits = digits << shift | dropped.differs(0).convert("zext", LONG)
    # The exponent field less one, since the leading digit is added to it. Negative if subnormal.
    field = exponent - shift + (62 + _BIAS - 1)
    deficit = field & field.apply("ashr", 63)
    field -= deficit
    shift = (deficit ^ -1) + (1 + 62 - _FRACTION_BITS)
    with code.when(shift >= 64):
        code.give(sign.convert("bitcast", DOUBLE))
    with code.when(field >= _MAX_BIASED_EXPONENT):
        code.give((sign | _INFINITY).convert("bitcast", DOUBLE))
    # Adding just under a half, and one more to an odd result, rounds ties to even.
    under_half = (shift.differs(0).convert("zext", LONG) << shift - 1) - 1
    rounded = digits + under_half + (digits >> shift & 1) >> shift
    code.give((sign | (field << _FRACTION_BITS) + rounded).convert("bitcast", DOUBLE))
