"""Parameters are JSON scalars outside a runner. Any other declared value goes by a label."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import Any

from benchyard.definition import FILLED_ARGUMENTS, Benchmark
from benchyard.errors import Refused
from benchyard.workers.runner.type_hints import read_constraints


def label(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.name
    if (
        getattr(value, "shape", None) == ()
        and type(value).__module__ == "numpy"
        and hasattr(value, "item")
    ):
        value = value.item()
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float) and value - value == 0:
        return value
    text = getattr(value, "__name__", None) or str(value)
    if " at 0x" in text or text == "<lambda>" or len(text) > 200:
        raise Refused(
            f"the parameter value {text[:60]} has no short, lasting name; pass a name for it"
        )
    return text


def declared_values(benchmark: Benchmark) -> dict[str, list[Any]]:
    """For each parameter, the values that the function's signature and decorator give it."""
    values: dict[str, list[Any]] = {}
    for name, argument in benchmark.signature.parameters.items():
        if argument.kind is argument.VAR_KEYWORD:
            for given in (benchmark.params, *benchmark.cases):
                values |= {key: [] for key in given if key not in values}
        elif name not in FILLED_ARGUMENTS and argument.kind is not argument.VAR_POSITIONAL:
            values[name] = [] if argument.default is argument.empty else [argument.default]
    for name, known in values.items():
        known.extend(benchmark.params.get(name, ()))
        known.extend(case[name] for case in benchmark.cases if name in case)
    return values


def arguments(benchmark: Benchmark, params: Mapping[str, Any]) -> dict[str, Any]:
    """The function gets a value as it was declared: 1.0 stays a float, and a tuple a tuple."""
    declared = declared_values(benchmark)

    def restored(name: str, given: Any) -> Any:
        for value in reversed(declared.get(name, [])):
            if label(value) == given and isinstance(label(value), bool) == isinstance(given, bool):
                return value
        expects_float = type(given) is int and (
            any(isinstance(value, float) for value in declared.get(name, []))
            or read_constraints(benchmark, name)["type"] == "number"
        )
        return float(given) if expects_float else given

    return {name: restored(name, given) for name, given in params.items()}
