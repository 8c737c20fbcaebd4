"""Halide pipelines to object files, cached on disk.

Every round is a new process, and Halide's JIT would spend 0.1 to 2 s in each.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchyard.workers.devices.compilation import build_once

ENTRY = "kernel"
CONSTRUCT = "construct_runtime"


@dataclass(frozen=True)
class Parameter:
    name: str
    number_type: str | None
    """As NumPy names it. None for a buffer."""


@dataclass(frozen=True)
class ObjectCode:
    kernel: Path
    runtime: Path
    was_cached: bool
    signature: list[Parameter]
    """The inputs and then the outputs."""


def compile_pipeline(
    code: Any, inputs: Sequence[Any] | None, target: Any, cache: Path
) -> ObjectCode:
    import halide as hl

    pipeline = hl.Pipeline(code) if isinstance(code, hl.Func) else code
    arguments = pipeline.infer_arguments() if inputs is None else [hl.Argument(x) for x in inputs]
    signature = [
        Parameter(x.name, str(x.type) if x.kind == hl.ArgumentKind.InputScalar else None)
        for x in arguments
    ]
    signature += [
        Parameter(x.name(), None) for func in pipeline.outputs() for x in func.output_buffers()
    ]
    kernel = _cache_path(cache, target, _fingerprint(pipeline, signature))
    was_cached = kernel.exists()
    bare = target.with_feature(hl.TargetFeature.NoRuntime)
    build_once(kernel, lambda path: pipeline.compile_to_object(path, arguments, ENTRY, bare))
    return ObjectCode(kernel, compile_runtime(target, cache), was_cached, signature)


def compile_runtime(target: Any, cache: Path) -> Path:
    runtime = _cache_path(cache, target, CONSTRUCT.encode())
    build_once(runtime, lambda path: _build_runtime(Path(path), target))
    return runtime


def _build_runtime(path: Path, target: Any) -> None:
    """The GPU runtimes have static constructors, which llvmlite does not run for object files.

    So the object gets one exported function that calls them.
    """
    import halide as hl
    import llvmlite.binding as llvm

    if target.arch == hl.TargetArch.Hexagon:
        hl.Module("runtime", target).compile({hl.OutputFileType.object: str(path)})
        return
    hl.Module("runtime", target).compile({hl.OutputFileType.bitcode: str(path)})
    module = llvm.parse_bitcode(path.read_bytes())
    tables = [str(each) for each in module.global_variables if each.name == "llvm.global_ctors"]
    names = re.findall(r"ptr @([\w.]+)", "".join(tables))
    for name in names:
        module.get_function(name).linkage = "external"
    declarations = "".join(f"declare void @{name}()\n" for name in names)
    calls = "".join(f"call void @{name}()\n" for name in names)
    caller = f"{declarations}define void @{CONSTRUCT}() {{\n{calls}ret void\n}}"
    module.link_in(llvm.parse_assembly(caller))
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    machine = llvm.Target.from_triple(module.triple).create_target_machine(
        reloc="pic", codemodel="small"
    )
    path.write_bytes(machine.emit_object(module))


def _fingerprint(pipeline: Any, signature: Sequence[Parameter]) -> bytes:
    import halide as hl

    serialized, inputs = hl.serialize_pipeline(pipeline, get_params=True)
    # The serialised form leaves out what was promised about the inputs, which shapes the code.
    promises = [(name, _promises(parameter)) for name, parameter in sorted(inputs.items())]
    return bytes(serialized) + repr((signature, promises)).encode()


def _promises(parameter: Any) -> list[Any]:
    if not parameter.is_buffer():
        return [parameter.min_value(), parameter.max_value()]
    constraints = (
        parameter.min_constraint,
        parameter.extent_constraint,
        parameter.stride_constraint,
    )
    return [
        parameter.host_alignment(),
        parameter.memory_type(),
        *(read(axis) for axis in range(parameter.dimensions()) for read in constraints),
    ]


def _cache_path(cache: Path, target: Any, identity: bytes) -> Path:
    import halide as hl

    # Halide's binding has no version number.
    binding = Path(hl.halide_.__file__).stat()
    compiler = f"{binding.st_size} {binding.st_mtime_ns} {target}".encode()
    return cache / "halide" / f"{hashlib.sha256(compiler + identity).hexdigest()[:32]}.o"
