// What the compiler says when it crashes.
#pragma once

#include <cstdint>

namespace sluice::tools {

/// From now on, a fatal signal prints what the process was doing, by the `frontend::Activity` objects and Clang's own
/// that are alive, and how to report it. LLVM's handler is not used, since it also takes over signals that were
/// ignored, which a program that `sluice run` starts must inherit.
void report_crashes();

/// A fault at these addresses is no internal error, but an overflow of the stack by the user's nesting.
void expect_stack_overflow(std::uintptr_t begin, std::uintptr_t end);

}  // namespace sluice::tools
