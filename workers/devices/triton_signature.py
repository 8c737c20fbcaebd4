"""Matches constants and argument types to the parameters of a `triton.jit` function."""

from __future__ import annotations

import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

from triton.runtime.interpreter import InterpretedFunction
from triton.runtime.jit import JITFunction

from benchyard.workers.devices.compilation import KernelReference
from benchyard.workers.devices.triton_arguments import COMPILER_OPTIONS, ArgumentType


class Signature:
    def __init__(self, code: Any, constants: Mapping[str, Any]) -> None:
        is_reference = isinstance(code, KernelReference)
        function = pkgutil.resolve_name(f"{code.module}:{code.function}") if is_reference else code
        if not isinstance(function, JITFunction | InterpretedFunction):
            raise TypeError(
                f"expected a triton.jit function, got {type(function).__name__}; "
                "pass its constants as options instead of using autotune or heuristics"
            )
        self.function = function
        is_compilable = isinstance(function, JITFunction)
        parameters = (function if is_compilable else JITFunction(function.fn)).params
        self._name = function.fn.__name__
        if unknown := constants.keys() - {parameter.name for parameter in parameters}:
            raise TypeError(
                f"{self._name} has no parameter {', '.join(sorted(unknown))}, "
                f"and the other options are grid, {', '.join(COMPILER_OPTIONS)}"
            )
        defaults = {x.name: x.default for x in parameters if x.is_constexpr and x.has_default}
        self.constants = defaults | dict(constants)
        self._parameters = [x for x in parameters if x.name not in self.constants]
        if missing := [x.name for x in self._parameters if x.is_constexpr]:
            raise TypeError(f"{self._name} needs the constant {', '.join(missing)} as an option")

    def match_types(self, types: Sequence[ArgumentType]) -> dict[str, ArgumentType]:
        """Return the types by parameter name, after annotations and `do_not_specialize`."""
        if len(types) != len(self._parameters):
            names = ", ".join(parameter.name for parameter in self._parameters)
            raise TypeError(f"{self._name} takes ({names}), but got {len(types)} arguments")
        matched = {}
        for parameter, inferred in zip(self._parameters, types, strict=True):
            is_scalar = not inferred.name.startswith("*")
            annotation = is_scalar and parameter.annotation_type
            is_specialized = not parameter.do_not_specialize
            matched[parameter.name] = ArgumentType(
                annotation or inferred.name,
                inferred.is_divisible
                and is_specialized
                and not parameter.do_not_specialize_on_alignment
                and not (annotation and annotation[0] not in "iu"),
                inferred.is_one and is_specialized and not annotation,
            )
        return matched
