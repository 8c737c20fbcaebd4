"""One Halide pipeline, scheduled for whichever device the job names."""

import halide as hl
import numpy as np

import benchyard


def pipeline(device):
    image, amount = hl.ImageParam(hl.UInt(8), 2, "image"), hl.Param(hl.UInt(8), "amount")
    x, y, thread = hl.vars("x y thread")
    brighter = hl.Func("brighter")
    brighter[x, y] = hl.saturating_add(image[x, y], amount)
    if device.kind == "gpu":
        brighter.gpu_tile(x, thread, 128).gpu_blocks(y)
    else:
        brighter.vectorize(x, device.target.natural_vector_size(hl.UInt(8)))
    return brighter, [image, amount]


@benchyard.benchmark(devices=["cpu", "gpu", "dsp"])
def brighten(device, width=1920, height=1080):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width), np.uint8)
    image, output = device.wrap(pixels), device.allocate(pixels.shape, np.uint8)
    return benchyard.Work(
        device.compile(*pipeline(device)).bind(image, 40, output),
        expect=lambda: np.minimum(pixels, 255 - 40) + 40,
        outputs=[output],
        upload=lambda: device.upload(image),
        download=lambda: device.download(output),
        items=pixels.size,
    )
