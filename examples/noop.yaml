# The least time that the harness can report.
project: examples
name: noop
benchmarks:
  - name: noop
