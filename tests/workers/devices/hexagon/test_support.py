"""The library that kernels are linked with, against NumPy."""

import numpy as np
import pytest

COUNT = 4000
ELEMENTWISE = "void f(T *a, T *b, T *out, int n) { for (int i = 0; i < n; i++) out[i] = %s; }"
C_TYPES = {
    "i4": "int",
    "u4": "unsigned",
    "i8": "long long",
    "u8": "unsigned long long",
    "f4": "float",
    "f8": "double",
}


def apply(dsp, kernel, expression, a, b):
    source = f"typedef {C_TYPES[a.dtype.str[1:]]} T; {ELEMENTWISE % expression}"
    out = dsp.allocate(a.shape, a.dtype)
    dsp.wait(dsp.submit(kernel(source), dsp.wrap(a), dsp.wrap(b), out, a.size))
    return out.array


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "u8"])
def test_integer_division(dsp, kernel, dtype):
    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    a, b = random.integers(limits.min, limits.max, (2, COUNT), dtype, endpoint=True)
    b >>= random.integers(0, limits.bits, COUNT, dtype)
    a[:4], b[:4] = [limits.min, limits.max, limits.max, 0], [1, 1, limits.max, 7]
    b[b == 0] = 1
    remainder = np.fmod(a, b)
    np.testing.assert_array_equal(apply(dsp, kernel, "a[i] % b[i]", a, b), remainder)
    np.testing.assert_array_equal(apply(dsp, kernel, "a[i] / b[i]", a, b), (a - remainder) // b)


@pytest.mark.parametrize(
    ("expression", "reference"),
    [
        ("a[i] / b[i]", np.divide),
        ("__builtin_sqrtf(a[i])", lambda a, _: np.sqrt(a)),
        ("__builtin_floorf(a[i])", lambda a, _: np.floor(a)),
        ("__builtin_ceilf(a[i])", lambda a, _: np.ceil(a)),
        ("__builtin_truncf(a[i])", lambda a, _: np.trunc(a)),
        ("__builtin_roundf(a[i])", lambda a, _: np.trunc(a + np.copysign(0.5, a, dtype="f8"))),
    ],
)
def test_floats_are_right_to_the_bit(dsp, kernel, expression, reference):
    edges = np.array(
        [0, 1e-45, 1e-39, 0.49999997, 0.5, 1, 2.5, 4, 2**23 - 0.5, 3e38, np.inf, np.nan], "f4"
    )
    pairs = np.reshape(np.meshgrid(*[np.concatenate([edges, -edges])] * 2), (2, -1))
    any_bits = np.random.default_rng(0).integers(0, 2**32, (2, COUNT), "u4").view("f4")
    a, b = np.concatenate([pairs, any_bits], axis=1)
    with np.errstate(all="ignore"):
        expected = reference(a, b).astype("f4")
    got = apply(dsp, kernel, expression, a, b)
    np.testing.assert_array_equal(got, expected)
    assert (np.signbit(got) == np.signbit(expected))[~np.isnan(expected)].all()


@pytest.mark.parametrize(("operator", "reference"), [("*", np.multiply), ("/", np.divide)])
def test_doubles_are_right_to_the_bit(dsp, kernel, operator, reference):
    limits, random = np.finfo("f8"), np.random.default_rng(0)
    edges = np.array([0, 5e-324, 1.5e-323, limits.tiny, 0.5, 1, 1 + limits.eps, 1.5, 2, limits.max])
    edges = np.concatenate([edges, [np.inf, np.nan]])
    pairs = np.reshape(np.meshgrid(*[np.concatenate([edges, -edges])] * 2), (2, -1))
    any_bits = random.integers(0, 2**64, (2, COUNT), "u8").view("f8")
    near_underflow = random.random((2, COUNT)) * [[1e-308], [4]]
    a, b = np.concatenate([pairs, any_bits, near_underflow], axis=1)
    with np.errstate(all="ignore"):
        expected = reference(a, b)
    actual = apply(dsp, kernel, f"a[i] {operator} b[i]", a, b)
    np.testing.assert_array_equal(actual, expected)
    assert (np.signbit(actual) == np.signbit(expected))[~np.isnan(expected)].all()


def test_copies_and_fills_at_any_offset(dsp, kernel):
    move = kernel(
        """void f(char *all, int to, int from, int size, int fill) {
            if (fill) __builtin_memset(all + to, from, size);
            else __builtin_memmove(all + to, all + from, size);
        }"""
    )
    random, memory = np.random.default_rng(0), dsp.allocate(100, np.uint8)
    for to, source, size, fill in random.integers(0, [20, 20, 80, 2], (1000, 4)).tolist():
        memory.array[...] = expected = random.integers(0, 256, 100, np.uint8)
        expected[to : to + size] = source if fill else expected[source : source + size].copy()
        dsp.wait(dsp.submit(move, memory, to, source, size, fill))
        np.testing.assert_array_equal(memory.array, expected)


def test_registers_survive_the_routines_that_save_them(dsp, compile_c):
    names = [f"v{number}" for number in range(10)]
    loads = "".join(f"int {name} = x[{number}];" for number, name in enumerate(names))
    total = " ^ ".join(f"({name} << {number})" for number, name in enumerate(names))
    path = compile_c(
        f"""
        __attribute__((noinline)) void store(int *to, int value) {{ *to = value; }}
        __attribute__((noinline)) void f(volatile int *x, int *out, int depth) {{
            {loads}
            if (depth) f(x + 1, out + 1, depth - 1);
            if (depth == 1) {{ out[0] = {total}; return; }}
            store(out, {total});
        }}""",
        ("-G0", "-Os"),
    )
    assert b"__save_r16_through_r27" in path.read_bytes()
    assert b"_and_deallocframe_before_tailcall" in path.read_bytes()
    x, out = np.random.default_rng(0).integers(0, 2**20, 14, "i4"), dsp.allocate(4, "i4")
    dsp.wait(dsp.submit(dsp.link(path, function="f"), dsp.wrap(x), out, 3))
    expected = [np.bitwise_xor.reduce(x[start:][:10] << np.arange(10)) for start in range(4)]
    assert out.array.tolist() == expected


@pytest.mark.halide
def test_a_pipeline_with_halides_maths_and_a_heap_allocation(dsp):
    import halide as hl

    values, x = hl.ImageParam(hl.Float(32), 1, "values"), hl.Var("x")
    root, out = hl.funcs("root out")
    root[x] = hl.sqrt(values[x])
    out[x] = hl.exp(root[x]) / hl.log(values[x]) + hl.round(values[x])
    root.compute_root()
    given, answer = np.linspace(2, 50, 1001, dtype="f4"), dsp.allocate(1001, "f4")
    dsp.wait(dsp.submit(dsp.compile(out), dsp.wrap(given), answer))
    expected = np.exp(np.sqrt(given)) / np.log(given) + np.round(given)
    np.testing.assert_allclose(answer.array, expected, rtol=1e-5)
