# Square products, a ragged one, and a transposed one with offsets.
project: examples
name: quantized_matmul
devices: [cpu, dsp]
benchmarks:
  - name: quantized_matmul
    cases:
      - {m: 256, n: 256, k: 256}
      - {m: 1024, n: 1024, k: 1024}
      - {m: 1001, n: 777, k: 515}
      - {transpose_a: true, a_min: -12, a_max: 243, b_min: 1, b_max: 256}
