#include <benchmark/benchmark.h>

#include "sieve.h"

static void BM_Sieve(benchmark::State& state) {
  const auto limit = state.range(0), expected = state.range(1);
  std::size_t count = 0;
  for (auto _ : state) {
    count = count_primes_below(limit);
    benchmark::ClobberMemory();
  }
  // Benchyard cannot see a command's answer, so the harness checks it.
  if (count != static_cast<std::size_t>(expected)) state.SkipWithError("wrong number of primes");
  state.SetItemsProcessed(state.iterations() * limit);
}
BENCHMARK(BM_Sieve)->Args({1'000, 168})->Args({1'000'000, 78'498});
