#include <cstdio>
#include <string>

#include "sieve.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: count_primes LIMIT\n", stderr);
    return 2;
  }
  std::printf("%zu\n", count_primes_below(std::stoul(argv[1])));
}
