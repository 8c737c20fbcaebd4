# A query that the host answers, beside one that crosses to the device and back.
project: examples
name: call_overhead
devices: [cpu, dsp]
benchmarks:
  - name: call_overhead
