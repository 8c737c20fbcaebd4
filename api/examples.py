"""The jobs that the OpenAPI document shows. A test plans each of them."""

from fastapi.openapi.models import Example

JOBS = {
    "smallest": Example(
        summary="One benchmark at its default size, on the CPU",
        value={"benchmarks": [{"name": "sparse_xent"}]},
    ),
    "sweep": Example(
        summary="A grid and one more case, on one thread and on all",
        value={
            "project": "kernels",
            "threads": [1, "all"],
            "benchmarks": [
                {
                    "name": "sparse_xent",
                    "params": {"batch": [16, 32, 64], "classes": [10_000, 100_000]},
                    "cases": [{"batch": 8, "classes": 1_000_000}],
                }
            ],
            "measure": {"precision": 0.01, "max_seconds": 10},
        },
    ),
    "devices": Example(
        summary="The same work on three kinds of device, ahead of the queue",
        value={
            "priority": 10,
            "devices": ["cpu", {"kind": "gpu", "model": "*H100*"}, "dsp:model"],
            "benchmarks": [{"name": "quantized_matmul", "params": {"m": 512, "n": 512, "k": 512}}],
        },
    ),
}
