# Weights at unaligned offsets in shared memory, in a file and on the heap.
project: examples
name: memory_add
devices: [cpu, dsp]
benchmarks:
  - name: memory_add
    params: {memory: [shared, file, heap]}
