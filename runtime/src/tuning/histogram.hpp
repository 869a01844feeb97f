// Counts times in buckets that widen with their size, as in HdrHistogram, so that percentiles need no samples kept.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "../support/threads.hpp"

namespace sluice::detail {

/// Any thread may add to it.
class Histogram {
 public:
  void add(Nanoseconds time, std::uint64_t count) noexcept {
    counts_[bucket_of(static_cast<std::uint64_t>(std::max<Nanoseconds::rep>(time.count(), 0)))].fetch_add(
        count, std::memory_order_relaxed);
  }

  std::uint64_t total() const noexcept {
    std::uint64_t sum = 0;
    for (const auto& count : counts_) sum += count.load(std::memory_order_relaxed);
    return sum;
  }

  /// A time that this share of the counts does not exceed. It is at most a sixteenth above the least such time.
  Nanoseconds quantile(double share) const noexcept {
    const double wanted = share * static_cast<double>(total());
    std::uint64_t sum = 0;
    std::size_t bucket = 0;
    while (bucket + 1 < counts_.size() && static_cast<double>(sum += counts_[bucket]) < wanted) ++bucket;
    return Nanoseconds(last_of(bucket));
  }

 private:
  // A bucket holds the times that agree in their length in bits, and in their five leading bits.
  static constexpr std::size_t in_octave = 16;
  static constexpr int leading_bits = 5;

  static std::size_t bucket_of(std::uint64_t time) noexcept {
    const auto shift = static_cast<std::size_t>(std::max(0, static_cast<int>(std::bit_width(time)) - leading_bits));
    return (shift * in_octave) + (time >> shift);
  }
  static std::uint64_t last_of(std::size_t bucket) noexcept {
    const std::size_t shift = std::max<std::size_t>(bucket / in_octave, 1) - 1;
    return ((bucket - (shift * in_octave) + 1) << shift) - 1;
  }

  std::array<std::atomic<std::uint64_t>, 60 * in_octave> counts_{};
};

}  // namespace sluice::detail
