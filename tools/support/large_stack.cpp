#include "tools/support/large_stack.hpp"

#include <algorithm>

#include "tools/support/crash.hpp"

namespace sluice::tools {

LargeStack::LargeStack() {
  constexpr rlim_t wanted = rlim_t{120} << 20U;
  getrlimit(RLIMIT_STACK, &original_);
  const rlimit raised{std::max(original_.rlim_cur, std::min(wanted, original_.rlim_max)), original_.rlim_max};
  setrlimit(RLIMIT_STACK, &raised);
  if (raised.rlim_cur == RLIM_INFINITY) return;

  // For the environment above this frame, and for a large frame below.
  constexpr std::uintptr_t margin = std::uintptr_t{4} << 20U;
  const std::uintptr_t limit = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - raised.rlim_cur;
  expect_stack_overflow(limit - margin, limit + margin);
}

}  // namespace sluice::tools
