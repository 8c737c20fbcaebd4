"""The built-ins by name, without entry points, which the Halide interpreter lacks."""

import inspect
import pkgutil

from benchyard.definition import FILLED_ARGUMENTS

BUILT_INS = {
    name: pkgutil.resolve_name(f"benchyard.workers.kernels.{name}:{name}")
    for name in (
        *("noop", "call_overhead", "quantized_matmul", "sparse_xent"),
        *("memory_add", "avg_filter", "async_add_sub"),
    )
}


def get_defaults(name):
    parameters = inspect.signature(BUILT_INS[name].function).parameters
    return {key: each.default for key, each in parameters.items() if key not in FILLED_ARGUMENTS}


def set_up(name, device, implementation, **params):
    accepted = inspect.signature(BUILT_INS[name].function).parameters
    small = {"width": 33, "height": 9}
    offered = {"device": device, "implementation": implementation} | small | params
    return BUILT_INS[name](**{key: value for key, value in offered.items() if key in accepted})
