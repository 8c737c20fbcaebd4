# Every built-in at its default size. On a machine with a card, write `gpu` for `gpu:emulated`.
project: examples
name: all
devices: [cpu, gpu:emulated, dsp]
benchmarks:
  - name: noop
  - name: call_overhead
  - name: quantized_matmul
  - name: sparse_xent
  - name: memory_add
  - name: avg_filter
  - name: async_add_sub
