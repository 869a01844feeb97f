// The work that ranks.xcpp and its twin in plain MPI share.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdio>

#include "workloads.hpp"

namespace bench {

inline constexpr std::size_t large_element = std::size_t{1} << 20U;

/// A chain of dependent multiplications.
[[gnu::noinline]] inline Word churn(Word x, Word rounds) {
  for (Word round = 0; round < rounds; ++round) x = scramble(x * 0x9e3779b97f4a7c15U);
  return x;
}

/// Prints the seconds that a job takes, and its hash.
template <class Job>
void print_timed(Job job) {
  const auto start = std::chrono::steady_clock::now();
  const Word hash = job();
  std::printf("%.6f %lu\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), hash);
}

}  // namespace bench
