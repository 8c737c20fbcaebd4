"""The mean of each `width` neighbours in a signal, in two ways."""

import numpy as np


def by_convolution(signal, width):
    return np.convolve(signal, np.full(width, 1 / width), mode="valid")


def by_running_sum(signal, width):
    sums = np.concatenate(([0], np.cumsum(signal)))
    return (sums[width:] - sums[:-width]) / width
