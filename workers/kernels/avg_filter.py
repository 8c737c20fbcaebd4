"""A 3 x 3 average of an interleaved image, as a horizontal pass and then a vertical one."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from benchyard.definition import Range
from benchyard.work import Work
from benchyard.workers.devices.device import Buffer, Device
from benchyard.workers.kernels.declaration import (
    BUFFER_COPIES,
    Params,
    Seed,
    Size,
    built_in,
    launch_work,
    limit_product,
    load_kernel,
)
from benchyard.workers.kernels.peers import PEERS, load_peer

# A compiler may multiply by a third where NumPy divides by 3.
FLOAT_ATOL = 1e-5

# The reference goes strip by strip, so that its temporaries stay small and in cache.
STRIP_SAMPLES = 2**17

# Two additions and a division in each pass.
FLOPS_PER_SAMPLE = 6


def average(image: NDArray[Any], channels: int, output: NDArray[Any]) -> None:
    """Both arrays are (height, width x channels)."""
    height, samples = image.shape
    divide = np.floor_divide if image.dtype.kind == "u" else np.divide
    strip = max(STRIP_SAMPLES // samples, 1)
    for top in range(0, height, strip):
        bottom = min(top + strip, height)
        rows = image.take(np.arange(top - 1, bottom + 1), axis=0, mode="clip")
        across = np.concatenate((rows[:, :channels], rows[:, :-channels]), axis=1)
        across += rows
        across[:, :-channels] += rows[:, channels:]
        across[:, -channels:] += rows[:, -channels:]
        divide(across, 3, out=across)
        down = np.add(across[:-2], across[1:-1], out=output[top:bottom])
        down += across[2:]
        divide(down, 3, out=down)


def validate(params: Params) -> None:
    limit_product(params, "width", "height", "channels")


def memory_needed(params: Params) -> int:
    row = int(params["width"] * params["channels"])
    strips = 4 * (3 * row + STRIP_SAMPLES)
    return 4 * ((2 * BUFFER_COPIES + 1) * row * int(params["height"]) + strips)


def average_work(device: Device, implementation: str, image: Buffer, channels: int) -> Work:
    pixels = image.array

    def expect() -> NDArray[Any]:
        output = np.empty_like(pixels)
        average(pixels, channels, output)
        return output

    if implementation in PEERS:
        peer = load_peer(device, implementation, "avg_filter")
        work = peer(device, pixels.reshape(len(pixels), -1, channels))
    else:
        options = {
            "height": len(pixels),
            "row_length": pixels.shape[1],
            "channels": channels,
            "dtype": pixels.dtype.name,
        }
        work = launch_work(
            device,
            load_kernel(device, implementation, average, "avg_filter", **options),
            [image, channels],
            [device.allocate(pixels.shape, pixels.dtype)],
        )
    if pixels.dtype.kind == "f":
        work = replace(work, rtol=0.0, atol=FLOAT_ATOL)
    return replace(
        work,
        expect=expect,
        items=pixels.size // channels,
        bytes=2 * pixels.nbytes,
        flops=FLOPS_PER_SAMPLE * pixels.size,
        info={"arithmetic": pixels.dtype.name},
    )


@built_in("opencv", "opencv_blur", "cupy", validate=validate, memory=memory_needed)
def avg_filter(
    device: Device,
    implementation: str,
    width: Size = 4096,
    height: Size = 2048,
    channels: Annotated[int, Range(1, 2**16)] = 4,
    dtype: Literal["uint32", "float32"] = "uint32",
    pattern: Literal["random", "checker"] = "random",
    seed: Seed = 0,
) -> Work:
    """A 3 x 3 average of an interleaved image with repeated edges, in the image's own type."""
    image = device.allocate((height, width * channels), dtype)
    work = average_work(device, implementation, image, channels)
    if pattern == "checker":
        pixels = image.array.reshape(height, width, channels)
        pixels[0::2, 1::2] = pixels[1::2, 0::2] = 6
        return work

    random = np.random.default_rng(seed)

    def draw() -> None:
        if dtype == "float32":
            random.random(dtype=np.float32, out=image.array)
        else:
            image.array[...] = random.integers(0, 2**32, image.array.shape, np.uint32)

    draw()
    return replace(work, refresh=draw)
