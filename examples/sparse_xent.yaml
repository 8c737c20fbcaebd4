# The cross-entropy sweep for a CPU. The one for a GPU is sparse_xent_gpu.yaml.
project: examples
name: sparse_xent
threads: [1, all]
benchmarks:
  - name: sparse_xent
    params: {batch: [16, 32, 64], classes: [10000, 100000]}
    cases: [{batch: 8, classes: 1000000}]
