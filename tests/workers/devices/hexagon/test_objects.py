"""Users' object files: their arguments, their mistakes, and the memory that they may touch."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import psutil
import pytest

from benchyard.definition import Skipped
from benchyard.errors import Refused
from benchyard.workers.devices.dsp.device import DspError
from benchyard.workers.devices.region import Region

POKE = "void f(char *memory, int at) { memory[at] = 1; }"


def test_numbers_arrive_in_registers_and_on_the_stack(dsp, kernel):
    source = """void f(double *out, long long a, float b, double c, int d, unsigned e, double g,
                       short h) {
        double all[] = {a, b, c, d, e, g, h};
        for (int i = 0; i < 7; i++) out[i] = all[i];
    }"""
    numbers = np.int64(-(2**40)), 0.5, np.float64(0.1), -3, 2**32 - 1, np.float64(7), np.int16(-2)
    out = dsp.allocate(7, "f8")
    dsp.wait(dsp.submit(kernel(source), out, *numbers))
    assert out.array.tolist() == list(numbers)


def test_objects_are_linked_together_and_keep_their_static_data(dsp, compile_c):
    counter = compile_c("static int calls, step = 5; int next(void) { return calls += step++; }")
    caller = compile_c("int next(void); void f(int *out) { *out = next(); }")
    out = dsp.allocate(1, "i4")
    launch = dsp.link(caller, counter, function="f").bind(out)
    launch()
    dsp.wait(launch())
    assert out.array[0] == 11


def test_static_data_that_starts_as_zeros_is_each_kernels_own(dsp, kernel):
    source = "void f(int *out) { static volatile int x[50000]; *out = x[49999] += %d; }"
    kernels, out = [kernel(source % step) for step in (1, 10)], dsp.allocate(1, "i4")
    for each, expected in zip(kernels * 2, (1, 10, 2, 20), strict=True):
        dsp.wait(dsp.submit(each, out))
        assert out.array[0] == expected


def test_a_submission_returns_before_the_work_is_done(dsp, kernel):
    flags = dsp.allocate(2, "i4")
    fence = dsp.submit(kernel("void f(volatile int *x) { while (!x[0]); x[1] = 1; }"), flags)
    flags.array[0] = 1
    dsp.wait(fence)
    assert flags.array[1] == 1


@pytest.mark.parametrize(
    ("at", "message"),
    [
        (100, r"overwrote 1 bytes after its buffer of \(100,\) uint8"),
        (-1, "overwrote 1 bytes before"),
        (128, "SIGSEGV: the kernel reached outside its buffers"),
        (-(2**16), "SIGSEGV"),
    ],
)
def test_a_write_outside_a_buffer_is_an_error(dsp, kernel, at, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    poke, buffer = kernel(POKE), dsp.allocate(100, np.uint8)
    dsp.wait(dsp.submit(poke, buffer, 99))
    with pytest.raises(DspError, match=message):
        dsp.wait(dsp.submit(poke, buffer, at))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("on_heap", [False, True])
def test_a_read_only_buffer_cannot_be_written(dsp, kernel, on_heap):
    view = np.zeros(8, np.uint8) if on_heap else Region.shared(8).view(0, 8, np.uint8)
    view.flags.writeable = False
    with pytest.raises(DspError, match="read-only"):
        dsp.wait(dsp.submit(kernel(POKE), dsp.wrap(view), 0))


def test_a_buffer_must_be_as_aligned_as_the_function_needs(dsp, kernel):
    region = Region.file(200_000)
    view = region.view(100_002, 4, np.uint8)
    with pytest.raises(Refused, match="argument 1 lies 34 bytes past a multiple of 128"):
        kernel(POKE).bind(dsp.wrap(view), 3)
    poke = kernel(POKE, alignment=1)
    dsp.wait(dsp.submit(poke, dsp.wrap(view), 3))
    assert view.tolist() == [0, 0, 0, 1]
    with pytest.raises(Refused, match="2 bytes past a multiple of 4"):
        poke.bind(dsp.wrap(region.view(2, 1, "f4")), 0)
    with pytest.raises(Refused, match="not contiguous"):
        poke.bind(dsp.wrap(view[::2]), 0)
    with pytest.raises(TypeError, match="argument 1 must be a buffer"):
        poke.bind(view, 0)


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ("void g(void) {}", ["-G0"], "symbol not found: f"),
        (
            "float sinf(float); void f(float *x) { *x = sinf(*x); }",
            ["-G0"],
            "undefined symbol: sinf",
        ),
        ("long long f(void) { return 0x123456789abc; }", ["-G8", "-fno-pic"], "-G0"),
        (
            'void f(void) {} __attribute__((constructor)) void g(void) { __asm__("nop"); }',
            ["-G0"],
            "constructors",
        ),
    ],
)
def test_what_cannot_be_linked_says_why(dsp, compile_c, source, flags, message):
    with pytest.raises(Refused, match=message):
        dsp.link(compile_c(source, flags), function="f")


def test_a_file_for_the_host_is_refused(dsp):
    with pytest.raises(Refused, match="is not a Hexagon object file"):
        dsp.link(sys.executable, function="main")


def test_buffers_may_take_two_gibibytes_and_dropped_ones_make_room(dsp, kernel):
    poke, descriptors = kernel(POKE), set()
    for _ in range(4):
        held = dsp.allocate(2**31, np.uint8)
        dsp.wait(dsp.submit(poke, held, 2**31 - 1))
        assert held.array[-1] == 1
        with pytest.raises(Skipped, match="more than the 2 GiB"):
            dsp.allocate(1, np.uint8)
        del held
        descriptors.add(psutil.Process().num_fds())
    assert len(descriptors) == 1


def test_llvmlite_is_needed_and_so_recorded_even_if_all_is_cached(dsp):
    dsp.version()
    program = f"""
import sys
from pathlib import Path
from benchyard.workers.devices.dsp.hexagon.linker import Linker
Linker("false", Path({str(dsp.cache)!r})).server()
assert "llvmlite" in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_linked_image_is_reused_until_its_object_changes(dsp, compile_c, tmp_path):
    path = tmp_path / "kernel.o"
    for answer in (1, 2):
        path.write_bytes(compile_c(f"void f(int *out) {{ *out = {answer}; }}").read_bytes())
        with closing(type(dsp)(dsp.spec, 1, dsp.cache)) as first:
            first.link(path, function="f")
        without_linker = replace(dsp.spec, facts=dsp.spec.facts | {"linker": "false"})
        with closing(type(dsp)(without_linker, 1, dsp.cache)) as second:
            out = second.allocate(1, "i4")
            second.wait(second.submit(second.link(path, function="f"), out))
        assert out.array[0] == answer
