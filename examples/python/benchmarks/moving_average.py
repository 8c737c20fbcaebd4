import numpy as np
import smoothing

import benchyard

KERNELS = {"convolution": smoothing.by_convolution, "running_sum": smoothing.by_running_sum}


@benchyard.benchmark(
    params={"length": [1_000, 100_000], "width": [4, 256]}, implementations=list(KERNELS)
)
def moving_average(length, width, implementation):
    kernel = KERNELS[implementation]
    random = np.random.default_rng(0)
    signal = random.random(length)
    windows = np.lib.stride_tricks.sliding_window_view(signal, width)
    return benchyard.Work(
        lambda: kernel(signal, width),
        expect=lambda: windows.mean(axis=1),
        refresh=lambda: random.random(out=signal),
        items=length,
    )
