"""A C function, from the object file that the job's `setup` builds."""

import numpy as np

import benchyard


@benchyard.benchmark(devices=["dsp"])
def blend(device, width=4096, height=256):
    pixels = np.random.default_rng(0).integers(0, 256, (2, height, width), np.uint8)
    a, b = map(device.wrap, pixels)
    output = device.allocate((height, width), np.uint8)
    return benchyard.Work(
        device.link("blend.o", function="blend").bind(a, b, output, width, height),
        expect=lambda: ((pixels.sum(axis=0) + 1) // 2).astype(np.uint8),
        outputs=[output],
        upload=lambda: device.upload(a, b),
        download=lambda: device.download(output),
    )
