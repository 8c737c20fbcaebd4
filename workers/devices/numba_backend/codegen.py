"""From a Numba function to an object file: Numba's LLVM IR, optimised for another target."""

from __future__ import annotations

import pickle
import pkgutil
import re
import sys
from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.np.arrayobj import populate_array

from benchyard.workers.devices.compilation import KernelReference
from benchyard.workers.devices.numba_backend import primitives
from benchyard.workers.devices.numba_backend.arguments import ENTRY_SYMBOL, ArgumentType
from benchyard.workers.devices.numba_backend.target import Target

_SLOT, _STATUS = ir.IntType(64), ir.IntType(32)
_HOST_ADDRESS = "numba.dynamic.globals"
"""The prefix of variables that hold an address in the compiler's process."""

# The arrays belong to the caller, so there are no references to count.
_REFERENCE_COUNTING = """
define void @NRT_incref(ptr %info) { ret void }
define void @NRT_decref(ptr %info) { ret void }
"""
_EXPLICIT_SIMD_OPTIONS = (
    # Short loops of a constant length hold a tile in registers only if they unroll completely.
    "-unroll-threshold=3000",
    "-unroll-full-max-count=16",
    "-unroll-runtime=0",
    "-unroll-allow-partial=0",
    # A loop that stores what it loads would become a call of `memcpy`.
    "-disable-loop-idiom-all",
    "-disable-memcpy-idiom",
    "-disable-memmove-idiom",
)


def generate_object(
    pickled_code: bytes, argument_types: Sequence[ArgumentType], target: Target
) -> bytes:
    primitives.set_target(target)
    code, attributes = pickle.loads(pickled_code)
    for attribute in attributes:
        setattr(*attribute)
    has_explicit_simd = isinstance(code, KernelReference)
    if has_explicit_simd:
        function = pkgutil.resolve_name(f"{code.module}:{code.function}")
    else:
        function = _copy_without_threads(code)
    try:
        entry = _compile_entry(function, argument_types)
    except numba.NumbaError as error:
        sys.exit(str(error))

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for option in _EXPLICIT_SIMD_OPTIONS if has_explicit_simd else ["-hexagon-autohvx"]:
        llvm.set_option("", option)
    machine = llvm.Target.from_triple(target.triple).create_target_machine(
        target.cpu, target.features, 3, "static" if target.is_hexagon else "pic", "small"
    )
    module = _retarget(entry, target.triple, str(machine.target_data))
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = not has_explicit_simd
    tuning.loop_interleaving = not has_explicit_simd
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    _refuse_host_dependencies(function.__name__, module)
    return bytes(machine.emit_object(module))


def _refuse_host_dependencies(name: str, module: Any) -> None:
    if any(variable.name.startswith(_HOST_ADDRESS) for variable in module.global_variables):
        sys.exit(
            f"{name} refers to the host's memory, as Numba does for a global array that is not "
            "contiguous or has over 1,000,000 bytes. Pass the array as a buffer"
        )
    prefixes = "NRT_", "Py", "numba_"
    if calls := [each.name for each in module.functions if each.name.startswith(prefixes)]:
        sys.exit(
            f"{name} needs Numba's runtime ({', '.join(calls[:3])}), which this device lacks. Pass "
            "every array as a buffer, write array expressions and slice assignments as loops, do "
            "not print, and raise only exceptions with constant arguments"
        )


def _copy_without_threads(function: Any) -> Any:
    """Return a copy of a `numba.njit` function in which `prange` is `range`."""
    options = {name: value for name, value in function.targetoptions.items() if name != "parallel"}
    # After unpickling, a function has only the signatures that it was declared with.
    signatures = function.nopython_signatures or None
    return numba.jit(signatures, locals=function.locals, **options)(function.py_func)


def _compile_entry(function: Any, argument_types: Sequence[ArgumentType]) -> Any:
    """Return a `cfunc` that unpacks an argument block. It returns 1 if `function` raises."""
    numba_types = tuple(map(_get_numba_type, argument_types))
    if function.nopython_signatures:
        resolve = function.typingctx.resolve_overload
        if not resolve(function, function.nopython_signatures, numba_types, {}):
            sys.exit(f"no signature of {function.__name__} accepts the arguments {numba_types}")
    else:
        function.compile(numba_types)

    @primitives.define_primitive(types.int32)
    def call_function(emitter: primitives.Emitter, block: Any) -> Any:
        builder, context = emitter.builder, emitter.context
        slots = (builder.gep(block, [_STATUS(index)]) for index in range(sys.maxsize))

        def load_extents(count: int) -> list[Any]:
            # On a 32-bit target, this lets LLVM count loops in 32 bits.
            narrow = primitives.get_index_type()
            return [
                builder.sext(builder.trunc(builder.load(next(slots)), narrow), _SLOT)
                for _ in range(count)
            ]

        def load_argument(numba_type: Any) -> Any:
            if not isinstance(numba_type, types.Array):
                pointer_type = context.get_data_type(numba_type).as_pointer()
                slot = builder.bitcast(next(slots), pointer_type)
                return context.unpack_value(builder, numba_type, slot)
            array = context.make_array(numba_type)(context, builder)
            data = builder.inttoptr(builder.load(next(slots)), array.data.type)
            shape, strides = load_extents(numba_type.ndim), load_extents(numba_type.ndim)
            item_size = _SLOT(context.get_abi_sizeof(context.get_data_type(numba_type.dtype)))
            populate_array(array, data, shape, strides, item_size, meminfo=None)
            return array._getvalue()

        status = emitter.call(function, numba_types, list(map(load_argument, numba_types)))
        return builder.zext(status.is_error, _STATUS)

    signature = types.int32(types.CPointer(types.int64))
    return numba.cfunc(signature)(lambda block: call_function(block))  # noqa: PLW0108 (compiled)


def _get_numba_type(argument: ArgumentType) -> Any:
    element = numba.from_dtype(argument.dtype)
    if argument.dimension_count is None:
        return element
    layout = "C" if argument.is_contiguous else "A"
    return types.Array(element, argument.dimension_count, layout, readonly=not argument.is_writable)


def _retarget(entry: Any, triple: str, data_layout: str) -> Any:
    """Return the module of the `cfunc` `entry`, with one exported function and no other calls."""
    text = entry.inspect_llvm().replace(f"@{primitives.DEFERRED_PREFIX}", "@llvm.")
    text = re.sub(r"(?m)^target (triple|datalayout) .*$", "", text)
    # As declarations, those that are used outlive the optimiser.
    text = re.sub(rf'(?m)^(@"?{_HOST_ADDRESS}\S*) = .*$', r"\1 = external global ptr", text)
    header = f'target triple = "{triple}"\ntarget datalayout = "{data_layout}"\n'
    module = llvm.parse_assembly(header + _REFERENCE_COUNTING)
    module.link_in(llvm.parse_assembly(header + text))
    module.get_function(entry.native_name).name = ENTRY_SYMBOL
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != ENTRY_SYMBOL:
            symbol.linkage = "internal"
            if symbol.is_function and b"noinline" not in b" ".join(symbol.attributes):
                symbol.add_function_attribute("alwaysinline")
    module.verify()
    return module
