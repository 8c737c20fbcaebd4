"""Carries the module attributes that a user's function reads to the compiler's process.

A pickle refers to a module by name. The compiler would see each attribute's value after import,
and not the one that the benchmark has assigned since.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba

_CONSTANT_PACKAGES = {"numba", "numpy", *sys.stdlib_module_names}


class Attribute(NamedTuple):
    module: ModuleType
    name: str
    value: Any


def collect_attributes(function: Any) -> list[Attribute]:
    """Return the attributes that the `numba.njit` function and its callees can read."""
    attributes: dict[tuple[str, str], Attribute] = {}
    visited: set[tuple[int, frozenset[str]]] = set()

    def visit(value: Any, names: frozenset[str]) -> None:
        """`names` are those in the code of the function that refers to `value`."""
        value = value.py_func if isinstance(value, numba.core.dispatcher.Dispatcher) else value
        if isinstance(value, FunctionType):
            names = frozenset(_list_names(value.__code__))
        if (id(value), names) in visited:
            return
        visited.add((id(value), names))
        if isinstance(value, FunctionType) and _is_mutable(value.__module__):
            members = [value.__globals__[name] for name in names & value.__globals__.keys()]
            for member in members + [cell.cell_contents for cell in value.__closure__ or ()]:
                visit(member, names)
            # A plain function, such as one under `register_jitable`, is pickled by name.
            module = sys.modules.get(value.__module__)
            if getattr(module, value.__name__, None) is value:
                visit(module, names)
        elif isinstance(value, ModuleType) and _is_mutable(value.__name__):
            for name in sorted(names & vars(value).keys()):
                member = vars(value)[name]
                visit(member, names)
                with contextlib.suppress(ValueError):
                    numba.typeof(member)
                    attributes[value.__name__, name] = Attribute(value, name, member)

    visit(function, frozenset())
    return list(attributes.values())


def _is_mutable(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] not in _CONSTANT_PACKAGES


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_names(constant)
