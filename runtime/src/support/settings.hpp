// The environment variables that a compiled program reads.
#pragma once

#include <cstdint>
#include <string>

namespace sluice::detail {

enum class Strategy : std::uint8_t { automatic, off, nelder_mead, hill_climb, anneal, chaos };

/// As SLUICE_TUNE spells it.
const char* name_of(Strategy strategy) noexcept;

inline constexpr int most_threads = 4096;

struct Settings {
  int cores = 1;
  int threads = 1;
  bool threads_are_fixed = false;
  Strategy strategy = Strategy::automatic;
  std::uint64_t chaos_seed = 0;

  /// Takes the values of SLUICE_THREADS and SLUICE_TUNE, or null. Reports bad ones on standard error.
  static Settings parse(const char* threads, const char* tune);

  /// How many threads it pays to run at once. Chaos runs them all, to meet more interleavings.
  int parallelism() const noexcept { return is_chaotic() || threads < cores ? threads : cores; }
  /// Whether a source can spare its core, and so leaves the lanes of a split to other threads.
  bool has_many_cores() const noexcept { return parallelism() > 4; }
  bool is_chaotic() const noexcept { return strategy == Strategy::chaos; }
  bool searches_everything() const noexcept { return strategy > Strategy::off && strategy < Strategy::chaos; }
};

/// The process's settings, read at the first statement.
const Settings& settings();

/// The value of a variable, or an empty string.
std::string environment(const char* variable);

/// Writes one line to standard error, whatever the text holds.
void complain(std::string text);

}  // namespace sluice::detail
