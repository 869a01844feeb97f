// The analyses count their work, so that they stop at the same point on every machine.
#pragma once

#include <cstdint>

namespace sluice::analysis {

class Budget {
 public:
  struct Exhausted {};

  explicit Budget(std::uint64_t steps) : limit_(steps) {}

  /// Throws Exhausted if that is more than is left.
  void spend(std::uint64_t steps = 1) {
    spent_ += steps;
    if (spent_ > limit_) throw Exhausted{};
  }

  std::uint64_t spent() const { return spent_; }

 private:
  std::uint64_t limit_;
  std::uint64_t spent_ = 0;
};

}  // namespace sluice::analysis
