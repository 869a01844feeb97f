// A level of tasks takes about 1 KiB of stack, far more than a level of functions. So a deep recursion goes on in a new
// thread, while the one whose stack is running out waits for it.
#pragma once

#include <functional>

namespace sluice::detail {

/// Returns false, without running the code, if no thread can be had or the recursion seems endless.
bool run_on_fresh_stack(const std::function<void()>& code);

}  // namespace sluice::detail
