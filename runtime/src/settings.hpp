// The environment variables that a compiled program reads.
#pragma once

#include <cstdint>
#include <optional>

namespace sluice::detail {

struct Settings {
  int threads = 1;
  bool threads_are_fixed = false;
  std::optional<std::uint64_t> chaos_seed;

  /// Takes the values of SLUICE_THREADS and SLUICE_TUNE, or null. Reports bad ones on standard error.
  static Settings parse(const char* threads, const char* tune);
};

/// The process's settings, read at the first statement.
const Settings& settings();

/// A small seeded generator (SplitMix64, by Steele, Lea and Flood) for chaotic tuning.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) noexcept : state_(seed) {}

  /// A number from 0 to `sides` - 1.
  std::uint64_t roll(std::uint64_t sides) noexcept;

  /// A size from 1 to `most`, with small ones as likely as large ones.
  std::uint64_t size(std::uint64_t most) noexcept;

 private:
  std::uint64_t state_;
};

}  // namespace sluice::detail
