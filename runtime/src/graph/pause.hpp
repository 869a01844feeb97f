// Spaces out a chore by what it costs, so that it takes a small share of a graph's time however large that is.
#pragma once

#include <algorithm>

#include "../support/sync.hpp"

namespace sluice::detail {

class Pause {
 public:
  /// The pause is so many times as long as the chore, though past 8 ms at most 8 times.
  explicit Pause(int times_as_long) noexcept : times_as_long_(times_as_long) {}

  bool is_over(Time time) const noexcept { return time >= end_.load(); }

  void begin(Nanoseconds cost) noexcept {
    const Time time = update_time();
    end_ = time +
           std::min<Nanoseconds>(cost * times_as_long_, std::max<Nanoseconds>(std::chrono::milliseconds(8), 8 * cost));
  }

 private:
  int times_as_long_;
  Atomic<Time> end_;
};

}  // namespace sluice::detail
