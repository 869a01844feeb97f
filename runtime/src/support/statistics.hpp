// What would limit the runtime on many cores, for the benchmark. Only builds with -DSLUICE_TEST_STATISTICS count it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "threads.hpp"

namespace sluice::detail {

#ifdef SLUICE_TEST_STATISTICS
inline constexpr bool keeps_statistics = true;
#else
inline constexpr bool keeps_statistics = false;
#endif

enum class Statistic : std::uint8_t {
  locked_nanoseconds,  // under a lock that holds up all the workers of a graph, or of the pool
  router_nanoseconds,  // in splits, joins and teleport merges, each of which one thread runs at a time
  shared_updates,      // atomic read-modify-writes on words that several threads update
  batches,             // of actions; also tasks that were offered, and chunks of loops
  count,
};

inline std::array<std::atomic<std::int64_t>, static_cast<std::size_t>(Statistic::count)> statistics{};

inline void tally(Statistic statistic, std::int64_t amount = 1) noexcept {
  if constexpr (keeps_statistics) statistics[static_cast<std::size_t>(statistic)] += amount;
}

class Stopwatch {
 public:
  void start() noexcept {
    if constexpr (keeps_statistics) start_ = now();
  }
  void stop(Statistic statistic) const noexcept {
    if constexpr (keeps_statistics) tally(statistic, (now() - start_).count());
  }

 private:
  Time start_;
};

}  // namespace sluice::detail
