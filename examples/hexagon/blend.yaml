source:
  setup: clang-19 --target=hexagon -mv66 -mhvx -G0 -O2 -c blend.c
devices: [dsp:hexagon]
benchmarks:
  - file: blend.py
