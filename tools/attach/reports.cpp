#include "tools/attach/reports.hpp"

namespace sluice::attach {

std::optional<Report> Reports::next(std::chrono::milliseconds longest_wait) {
  // A program that keeps this busy must not keep it from its own signals.
  for (const auto wait : {std::chrono::milliseconds(0), longest_wait}) {
    if (!backlog_.empty()) break;
    signals_.wait(wait);
    Report report;
    while ((report.thread = waitpid(-1, &report.status, __WALL | WNOHANG)) > 0) backlog_.push_back(report);
  }
  if (backlog_.empty()) return std::nullopt;
  const Report first = backlog_.front();
  backlog_.pop_front();
  return first;
}

std::optional<int> Reports::advance(pid_t thread, __ptrace_request request) {
  bool owes_a_stop = false;
  for (bool is_running = command(request, thread); is_running;) {
    Report report;
    report.thread = waitpid(-1, &report.status, __WALL);
    const bool has_stopped = report.thread == thread && WIFSTOPPED(report.status);
    if (has_stopped && report.event() == PTRACE_EVENT_STOP) {
      owes_a_stop = true;
      is_running = command(request, thread);
    } else if (has_stopped && report.event() == 0 && WSTOPSIG(report.status) == SIGSTOP) {
      is_running = command(request, thread, SIGSTOP);
    } else if (has_stopped && report.event() == 0) {
      // The stop that this asks for comes before the thread's next instruction, and tells of a group stop in effect.
      if (owes_a_stop) command(PTRACE_INTERRUPT, thread);
      return WSTOPSIG(report.status);
    } else {
      if (report.thread > 0) backlog_.push_back(report);
      is_running = report.thread > 0 && report.thread != thread;
    }
  }
  return std::nullopt;
}

}  // namespace sluice::attach
