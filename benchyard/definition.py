"""The `@benchmark` decorator."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import Signature, signature
from typing import Any, NoReturn, overload

Function = Callable[..., Any]

FILLED_ARGUMENTS = ("device", "implementation", "threads")
"""Arguments that the runner supplies. Every other argument is a parameter."""


@dataclass(frozen=True)
class Range:
    """Inclusive bounds on a parameter, as in `rows: Annotated[int, Range(1, 4096)]`."""

    minimum: float | None = None
    maximum: float | None = None


@dataclass(frozen=True)
class Benchmark:
    """A decorated function. It can still be called as before."""

    function: Function
    params: Mapping[str, Any] = field(default_factory=dict)
    """Axes that a job runs unless it gives its own."""
    cases: Sequence[Mapping[str, Any]] = ()
    implementations: Sequence[str] = ("default",)
    """The first one whose library is installed is the default."""
    devices: Sequence[str] = ("cpu",)
    """CPU only unless stated, so that host time is never labelled GPU time."""
    measure: Mapping[str, Any] = field(default_factory=dict)
    complete: Callable[[Mapping[str, Any]], Mapping[str, Any]] | None = None
    """Given a case's parameters; returns them with those filled in that depend on others."""
    validate: Callable[[Mapping[str, Any]], None] | None = None
    """Given a case's parameters; raises ValueError if they do not go together."""
    memory: Callable[[Mapping[str, Any]], int] | None = None
    """Given a case's parameters; the bytes that it needs, reference included."""

    signature: Signature = field(init=False, repr=False)

    def __post_init__(self) -> None:
        # An axis may be a generator, which can be read only once.
        axes = {name: _listed(axis) for name, axis in self.params.items()}
        kinds = [str(kind).lower() for kind in _listed(self.devices)]
        normal = {
            "params": axes,
            "cases": list(self.cases),
            "implementations": _listed(self.implementations),
            "devices": kinds,
            "signature": _read_signature(self.function),
        }
        vars(self).update(normal)

    @property
    def name(self) -> str:
        return self.function.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


def _read_signature(function: Function) -> Signature:
    """An annotation may use a name that is imported under `TYPE_CHECKING`, or defined later."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return signature(function, annotation_format=Format.FORWARDREF)
    return signature(function)


def _listed(values: Any) -> list[Any]:
    is_many = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    return list(values) if is_many else [values]


@overload
def benchmark(function: Function, /) -> Benchmark: ...
@overload
def benchmark(**options: Any) -> Callable[[Function], Benchmark]: ...
def benchmark(function: Function | None = None, /, **options: Any) -> Any:
    """Declare a benchmark. The options are the fields of `Benchmark`."""
    if function is None:
        return lambda function: Benchmark(function, **options)
    return Benchmark(function, **options)


class Skipped(BaseException):
    """Not an Exception, so that a benchmark's own `except Exception` cannot swallow it."""


def skip(reason: str) -> NoReturn:
    """End this case as `skipped`."""
    raise Skipped(reason)
