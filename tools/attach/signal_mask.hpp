// A stopped thread's blocked signals, in the kernel's form.
#pragma once

#include <sys/ptrace.h>
#include <sys/types.h>

#include <cstdint>

namespace sluice::attach {

using SignalMask = std::uint64_t;

constexpr SignalMask bit_of(int signal) { return SignalMask{1} << (signal - 1); }

inline SignalMask mask_of(pid_t thread) {
  SignalMask mask = 0;
  ptrace(PTRACE_GETSIGMASK, thread, sizeof(mask), &mask);
  return mask;
}

inline void set_mask(pid_t thread, SignalMask mask) { ptrace(PTRACE_SETSIGMASK, thread, sizeof(mask), &mask); }

}  // namespace sluice::attach
