# A 4096 x 2048 image of four channels. On a machine with a card, write `gpu` for `gpu:emulated`.
project: examples
name: avg_filter
devices: [cpu, gpu:emulated]
benchmarks:
  - name: avg_filter
    params: {dtype: [uint32, float32]}
    cases: [{pattern: checker}]
