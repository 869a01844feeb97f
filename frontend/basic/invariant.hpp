// Checks of the compiler's own invariants. They are cheap, so every build makes them. A failure aborts, and
// `tools/support/crash.hpp` then says what the compiler was working on.
#pragma once

#include <llvm/ADT/Twine.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdlib>

namespace sluice::frontend {

/// While one lives, the report of a crash has its text, which is formatted as by `printf`.
using Activity = llvm::PrettyStackTraceFormat;

[[noreturn]] inline void break_invariant(const llvm::Twine& what) {
  llvm::errs() << "sluice: broken invariant: " << what << '\n';
  std::abort();
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_check(const char* condition, const char* file, int line) {
  break_invariant(llvm::Twine(condition) + " (" + file + ":" + llvm::Twine(line) + ")");
}

}  // namespace sluice::frontend

#define SLUICE_CHECK(condition) \
  ((condition) ? void() : ::sluice::frontend::fail_check(#condition, __FILE_NAME__, __LINE__))
