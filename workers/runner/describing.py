"""A benchmark's declaration as plain data, read from its decorator and signature."""

from __future__ import annotations

import ast
import contextlib
import hashlib
import inspect
import textwrap
from typing import Any

from benchyard.definition import Benchmark
from benchyard.errors import Refused
from benchyard.workers.runner.parameters import declared_values, label
from benchyard.workers.runner.type_hints import read_constraints


def describe(benchmark: Benchmark) -> dict[str, Any]:
    """The fields of a `BenchmarkInfo`."""
    signature = benchmark.signature.parameters
    axes = {name: list(map(label, axis)) for name, axis in benchmark.params.items()}
    for name, labels in axes.items():
        if len(set(map(repr, labels))) < len(set(map(repr, benchmark.params[name]))):
            raise Refused(f"{benchmark.name}: two values of {name} have the same name")
    return {
        "name": benchmark.name,
        "description": (inspect.getdoc(benchmark.function) or "").partition("\n")[0],
        "params": {
            name: read_constraints(benchmark, name) | _default(signature.get(name))
            for name in declared_values(benchmark)
        },
        "axes": axes,
        "cases": [{name: label(x) for name, x in case.items()} for case in benchmark.cases],
        "implementations": benchmark.implementations,
        "devices": benchmark.devices,
        "measure": dict(benchmark.measure),
        "definition": _digest(benchmark),
    }


def _digest(benchmark: Benchmark) -> str | None:
    """Of the function's body. Comments, layout and the choice of cases do not count."""
    with contextlib.suppress(OSError, TypeError, SyntaxError, AttributeError):
        function: Any = ast.parse(textwrap.dedent(inspect.getsource(benchmark.function))).body[0]
        body = function.body[ast.get_docstring(function) is not None :]
        return hashlib.sha256("".join(map(ast.unparse, body)).encode()).hexdigest()[:16]
    return None


def _default(argument: inspect.Parameter | None) -> dict[str, Any]:
    if argument is None or argument.default is argument.empty:
        return {"required": True}
    return {"required": False, "default": label(argument.default)}
