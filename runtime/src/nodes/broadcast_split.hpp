// The split of `=>*`. The last lane gets the elements themselves, and the others get copies.
#pragma once

#include "split.hpp"

namespace sluice::detail {

class BroadcastSplit final : public Split {
 public:
  /// `copy` is null if bytes can simply be copied.
  BroadcastSplit(Statement& owner, Channel& input, Construct copy) noexcept : Split(owner, input), copy_(copy) {}

 private:
  struct Target {
    Channel* lane;
    char* slots;
    std::size_t filled;
  };

  bool deal(Lock& lock) override;
  std::size_t copy_elements(Span elements, std::exception_ptr& failure) noexcept;

  Construct copy_;
  std::vector<Target> targets_;  // of the copies in this step
};

}  // namespace sluice::detail
