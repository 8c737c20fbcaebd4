# The cross-entropy sweep for a GPU. Without a card, write `gpu:emulated` for `gpu`.
project: examples
name: sparse_xent_gpu
devices: [gpu]
benchmarks:
  - name: sparse_xent
    params: {batch: [16, 32, 64], classes: [10000, 30000, 100000]}
    cases: [{batch: 8, classes: 1000000}]
