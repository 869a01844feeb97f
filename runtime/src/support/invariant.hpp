// Invariants are checked in builds with -DSLUICE_TEST_ASSERTIONS, which all the runtime's own tests are.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace sluice::detail {

#ifdef SLUICE_TEST_ASSERTIONS
inline constexpr bool checks_invariants = true;
#else
inline constexpr bool checks_invariants = false;
#endif

[[noreturn]] inline void report_broken_invariant(const char* condition, const char* file, int line) noexcept {
  (void)std::fprintf(stderr, "sluice: %s:%d: broken invariant: %s\n", file, line, condition);
  std::abort();
}

}  // namespace sluice::detail

#define SLUICE_ASSERT(condition)                       \
  (!::sluice::detail::checks_invariants || (condition) \
       ? void()                                        \
       : ::sluice::detail::report_broken_invariant(#condition, __FILE__, __LINE__))
