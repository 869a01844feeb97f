// Holds the values of the program's own parameters still for a stretch of its code.
#pragma once

#include <utility>
#include <vector>

namespace sluice::detail {

class Knob;

class Latch {
 public:
  /// The value that the knob had when it was first read.
  int read(Knob& knob) noexcept;
  void release() noexcept { values_.clear(); }

 private:
  std::vector<std::pair<const Knob*, int>> values_;
};

/// Releases what this thread has read outside any filter.
void release_outer_latch() noexcept;

}  // namespace sluice::detail
