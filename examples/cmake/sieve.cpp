#include "sieve.h"

#include <vector>

std::size_t count_primes_below(std::size_t limit) {
  std::vector<char> composite(limit);
  std::size_t count = 0;
  for (std::size_t n = 2; n < limit; ++n) {
    if (composite[n]) continue;
    ++count;
    for (std::size_t multiple = n * n; multiple < limit; multiple += n) composite[multiple] = 1;
  }
  return count;
}
