project: primes
source:
  setup: cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build --parallel
benchmarks:
  # Each of the binary's cases becomes a result.
  - command: [./build/sieve_bench]
    format: google-benchmark
  # With no `format`, the whole process is timed.
  - name: count_primes
    command: [./build/count_primes, "{limit}"]
    params: {limit: [100_000, 10_000_000]}
