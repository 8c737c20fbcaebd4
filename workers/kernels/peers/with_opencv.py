"""OpenCV on the CPU."""

from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from benchyard.definition import Function, skip
from benchyard.work import Work
from benchyard.workers.devices.device import Device

_MOST_CHANNELS = 128


def avg_filter(device: Device, image: NDArray[Any]) -> Work:
    """`filter2D`, which on a large image is the fastest of its filters."""
    ninths = np.full((3, 3), 1 / 9, np.float32)
    return _filtering(device, image, cv2.filter2D, ddepth=-1, kernel=ninths)


def avg_filter_blur(device: Device, image: NDArray[Any]) -> Work:
    """`blur`, the usual call. It keeps running sums, on one thread."""
    return _filtering(device, image, cv2.blur, ksize=(3, 3))


def _filtering(device: Device, image: NDArray[Any], function: Function, **options: Any) -> Work:
    """`image` is (height, width, channels)."""
    if image.dtype != np.float32:
        skip("OpenCV has no filter that wraps and truncates as uint32 does; use dtype=float32")
    if image.shape[2] > _MOST_CHANNELS:
        skip(f"OpenCV takes up to {_MOST_CHANNELS} channels")
    cv2.setNumThreads(device.threads)
    output = device.allocate(image.shape, image.dtype).array
    run = partial(function, image, dst=output, borderType=cv2.BORDER_REPLICATE, **options)
    return Work(run, outputs=[output.reshape(len(image), -1)])
