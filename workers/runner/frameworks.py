"""Outputs of NumPy, PyTorch, JAX, CuPy and Halide: waiting for them, reading and poisoning them.

They are known by their methods, so that none of those libraries is imported here.
"""

from __future__ import annotations

import dataclasses
import inspect
import operator
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from benchyard.work import Action

_Finish = Callable[[Any], Any]
# A container is judged by its first few items.
_LOOKED_AT = 16
# NumPy has no such types.
_NARROW_FLOAT = re.compile(r"bfloat16|float8_e\dm(?P<mantissa>[1-9])")


class Finishing:
    """`call` returns only when the action's result exists. An eager action is called bare."""

    def __init__(self, action: Action, outputs: Sequence[Any] = ()) -> None:
        # Halide's `realize(buffer)` returns None, on a GPU before the buffer is filled.
        buffers = [each for each in outputs if hasattr(each, "device_sync")]
        self._action = _waiting_for(buffers, action) if buffers else action
        self.call: Action = self._first_call

    def _first_call(self) -> Any:
        action = self._action
        result = action()
        finish = _finisher(result)
        self.call = (lambda: finish(action())) if finish else action
        return finish(result) if finish else result


def _waiting_for(buffers: Sequence[Any], action: Action) -> Action:
    def call() -> Any:
        result = action()
        for buffer in buffers:
            _synchronized(buffer)
        return result

    return call


def _finisher(result: Any) -> _Finish | None:
    kind = type(result)
    if kind in (int, float, str, bytes, bool, type(None)):
        return None
    if hasattr(kind, "block_until_ready"):
        return kind.block_until_ready  # type: ignore[no-any-return]
    if hasattr(kind, "device_sync"):
        return _synchronized
    if inspect.isawaitable(result):
        import asyncio

        return asyncio.new_event_loop().run_until_complete
    if hasattr(kind, "add_done_callback"):
        return kind.result  # type: ignore[no-any-return]
    # A generator that nobody runs has done nothing. A file is an iterator, but not lazy work.
    if isinstance(result, Iterator) and not hasattr(kind, "read"):
        return list
    if isinstance(result, Mapping | list | tuple):
        items = result.values() if isinstance(result, Mapping) else result
        if any(_finisher(item) for item, _ in zip(items, range(_LOOKED_AT), strict=False)):
            return _finish_items
    if dataclasses.is_dataclass(kind) and any(map(_is_device_array, _fields(result))):
        return _finish_fields
    # JAX knows the containers that its users have registered.
    jax = sys.modules.get("jax")
    if jax and any(hasattr(leaf, "block_until_ready") for leaf in jax.tree.leaves(result)):
        return jax.block_until_ready  # type: ignore[no-any-return]
    return None


def _fields(record: Any) -> list[Any]:
    return [getattr(record, field.name, None) for field in dataclasses.fields(record)]


def _is_device_array(value: Any) -> bool:
    return hasattr(value, "block_until_ready") or hasattr(value, "device_sync")


def _finish_fields(record: Any) -> Any:
    fields = _fields(record)
    _finish_items([each for each in fields if _is_device_array(each)])
    if jax := sys.modules.get("jax"):
        jax.block_until_ready(fields)
    return record


def _synchronized(buffer: Any) -> Any:
    if buffer.has_device_allocation():
        buffer.device_sync()
    return buffer


def _finish_items(container: Any) -> Any:
    is_mapping = isinstance(container, Mapping)
    items = container.values() if is_mapping else container
    finished = [finish(item) if (finish := _finisher(item)) else item for item in items]
    # Arrays finish in place, and a `check` may want a named tuple's names.
    if all(map(operator.is_, finished, items)):
        return container
    return dict(zip(container, finished, strict=True)) if is_mapping else finished


def is_array(value: Any) -> bool:
    return any(hasattr(value, x) for x in ("__array__", "__cuda_array_interface__", "copy_to_host"))


def on_host(value: Any) -> tuple[Any, int | None]:
    """A NumPy array, and for floats the bits in the original's mantissa."""
    import numpy as np

    if hasattr(value, "detach"):
        value = value.detach().to_dense().cpu().resolve_conj().resolve_neg()
    elif hasattr(value, "copy_to_host"):
        # Halide's buffer is filled in place; Numba's returns a copy.
        copied = value.copy_to_host()
        value = copied if isinstance(copied, np.ndarray) else value
    elif type(value).__module__.startswith("cupy"):
        value = value.get()
    if narrow := _NARROW_FLOAT.search(str(getattr(value, "dtype", ""))):
        widened = value.float() if hasattr(value, "float") else value.astype("float32")
        return np.asarray(widened), int(narrow["mantissa"] or 7)
    array = np.asarray(value)
    return array, np.finfo(array.dtype).nmant if array.dtype.kind in "fc" else None


def fill_with_poison(output: Any, byte: int) -> None:
    """NaN for floats, and `byte` in every byte of an integer."""
    import numpy as np

    host, float_bits = on_host(output)
    if float_bits:
        value = float("nan")
    elif host.dtype.kind == "b":
        value = bool(byte & 1)
    else:
        value = np.frombuffer(bytes([byte]) * host.itemsize, host.dtype).item()
    if hasattr(output, "detach"):
        output.detach().fill_(value)
    else:
        output.fill(value)
