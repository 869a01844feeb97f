// A small seeded generator (SplitMix64, by Steele, Lea and Flood).
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace sluice::detail {

class RandomSource {
 public:
  explicit RandomSource(std::uint64_t seed) noexcept : state_(seed) {}

  /// A number from 0 to `bound` - 1.
  std::uint64_t below(std::uint64_t bound) noexcept {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return (bits ^ (bits >> 31U)) % bound;
  }

  /// A size from 1 to `most`, with small ones as likely as large ones.
  std::uint64_t size(std::uint64_t most) noexcept {
    const std::uint64_t magnitude = std::uint64_t{2} << below(std::bit_width(most));
    return 1 + below(std::min(most, magnitude));
  }

  /// A number from 0 up to 1.
  double fraction() noexcept {
    constexpr std::uint64_t grain = std::uint64_t{1} << 53U;
    return static_cast<double>(below(grain)) / static_cast<double>(grain);
  }

 private:
  std::uint64_t state_;
};

}  // namespace sluice::detail
