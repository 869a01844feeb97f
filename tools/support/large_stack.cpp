#include "tools/support/large_stack.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <tuple>

#include "tools/support/failure.hpp"

namespace sluice::tools {
namespace {

// The addresses just beyond the main thread's stack.
std::uintptr_t stack_overflow_begin = 0;
std::uintptr_t stack_overflow_end = 0;

/// The handler is reset on entry, so any other fault ends the process as usual when its instruction runs again.
void explain_stack_overflow(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  const auto address = reinterpret_cast<std::uintptr_t>(fault->si_addr);
  if (address < stack_overflow_begin || address >= stack_overflow_end) return;
  constexpr std::string_view text = "sluice: error: an expression or statement is nested too deeply to be checked\n";
  std::ignore = write(STDERR_FILENO, text.data(), text.size());
  _exit(static_cast<int>(Status::program_error));
}

}  // namespace

LargeStack::LargeStack() {
  constexpr rlim_t wanted = rlim_t{120} << 20U;
  getrlimit(RLIMIT_STACK, &original_);
  const rlimit raised{std::max(original_.rlim_cur, std::min(wanted, original_.rlim_max)), original_.rlim_max};
  setrlimit(RLIMIT_STACK, &raised);
  if (raised.rlim_cur == RLIM_INFINITY) return;

  // For the environment above this frame, and for a large frame below.
  constexpr std::uintptr_t margin = std::uintptr_t{4} << 20U;
  const std::uintptr_t limit = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - raised.rlim_cur;
  stack_overflow_begin = limit - margin;
  stack_overflow_end = limit + margin;
  static std::array<char, std::size_t{64} << 10U> handlers_stack;
  const stack_t stack{handlers_stack.data(), 0, handlers_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = explain_stack_overflow;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace sluice::tools
