#include "tools/attach/tracee.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <array>

#include "tools/attach/proc.hpp"
#include "tools/support/failure.hpp"

namespace sluice::attach {
namespace {

using std::chrono::milliseconds;
using tools::fail;

// A vfork is left out: its child shares the memory, and only runs until its exec.
constexpr long trace_options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEEXEC;

bool command(__ptrace_request request, pid_t thread, long number = 0) {
  return ptrace(request, thread, nullptr, number) == 0;
}

int event_in(int status) { return status >> 16; }

/// A few calls, such as epoll_wait, fail when ptrace wakes their thread. This has them start again unless a handler
/// runs.
void hide_interruption(pid_t thread) {
  constexpr long restart_if_no_handler = 514;
  Registers registers{};
  if (ptrace(PTRACE_GETREGS, thread, nullptr, &registers) != 0) return;
  if (static_cast<long>(registers.orig_rax) < 0 || static_cast<long>(registers.rax) != -EINTR) return;
  registers.rax = -restart_if_no_handler;
  ptrace(PTRACE_SETREGS, thread, nullptr, &registers);
}

}  // namespace

Tracee::~Tracee() {
  if (is_at_start_ && !status_) kill(process_, SIGKILL);
  if (!is_at_start_) release();
}

void Tracee::open_memory() {
  memory_ = std::make_unique<Memory>(process_);
  breakpoints_ = std::make_unique<Breakpoints>(*memory_, entry_point_of(process_));
}

void Tracee::seize(pid_t process) {
  if (!command(PTRACE_SEIZE, process, trace_options))
    fail("cannot trace process {}: {}", process, explain_refusal(process, errno));
  threads_.insert(process_ = process);
  open_memory();
  if (const std::string group = status_field(process, "Tgid"); group != std::to_string(process))
    fail("{} is a thread; its process is {}", process, group);
  // Until a thread is seized, it can start others unseen.
  for (std::size_t known = 0; std::exchange(known, threads_.size()) != threads_.size();) {
    for (const pid_t thread : threads_of(process)) {
      if (command(PTRACE_SEIZE, thread, trace_options) || tracer_of(thread) == getpid()) {
        threads_.insert(thread);
      } else if (tracer_of(thread) != 0) {
        fail("cannot trace thread {}: {}", thread, explain_refusal(thread, EPERM));
      }
    }
  }
}

void Tracee::start(const tools::Words& words) {
  std::array<int, 2> gate{};
  process_ = pipe2(gate.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (process_ < 0) fail("cannot start a process: {}", std::generic_category().message(errno));
  if (process_ == 0) {
    close(gate[1]);
    char nothing = 0;
    if (read(gate[0], &nothing, 1) == 0) signals_.restore();
    execvp(words[0].c_str(), tools::c_arguments(words).data());
    _exit(errno);
  }
  is_at_start_ = true;
  signals_.forward_to(process_);
  if (!command(PTRACE_SEIZE, process_, trace_options))
    fail("cannot trace '{}': {}", words[0], explain_refusal(process_, errno));
  threads_.insert(process_);
  close(gate[0]);
  close(gate[1]);
  while (held_.empty() && !status_) next_event(milliseconds(1000));
  if (!status_) return;
  if (memory_ == nullptr) fail("cannot run '{}': {}", words[0], std::generic_category().message(WEXITSTATUS(*status_)));
  fail("'{}' ended before its start", words[0]);
}

void Tracee::let_go() {
  if (!std::exchange(is_at_start_, false)) return;
  breakpoints_->lift(held_.at(process_).rip);
  resume(process_);
}

std::optional<Tracee::Report> Tracee::next_report(milliseconds longest_wait) {
  // A program that keeps this busy must not keep it from its own signals.
  for (const milliseconds wait : {milliseconds(0), longest_wait}) {
    if (!backlog_.empty()) break;
    signals_.wait(wait);
    Report report{};
    while ((report.thread = waitpid(-1, &report.status, __WALL | WNOHANG)) > 0) backlog_.push_back(report);
  }
  if (backlog_.empty()) return std::nullopt;
  const Report first = backlog_.front();
  backlog_.pop_front();
  return first;
}

Event Tracee::next_event(milliseconds longest_wait) {
  const std::optional<Report> report = next_report(longest_wait);
  return report ? handle(*report) : Event();
}

Event Tracee::handle(const Report& report) {
  const auto [thread, status] = report;
  if (!WIFSTOPPED(status)) {
    threads_.erase(thread);
    held_.erase(thread);
    if (thread == process_) status_ = status;
    return {Event::Kind::thread_ended, thread};
  }
  threads_.insert(thread);
  switch (event_in(status)) {
    case 0: return handle_signal(thread, WSTOPSIG(status));
    case PTRACE_EVENT_STOP: handle_stop(thread, WSTOPSIG(status)); return {};
    case PTRACE_EVENT_EXEC:
      has_replaced_itself_ = !is_at_start_;
      threads_ = {process_};
      held_.clear();
      open_memory();
      if (is_at_start_) breakpoints_->plant(entry_point_of(process_));
      break;
    default: {
      unsigned long child = 0;
      ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &child);
      if (tracer_of(static_cast<pid_t>(child)) == getpid()) threads_.insert(static_cast<pid_t>(child));
    }
  }
  go_on(thread);
  return {};
}

Event Tracee::handle_signal(pid_t thread, int signal) {
  siginfo_t info{};
  Registers registers{};
  if (ptrace(PTRACE_GETSIGINFO, thread, nullptr, &info) != 0 ||
      ptrace(PTRACE_GETREGS, thread, nullptr, &registers) != 0)
    return {};
  if (signal != SIGTRAP || info.si_code != SI_KERNEL || breakpoints_ == nullptr ||
      !breakpoints_->is_known(--registers.rip)) {
    if (signal != SIGSTOP && signal != SIGTSTP) hide_interruption(thread);
    go_on(thread, signals_.claims(info) ? 0 : signal);
    return {};
  }
  held_[thread] = registers;
  if (breakpoints_->is_planted(registers.rip)) return {Event::Kind::hit, thread};
  resume(thread);
  return {};
}

/// The first stop of a thread or of a fork's child, a stop by job control, or one that release() has asked for.
void Tracee::handle_stop(pid_t thread, int signal) {
  if (status_field(thread, "Tgid") != std::to_string(process_)) {
    breakpoints_->erase_from(Memory(thread));
    command(PTRACE_DETACH, thread);
    threads_.erase(thread);
  } else if (signal != SIGTRAP && !is_releasing_) {
    command(PTRACE_LISTEN, thread);
  } else {
    if (is_releasing_ && signal == SIGTRAP) hide_interruption(thread);
    go_on(thread);
  }
}

/// While releasing, a thread is let go only once no breakpoint's trap, and no interrupt of ours, is on its way to it.
void Tracee::go_on(pid_t thread, int signal) {
  if (!is_releasing_ || is_about_to_take(thread, SIGTRAP) ||
      (signals_.interrupt() != 0 && is_about_to_take(thread, SIGINT))) {
    command(PTRACE_CONT, thread, signal);
  } else if (command(PTRACE_DETACH, thread, signal)) {
    threads_.erase(thread);
  }
}

void Tracee::resume(pid_t held) {
  const auto entry = held_.extract(held);
  if (entry.empty()) return;
  Registers& registers = entry.mapped();
  const std::optional<int> signal = breakpoints_->is_planted(registers.rip) ? step_over(held, registers) : 0;
  if (!signal) return;
  ptrace(PTRACE_SETREGS, held, nullptr, &registers);
  go_on(held, *signal);
}

/// Gives the signal that came meanwhile, or 0. Gives nothing if the thread is gone.
std::optional<int> Tracee::step_over(pid_t thread, Registers& registers) {
  const auto bit = [](int signal) { return std::uint64_t{1} << (signal - 1); };
  // A handler must not start in the middle, but a fault with its signal blocked would lose its handler.
  std::uint64_t mask = 0;
  ptrace(PTRACE_GETSIGMASK, thread, sizeof(mask), &mask);
  std::uint64_t closed = mask | ~(bit(SIGTRAP) | bit(SIGSEGV) | bit(SIGBUS) | bit(SIGFPE) | bit(SIGILL));
  ptrace(PTRACE_SETSIGMASK, thread, sizeof(closed), &closed);
  const Address address = std::exchange(registers.rip, breakpoints_->begin_step(registers.rip));
  ptrace(PTRACE_SETREGS, thread, nullptr, &registers);

  std::optional<int> signal;
  for (bool is_stepping = command(PTRACE_SINGLESTEP, thread); is_stepping;) {
    Report report{};
    report.thread = waitpid(-1, &report.status, __WALL);
    const bool has_stopped = report.thread == thread && WIFSTOPPED(report.status);
    if (has_stopped && event_in(report.status) == PTRACE_EVENT_STOP) {
      is_stepping = command(PTRACE_SINGLESTEP, thread);
    } else if (has_stopped && event_in(report.status) == 0) {
      signal = WSTOPSIG(report.status) == SIGTRAP ? 0 : WSTOPSIG(report.status);
      is_stepping = false;
    } else {
      if (report.thread > 0) backlog_.push_back(report);
      is_stepping = report.thread > 0 && report.thread != thread;
    }
  }
  ptrace(PTRACE_GETREGS, thread, nullptr, &registers);
  registers.rip = breakpoints_->end_step(address, registers.rip);
  ptrace(PTRACE_SETSIGMASK, thread, sizeof(mask), &mask);
  return signal;
}

void Tracee::release() {
  if (breakpoints_ == nullptr || std::exchange(is_releasing_, true)) return;
  breakpoints_->lift_all();
  while (!held_.empty()) resume(held_.begin()->first);
  while (!threads_.empty() || !backlog_.empty()) {
    // The first thread can end before the others, and then never stops again.
    std::erase_if(threads_, [](pid_t thread) { return state_of(thread) == 'Z' || !command(PTRACE_INTERRUPT, thread); });
    for (bool has_news = true; has_news;) {
      const std::optional<Report> report = next_report(milliseconds(threads_.empty() ? 0 : 10));
      has_news = report.has_value();
      if (report) handle(*report);
    }
  }
}

void Tracee::await_end() {
  while (!status_ && signals_.interrupt() == 0) next_event(milliseconds(1000));
}

}  // namespace sluice::attach
