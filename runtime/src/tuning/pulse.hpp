// Measures the pulse: the elements that sinks finish in a second.
#pragma once

#include <cstdint>
#include <optional>

#include "../support/threads.hpp"

namespace sluice::detail {

struct Reading {
  Time time;
  std::uint64_t events = 0;  // since the program began
  Nanoseconds starved{};     // the time, since then, in which it only waited for a blocked source
  bool is_drained = true;    // no element is left of those that were buffered when values last changed
};

class Pulse {
 public:
  static constexpr std::uint64_t least_events = 16;
  static constexpr Nanoseconds least_time = std::chrono::milliseconds(20);
  /// What waits for its turn at a join may never drain.
  static constexpr Nanoseconds longest_drain = std::chrono::seconds(1);

  /// Values have changed, so the next measurement waits for the buffers to drain.
  void restart(const Reading& reading) noexcept {
    changed_ = reading.time;
    start_.reset();
  }

  /// Gives events for each second when a measurement ends. The next one then begins.
  std::optional<double> poll(const Reading& reading) noexcept;

 private:
  Time changed_;
  std::optional<Reading> start_;
  std::uint64_t last_events_ = 0;
};

}  // namespace sluice::detail
