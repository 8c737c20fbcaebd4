"""Benchmarks that go wrong in every way, installed as a third party's plug-in would be."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import benchyard


def double_and_add(values, errors, output, count):
    output[:count] = 2 * values + errors


@benchyard.benchmark(devices=["cpu", "gpu", "dsp"])
def broken_kernel(device, fault: str, dtype: str = "float32"):
    import numpy as np

    if device.kind == "gpu":
        import sample_triton_kernels

        kernel = device.compile(sample_triton_kernels.double_and_add, grid=(1,), BLOCK=128)
    else:
        kernel = device.compile(double_and_add)
    values, errors, doubled, elsewhere = (device.allocate(100, dtype) for _ in range(4))
    errors.array[70] = {"high": 1, "low": -1, "nan": np.nan}.get(fault, 0)
    # The right answer is there already, as a previous run might have left it.
    values.array[:], doubled.array[:] = np.arange(100), 2 * np.arange(100)
    launch = kernel.bind(values, errors, elsewhere if fault == "unwritten" else doubled, 100)
    return benchyard.Work(
        launch,
        expect=lambda: values.array * 2,
        outputs=[doubled],
        upload=lambda: device.upload(values, errors),
        download=lambda: device.download(doubled),
    )


@benchyard.benchmark
def misbehave(how: str):
    def run():
        if how == "raise":
            raise ValueError("planted \0 fault")
        if how == "segfault":
            ctypes.string_at(0)
        if how == "exit":
            print("last words", file=sys.stderr)
            os._exit(7)
        if how == "hang":
            time.sleep(1000)
        if how == "hog":
            held = []
            while len(held) < 200:
                held.append(b"x" * 2**24)
                time.sleep(0.01)
        if how == "flood":
            while True:
                print("x" * 1000)

    if how == "skip":
        benchyard.skip("not today")
    if how == "orphan":
        daemon = [sys.executable, "-c", "import os, time; os.fork() or time.sleep(1000)"]
        subprocess.run(daemon, start_new_session=True, check=True)
    return benchyard.Work(run, info={"nan": float("nan")} if how == "nan_info" else {})


@benchyard.benchmark(devices=["cpu", "dsp"])
def nap(seconds: float = 0.01, number: int = 0, marker: str = ""):
    """Leaves a daemon behind, and appends its process id to the file `marker` once it runs."""
    if marker:
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(1000)"], process_group=0)
        with Path(marker).open("a") as file:
            print(os.getpid(), file=file)
    started = time.time()
    time.sleep(seconds)
    return benchyard.Work(lambda: 1, expect=lambda: 1, info={"span": [started, time.time()]})


@benchyard.benchmark
def surroundings():
    import numpy as np

    np.ones((300, 300)) @ np.ones((300, 300))
    seen = {
        "cores": sorted(os.sched_getaffinity(0)),
        "threads": len(list(Path("/proc/self/task").iterdir())),
        "variables": dict(os.environ),
    }
    return benchyard.Work(lambda: None, info=seen)


@benchyard.benchmark
def interpreters(record: str):
    with Path(record).open("a") as file:
        print(os.getppid(), hash("seeded afresh in each interpreter"), file=file)
    return lambda: None


@benchyard.benchmark
def remembers():
    values, memory = [1], []

    def total():
        memory.append(memory[0] if memory else sum(values))
        del memory[1:]
        return memory[0]

    return benchyard.Work(total, expect=lambda: sum(values), refresh=lambda: values.append(2))


@benchyard.benchmark
def sorts_in_place(record: str):
    values = [3, 1, 2]

    def run():
        assert values == [3, 1, 2]
        values.sort()
        return values

    def reset():
        values[:] = [3, 1, 2]

    yield benchyard.Work(run, reset=reset, expect=lambda: sorted(values))
    Path(record).write_text("cleaned up")
