"""The type, range and choices that a parameter's annotation declares."""

from __future__ import annotations

import inspect
import sys
import types
import typing
from typing import Any

from benchyard.definition import Benchmark, Range

_TYPE_NAMES = {int: "integer", float: "number", bool: "boolean", str: "string"}


def read_constraints(benchmark: Benchmark, name: str) -> dict[str, Any]:
    """Evaluate the annotation of parameter `name` alone, so that no other one can make it fail."""
    parameter = benchmark.signature.parameters.get(name)
    if parameter is None or parameter.annotation is parameter.empty:
        return {"type": "any"}
    namespace = getattr(inspect.unwrap(benchmark.function), "__globals__", {})
    holder = types.SimpleNamespace(__annotations__={name: parameter.annotation})
    try:
        return _convert_hint(typing.get_type_hints(holder, namespace, include_extras=True)[name])
    # An annotation is any expression, and may use names that exist for type checkers only.
    except Exception:
        return {"type": "any"}


def _convert_hint(hint: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        bounds = next((vars(each) for each in arguments if isinstance(each, Range)), {})
        _require_resolved(*bounds.values())
        return _convert_hint(arguments[0]) | bounds
    if origin is typing.Literal:
        _require_resolved(*arguments)
        return {"type": "any", "choices": list(arguments)}
    if origin in (typing.Union, types.UnionType) and arguments[1:] == (type(None),):
        return _convert_hint(arguments[0])
    if sys.version_info >= (3, 12) and isinstance(hint, typing.TypeAliasType):
        return _convert_hint(hint.__value__)
    return {"type": _TYPE_NAMES.get(hint, "any")}


def _require_resolved(*values: object) -> None:
    """Python 3.14 leaves a `ForwardRef` for an undefined name, where older versions raise."""
    for value in values:
        if isinstance(value, typing.ForwardRef):
            raise NameError(value.__forward_arg__)
