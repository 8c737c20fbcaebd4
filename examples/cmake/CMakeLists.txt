cmake_minimum_required(VERSION 3.16)
project(primes CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(benchmark REQUIRED)

add_library(sieve sieve.cpp)

add_executable(count_primes count_primes.cpp)
target_link_libraries(count_primes PRIVATE sieve)

add_executable(sieve_bench sieve_bench.cpp)
target_link_libraries(sieve_bench PRIVATE sieve benchmark::benchmark_main)
