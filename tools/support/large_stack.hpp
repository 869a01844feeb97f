// Room for Clang's recursion.
#pragma once

#include <sys/resource.h>

namespace sluice::tools {

/// Lets the stack grow while the object lives, since Clang recurses as deeply as expressions nest. If even that
/// stack overflows, the process ends with a message.
class LargeStack {
 public:
  LargeStack();
  LargeStack(const LargeStack&) = delete;
  LargeStack& operator=(const LargeStack&) = delete;
  ~LargeStack() { setrlimit(RLIMIT_STACK, &original_); }

 private:
  rlimit original_{};
};

}  // namespace sluice::tools
