// Whether the process keeps its cores busy, with less than half of one to spare.
#pragma once

#include "../support/threads.hpp"

namespace sluice::detail {

class Saturation {
 public:
  /// The system books the time of other cores only every few milliseconds, so a verdict takes several of those.
  bool is_due(Time time) const noexcept { return time - since_ >= std::chrono::milliseconds(16); }

  void note(Time time, Nanoseconds cpu_time, int cores) noexcept {
    is_reached_ = 2 * (cpu_time - cpu_time_) > ((2 * cores) - 1) * (time - since_);
    since_ = time;
    cpu_time_ = cpu_time;
  }

  bool is_reached() const noexcept { return is_reached_; }

 private:
  Time since_;
  Nanoseconds cpu_time_{};
  bool is_reached_ = false;
};

}  // namespace sluice::detail
