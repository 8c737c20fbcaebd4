"""Functions that a kernel calls and that emit LLVM instructions in place: pointers and indices."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from benchyard.workers.devices.numba_backend.target import Target

DEFERRED_PREFIX = "deferred."
"""Stands for `llvm.` while Numba compiles for the host, which may lack the target's intrinsics."""

Function = Callable[..., Any]
_Function = TypeVar("_Function", bound=Function)
_target: Target


def set_target(target: Target) -> None:
    """Call before importing a kernel's module, whose constants depend on `target`."""
    global _target  # noqa: PLW0603 (a compiler process has one target)
    _target = target


def get_target() -> Target:
    return _target


def get_index_type() -> Any:
    return ir.IntType(32 if _target.is_hexagon else 64)


def jit(function: _Function) -> _Function:
    """`numba.njit` without the runtime, the Python wrapper and the checks for division by zero."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    compiled: _Function = numba.njit(function, error_model="numpy", **options)
    return compiled


@dataclass(frozen=True)
class Emitter:
    """One call of a primitive, as Numba lowers it."""

    context: Any
    builder: Any
    argument_types: Sequence[Any]
    return_type: Any

    @property
    def llvm_return_type(self) -> Any:
        return self.context.get_value_type(self.return_type)

    def cast(self, value: Any, argument_index: int, to_type: Any) -> Any:
        return self.context.cast(self.builder, value, self.argument_types[argument_index], to_type)

    def call_external(self, name: str, return_type: Any, *arguments: Any) -> Any:
        """Call the function `name`, which may be an intrinsic that only the target has."""
        if name.startswith("llvm."):
            name = DEFERRED_PREFIX + name.removeprefix("llvm.")
            llvm.add_symbol(name, 1)
        signature = ir.FunctionType(return_type, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def call(self, function: Any, argument_types: tuple[Any, ...], arguments: list[Any]) -> Any:
        """Call the `numba.njit` function `function`, and return Numba's status of the call."""
        resolve = self.context.typing_context.resolve_function_type
        parameter_types = resolve(types.Dispatcher(function), argument_types, {}).args
        arguments = [
            self.context.cast(self.builder, *conversion)
            for conversion in zip(arguments, argument_types, parameter_types, strict=True)
        ]
        compiled = function.overloads[parameter_types]
        self.context.add_linking_libs([compiled.library])
        return self.context.call_internal_no_propagate(
            self.builder, compiled.fndesc, compiled.signature, arguments
        )[0]


def define_primitive(
    return_type: Any, *patterns: Any, key: Function | None = None
) -> Callable[[Function], Function]:
    """Make the decorated `emit(emitter, *values)` callable in kernels, without `emitter`.

    `return_type` is a Numba type, or a function of the argument types that returns one. An
    operator is overloaded by giving it as `key`, with the classes of its operands as `patterns`.
    """

    def decorate(emit: Function) -> Function:
        def stub(*_: Any) -> None:
            raise TypeError(f"{emit.__name__} can only be called in a compiled kernel")

        class Template(AbstractTemplate):  # type: ignore[misc]
            prefer_literal = key is None

            def generic(self, arguments: tuple[Any, ...], _: Any) -> Any:
                if patterns and not (
                    len(arguments) == len(patterns) and all(map(isinstance, arguments, patterns))
                ):
                    return None
                is_fixed = isinstance(return_type, types.Type)
                return (return_type if is_fixed else return_type(*arguments))(*arguments)

        def lower(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
            emitter = Emitter(context, builder, signature.args, signature.return_type)
            result = emit(emitter, *values)
            return context.get_dummy_value() if signature.return_type == types.none else result

        Template.key = key or stub
        infer_global(key or stub, types.Function(Template))
        lower_builtin(key or stub, *patterns or [types.VarArg(types.Any)])(lower)
        return key or stub

    return decorate


@define_primitive(lambda _: types.Integer.from_bitwidth(get_index_type().width))
def to_index(emitter: Emitter, number: Any) -> Any:
    """Convert to the target's pointer width. Hexagon's hardware loops count in 32 bits."""
    return emitter.cast(number, 0, emitter.return_type)


@define_primitive(types.int64)
def drop_literal(emitter: Emitter, constant: Any) -> Any:
    """Numba compiles a function again for each literal that it is passed. LLVM still folds this."""
    return emitter.cast(constant, 0, types.int64)


@define_primitive(types.int64)
def divide_down(emitter: Emitter, *operands: Any) -> Any:
    """Divide non-negative integers in the target's pointer width."""
    builder = emitter.builder
    dividend, divisor = (
        builder.trunc(emitter.cast(operand, index, types.int64), get_index_type())
        for index, operand in enumerate(operands)
    )
    return builder.zext(builder.udiv(dividend, divisor), emitter.llvm_return_type)


@jit
def divide_up(dividend: int, divisor: int) -> Any:
    return divide_down(dividend + divisor - 1, divisor)


@define_primitive(lambda array: types.CPointer(array.dtype))
def get_pointer(emitter: Emitter, array: Any) -> Any:
    return emitter.context.make_helper(emitter.builder, emitter.argument_types[0], array).data


@define_primitive(lambda _, element: types.CPointer(element.instance_type))
def cast_pointer(emitter: Emitter, pointer: Any, _: Any) -> Any:
    """Indexing a pointer to vectors requires their natural alignment."""
    return emitter.builder.bitcast(pointer, emitter.llvm_return_type)


@define_primitive(types.int64)
def get_address(emitter: Emitter, pointer: Any) -> Any:
    return emitter.builder.ptrtoint(pointer, emitter.llvm_return_type)


@define_primitive(lambda pointer, _: pointer, types.CPointer, types.Integer, key=operator.add)
def _offset_pointer(emitter: Emitter, pointer: Any, offset: Any) -> Any:
    return emitter.builder.gep(pointer, [emitter.cast(offset, 1, types.int64)])


@define_primitive(lambda element, _: types.CPointer(element.instance_type))
def allocate_stack(emitter: Emitter, *_: Any) -> Any:
    """Take an element type and a constant count. The memory is aligned and uninitialised."""
    element = emitter.context.get_value_type(emitter.return_type.dtype)
    count = emitter.argument_types[1].literal_value
    with emitter.builder.goto_entry_block():
        memory = emitter.builder.alloca(ir.ArrayType(element, count))
    memory.align = max(_target.vector_bytes, 64)
    return emitter.builder.bitcast(memory, emitter.llvm_return_type)


@define_primitive(types.none)
def copy_bytes(emitter: Emitter, target: Any, source: Any, count: Any) -> None:
    cgutils.raw_memcpy(emitter.builder, target, source, emitter.cast(count, 2, types.int64), 1)


@define_primitive(types.none)
def prefetch(emitter: Emitter, pointer: Any) -> None:
    """Start reading a cache line. An unmapped address is harmless, but can take 100 ns."""
    if not _target.is_hexagon:
        word = ir.IntType(32)
        address = emitter.builder.bitcast(pointer, cgutils.voidptr_t)
        emitter.call_external("llvm.prefetch.p0", ir.VoidType(), address, word(0), word(3), word(1))
