// Whether the process keeps all its cores busy. It is told the time, so tests can drive it.
#pragma once

#include "platform.hpp"

namespace sluice::detail {

class Saturation {
 public:
  /// The system books the time of other cores only every few milliseconds, so a verdict takes several of those.
  bool is_due(Time time) const noexcept { return time - since_ >= std::chrono::milliseconds(16); }

  void note(Time time, Nanoseconds cpu_time, int cores) noexcept {
    is_reached_ = 4 * (cpu_time - cpu_time_) > 3 * cores * (time - since_);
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
