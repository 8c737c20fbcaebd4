import cupy
import reference

import benchyard

# One warp for each row.
SOURCE = r"""
extern "C" __global__ void softmax(const float* logits, float* out, int columns) {
    logits += (size_t)blockIdx.x * columns;
    out += (size_t)blockIdx.x * columns;
    float peak = logits[0], total = 0;
    for (int x = threadIdx.x; x < columns; x += 32) peak = fmaxf(peak, logits[x]);
    for (int lane = 16; lane; lane /= 2) peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, lane));
    for (int x = threadIdx.x; x < columns; x += 32) total += expf(logits[x] - peak);
    for (int lane = 16; lane; lane /= 2) total += __shfl_xor_sync(~0u, total, lane);
    for (int x = threadIdx.x; x < columns; x += 32) out[x] = expf(logits[x] - peak) / total;
}
"""


@benchyard.benchmark(params=reference.SIZES, devices=["gpu"])
def cupy_softmax(rows, columns):
    host = reference.random_logits(rows, columns)
    logits = cupy.asarray(host)
    out = cupy.empty_like(logits)
    kernel, arguments = cupy.RawKernel(SOURCE, "softmax"), (logits, out, cupy.int32(columns))
    return benchyard.Work(
        lambda: kernel((rows,), (32,), arguments),
        outputs=[out],
        expect=lambda: reference.softmax(host),
        bytes=2 * host.nbytes,
    )
