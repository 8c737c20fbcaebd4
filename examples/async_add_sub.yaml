# Bind, submit, wait and read, once and ten times over.
project: examples
name: async_add_sub
devices: [cpu, dsp]
benchmarks:
  - name: async_add_sub
    params: {iterations: [1, 10]}
