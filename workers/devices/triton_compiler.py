"""Compiles a Triton kernel to a cubin, with no GPU and no PyTorch."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import triton
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend

from benchyard.workers.devices.triton_arguments import DIVISOR, ArgumentType
from benchyard.workers.devices.triton_signature import Signature

_WARP_SIZE = 32


@dataclass(frozen=True)
class LoweredKernel:
    """A kernel as Triton IR, with every constant, global and called function resolved."""

    text: str
    capability: int
    options: Mapping[str, Any]
    parameters: Mapping[str, str]
    """The Triton type of each argument of `bind`, or `constexpr` for one that is compiled in."""

    def compile(self) -> Any:
        """Return Triton's `CompiledKernel`."""
        with tempfile.TemporaryDirectory() as directory, triton.knobs.cache.scope():
            # The default is ~/.triton, which nothing would prune.
            triton.knobs.cache.dir = directory
            path = Path(directory, "kernel.ttir")
            path.write_text(self.text)
            return triton.compile(str(path), _get_target(self.capability), dict(self.options))

    def write_cubin(self, path: str) -> None:
        """Write one line of JSON with the launch parameters, and then the cubin."""
        compiled = self.compile()
        header = {
            "name": compiled.metadata.name,
            "thread_count": compiled.metadata.num_warps * _WARP_SIZE,
            "shared_bytes": compiled.metadata.shared,
            "scratch_bytes": compiled.metadata.global_scratch_size,
            "parameters": self.parameters,
        }
        Path(path).write_bytes(json.dumps(header).encode() + b"\n" + compiled.asm["cubin"])


def lower_kernel(
    signature: Signature, types: Sequence[ArgumentType], capability: int, options: Mapping[str, Any]
) -> LoweredKernel:
    """Run Triton's front end, as `triton.compile` does before it reads an IR file."""
    function, matched = signature.function, signature.match_types(types)
    if not isinstance(function, triton.JITFunction):
        raise RuntimeError("a kernel that was defined under TRITON_INTERPRET cannot run on a card")
    constants = signature.constants | {name: 1 for name, x in matched.items() if x.is_one}
    type_names = {x: "constexpr" if x in constants else matched[x].name for x in function.arg_names}
    attributes = {
        (function.arg_names.index(name),): [["tt.divisibility", DIVISOR]]
        for name, argument_type in matched.items()
        if argument_type.is_divisible
    }
    source = ASTSource(function, type_names, constants, attributes)
    target = _get_target(capability)
    backend, context = make_backend(target), ir.context()
    parsed_options = backend.parse_options({**options, "debug": bool(function.debug)})
    ir.load_dialects(context)
    backend.load_dialects(context)
    generators = backend.get_codegen_implementation(parsed_options)
    module = source.make_ir(target, parsed_options, generators, backend.get_module_map(), context)
    stages: dict[str, Any] = {}
    backend.add_stages(stages, parsed_options, source.language)
    text = str(stages["ttir"](module, {}))
    return LoweredKernel(text, capability, options, {name: type_names[name] for name in matched})


def _get_target(capability: int) -> Any:
    return GPUTarget("cuda", capability, _WARP_SIZE)
