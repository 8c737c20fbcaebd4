"""Compares an output with its reference."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

from benchyard.workers.runner.frameworks import is_array, on_host

Tolerance = float | Callable[[Any], Any] | None

# By the bits in a float's mantissa: bfloat16, float16, float32, float64. Integers must be equal.
_DEFAULT_RTOL = {7: 1.6e-2, 10: 2e-3, 23: 1e-5, 52: 1e-9}
# Temporaries of this many elements stay in cache, and add no memory to a large case.
_CHUNK = 1 << 16
_MISMATCHES_SHOWN = 5


class WrongOutput(Exception):
    pass


def compare(
    actual: Any, expected: Any, rtol: float | None, atol: Tolerance, place: str = "output"
) -> float:
    """The largest absolute error. Raises `WrongOutput` if any is beyond the tolerance."""
    actual, expected = by_field(actual), by_field(expected)
    if isinstance(expected, Mapping):
        if not isinstance(actual, Mapping) or actual.keys() != expected.keys():
            raise _unequal(place, actual, expected)
        parts = [(key, actual[key], expected[key]) for key in expected]
    elif isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
        if len(actual) != len(expected):
            raise WrongOutput(f"{place} has {len(actual)} items, expected {len(expected)}")
        parts = list(zip(range(len(actual)), actual, expected, strict=True))
    elif is_array(actual) or is_array(expected):
        return _compare_arrays(actual, expected, rtol, atol, place)
    else:
        return _compare_scalars(actual, expected, rtol, atol, place)
    errors = [compare(got, wanted, rtol, atol, f"{place}[{key!r}]") for key, got, wanted in parts]
    return max(errors, default=0.0)


def by_field(value: Any) -> Any:
    """A dataclass as a mapping. Its own `==` would ask arrays for a truth value."""
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value


def _unequal(place: str, actual: Any, expected: Any) -> WrongOutput:
    return WrongOutput(f"{place} is {reprlib.repr(actual)}, expected {reprlib.repr(expected)}")


def _allowed(
    expected: Any, default_rtol: float, scale: float, rtol: float | None, atol: Tolerance
) -> Any:
    """Sums cancel, so by default an element near zero may err as much as a typical one."""
    relative = default_rtol if rtol is None else rtol
    absolute = (
        atol(expected)
        if callable(atol)
        else min(relative, default_rtol) * scale
        if atol is None
        else atol
    )
    return absolute + relative * abs(expected)


def _compare_scalars(
    actual: Any, expected: Any, rtol: float | None, atol: Tolerance, place: str
) -> float:
    if actual == expected or (actual != actual and expected != expected):
        return 0.0
    if isinstance(actual, int | float | complex) and isinstance(expected, int | float | complex):
        exact = isinstance(actual, int) and isinstance(expected, int)
        error = abs(actual - expected)
        if error < math.inf and error <= _allowed(
            expected, 0 if exact else _DEFAULT_RTOL[52], 0, rtol, atol
        ):
            return float(error)
    raise _unequal(place, actual, expected)


def _compare_arrays(
    actual: Any, expected: Any, rtol: float | None, atol: Tolerance, place: str
) -> float:
    import numpy as np

    typed = hasattr(actual, "dtype") and hasattr(expected, "dtype")
    (actual, bits), (expected, expected_bits) = on_host(actual), on_host(expected)
    if actual.shape != expected.shape:
        raise WrongOutput(f"{place} has shape {actual.shape}, expected {expected.shape}")
    # The reference may be wider, but floats do not stand in for integers, nor the reverse.
    kinds = {each.dtype.kind.replace("u", "i") for each in (actual, expected)}
    if typed and (len(kinds) > 1 or (bits or 0) > (expected_bits or 0)):
        raise WrongOutput(f"{place} has dtype {actual.dtype}, expected {expected.dtype}")

    shape, actual, expected = actual.shape, actual.reshape(-1), expected.reshape(-1)
    default_rtol = (
        next((x for least, x in _DEFAULT_RTOL.items() if bits <= least), 1e-9) if bits else 0
    )
    allowed = partial(
        _allowed,
        default_rtol=default_rtol,
        scale=_typical(expected) if bits and atol is None else 0,
        rtol=rtol,
        atol=atol,
    )
    exact = not bits and not expected_bits and rtol is None and atol is None
    largest, count, first = 0.0, 0, list[int]()
    for start in range(0, actual.size, _CHUNK):
        got, wanted = actual[start : start + _CHUNK], expected[start : start + _CHUNK]
        wrong = got != wanted
        if wrong.any() and kinds <= set("ifc") and not exact:
            error, wrong = _beyond_tolerance(got, wanted, wrong, allowed)
            largest = max(largest, error)
        if wrong.any():
            positions = np.flatnonzero(wrong)
            count += positions.size
            first += (start + positions[: _MISMATCHES_SHOWN - len(first)]).tolist()
    if count:
        shown = "; ".join(
            f"{[int(i) for i in np.unravel_index(at, shape)]} is {actual[at]!s}, "
            f"expected {expected[at]!s}"
            for at in first
        )
        raise WrongOutput(f"{place} differs in {count} of {actual.size} elements: {shown}")
    return largest


def _typical(expected: Any) -> float:
    """The median magnitude, which one huge element cannot raise."""
    import numpy as np

    if expected.dtype.kind not in "iufc":
        return 0.0
    some = np.abs(expected[:: expected.size // _CHUNK | 1])
    some = some[np.isfinite(some) & (some > 0)]
    return float(np.median(some)) if some.size else 0.0


def _beyond_tolerance(
    got: Any, wanted: Any, unequal: Any, allowed: Callable[[Any], Any]
) -> tuple[float, Any]:
    import numpy as np

    wide = wanted.astype(np.result_type(wanted, np.float64), copy=False)
    with np.errstate(invalid="ignore", over="ignore"):
        error = np.abs(got - wide)
        close = (error <= allowed(wide)) & (error < np.inf)
    if close.all():
        return float(error.max()), ~close
    expected_nan = np.isnan(got) & np.isnan(wide)
    return float(error.max(where=close, initial=0)), unequal & ~close & ~expected_nan
