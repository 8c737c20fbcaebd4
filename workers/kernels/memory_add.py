"""Two chained additions on tensors that lie at unaligned offsets in memory the caller owns."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from benchyard.definition import Range
from benchyard.work import Work
from benchyard.workers.devices.device import Device
from benchyard.workers.devices.region import Region
from benchyard.workers.kernels.declaration import (
    BUFFER_COPIES,
    MAX_ELEMENTS,
    Params,
    Seed,
    Size,
    built_in,
    launch_work,
    limit_product,
    load_kernel,
)

Bytes = NDArray[np.uint8]
Offset = Annotated[int, Range(0, 2**32)]

FLOAT_BYTES = 4
SPARE_BYTES = 64 * 1024
"""A region is this much larger than the tensors in it."""
FILLER = 0xC3
"""Every byte that belongs to no tensor."""

# Between the weights. For a 3 x 4 tensor at 20, these put w3 at 98, and at 200 in a file.
GAP_BYTES = {"shared": 30, "heap": 30, "file": 132}


@dataclass(frozen=True)
class Tensors:
    """As bytes, because a float array that is not aligned cannot be handed to Halide."""

    x: Bytes
    w2: Bytes
    w3: Bytes
    output: Bytes
    around_output: tuple[Bytes, Bytes]


def add(x: Bytes, w2: Bytes, w3: Bytes, output: Bytes) -> None:
    total = np.add(w3.view(np.float32), x.view(np.float32), out=output.view(np.float32))
    total += w2.view(np.float32)


def tensor_bytes(params: Params) -> int:
    return int(params["rows"] * params["cols"]) * FLOAT_BYTES


def complete(params: Params) -> dict[str, Any]:
    w3_offset = params["w3_offset"]
    if w3_offset is None:
        w3_offset = params["w2_offset"] + tensor_bytes(params) + GAP_BYTES[params["memory"]]
    return {**params, "w3_offset": w3_offset}


def validate(params: Params) -> None:
    limit_product(params, "rows", "cols", limit=MAX_ELEMENTS // FLOAT_BYTES)
    params, size = complete(params), tensor_bytes(params)
    tensors_in_region = {"w2_offset": 2, "w3_offset": 2, "input_offset": 1, "output_offset": 1}
    for name, tensors in tensors_in_region.items():
        region = tensors * size + SPARE_BYTES
        if params[name] + size > region:
            raise ValueError(
                f"{name} {params[name]} puts a tensor of {size} bytes past the end of its region "
                f"of {region} bytes; the most is {region - size}"
            )
    if abs(params["w2_offset"] - params["w3_offset"]) < size:
        raise ValueError(f"w2_offset and w3_offset overlap; they must be {size} bytes apart")


def memory_needed(params: Params) -> int:
    return (4 * BUFFER_COPIES + 2) * tensor_bytes(params) + 3 * SPARE_BYTES


def lay_out(params: Params) -> Tensors:
    validate(params)
    params, size = complete(params), tensor_bytes(params)
    weights = block(params["memory"], 2 * size + SPARE_BYTES)
    memory = "shared" if params["memory"] == "shared" else "heap"
    source, sink = (block(memory, size + SPARE_BYTES) for _ in range(2))
    before, output, after = np.split(sink, params["output_offset"] + np.array([0, size]))
    return Tensors(
        x=source[params["input_offset"] :][:size],
        w2=weights[params["w2_offset"] :][:size],
        w3=weights[params["w3_offset"] :][:size],
        output=output,
        around_output=(before, after),
    )


def block(memory: str, size: int) -> Bytes:
    if memory == "heap":
        return np.full(size, FILLER, np.uint8)
    region = Region.file(size) if memory == "file" else Region.shared(size)
    whole = region.view(0, size, np.uint8)
    whole.fill(FILLER)
    return whole


def read_only(tensor: Bytes) -> Bytes:
    view = tensor.view()
    view.flags.writeable = False
    return view


def addition_work(device: Device, implementation: str, tensors: Tensors) -> Work:
    inputs = tensors.x, tensors.w2, tensors.w3

    def expect() -> Bytes:
        output = np.empty_like(tensors.output)
        add(*inputs, output)
        return output

    def check_surroundings(_: Bytes) -> None:
        for side, around in zip(("before", "after"), tensors.around_output, strict=True):
            if changed := np.count_nonzero(around != FILLER):
                raise AssertionError(f"{changed} bytes {side} the output were overwritten")

    items = tensors.output.size // FLOAT_BYTES
    return launch_work(
        device,
        load_kernel(device, implementation, add, "memory_add"),
        [device.wrap(read_only(tensor)) for tensor in inputs],
        [device.wrap(tensors.output)],
        expect=expect,
        check=check_surroundings,
        items=items,
        flops=2 * items,
        info={"arithmetic": "float32"},
    )


@built_in(complete=complete, validate=validate, memory=memory_needed)
def memory_add(
    device: Device,
    implementation: str,
    rows: Size = 3,
    cols: Size = 4,
    memory: Literal["shared", "file", "heap"] = "shared",
    w2_offset: Offset = 20,
    w3_offset: Offset | None = None,
    input_offset: Offset = 20,
    output_offset: Offset = 32,
    seed: Seed = 0,
) -> Work:
    """(w3 + x) + w2, with both weights at byte offsets in one shared region or file."""
    tensors = lay_out(
        {
            "rows": rows,
            "cols": cols,
            "memory": memory,
            "w2_offset": w2_offset,
            "w3_offset": w3_offset,
            "input_offset": input_offset,
            "output_offset": output_offset,
        }
    )
    random = np.random.default_rng(seed)

    def draw() -> None:
        for tensor in (tensors.x, tensors.w2, tensors.w3):
            tensor[...] = random.random(rows * cols, np.float32).view(np.uint8)

    draw()
    return replace(addition_work(device, implementation, tensors), refresh=draw)
