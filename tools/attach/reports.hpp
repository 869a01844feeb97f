// What waitpid() tells of the traced threads, in order.
#pragma once

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <deque>

#include "tools/attach/signals.hpp"

namespace sluice::attach {

/// With PTRACE_O_TRACESYSGOOD, the signal of a stop before or after a system call.
inline constexpr int system_call_stop = SIGTRAP | 0x80;

inline bool command(__ptrace_request request, pid_t thread, long number = 0) {
  return ptrace(request, thread, nullptr, number) == 0;
}

struct Report {
  pid_t thread = 0;
  int status = 0;

  int event() const { return status >> 16; }
};

class Reports {
 public:
  explicit Reports(Signals& signals) : signals_(signals) {}

  std::optional<Report> next(std::chrono::milliseconds longest_wait);
  bool empty() const { return backlog_.empty(); }

  /// Takes a stopped thread to its next stop by PTRACE_SINGLESTEP or PTRACE_SYSCALL, and gives that stop's signal, or
  /// nothing if the thread is gone. If its process is stopped meanwhile, it joins that when it is next resumed.
  std::optional<int> advance(pid_t thread, __ptrace_request request);

 private:
  Signals& signals_;
  std::deque<Report> backlog_;
};

}  // namespace sluice::attach
