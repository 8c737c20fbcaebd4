"""A Numba function, which becomes HVX code on a Hexagon with no C toolchain."""

import numba
import numpy as np

import benchyard


@numba.njit
def subtract_frames(first, second, output):
    height, width = output.shape
    for y in range(height):
        for x in range(width):
            a, b = first[y, x], second[y, x]
            output[y, x] = max(a, b) - min(a, b)


@benchyard.benchmark(devices=["cpu", "dsp"])
def difference(device, width=2048, height=256):
    frames = np.random.default_rng(0).integers(0, 256, (2, height, width), np.uint8)
    first, second = map(device.wrap, frames)
    output = device.allocate((height, width), np.uint8)
    return benchyard.Work(
        device.compile(subtract_frames).bind(first, second, output),
        expect=lambda: np.ptp(frames, axis=0),
        outputs=[output],
        upload=lambda: device.upload(first, second),
        download=lambda: device.download(output),
        items=width * height,
    )
