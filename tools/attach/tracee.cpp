#include "tools/attach/tracee.hpp"

#include <array>

#include "tools/attach/proc.hpp"
#include "tools/attach/sites.hpp"
#include "tools/support/failure.hpp"
#include "tools/support/stopwatch.hpp"

namespace sluice::attach {
namespace {

using std::chrono::milliseconds;
using tools::fail;

// A vfork is left out: its child shares the memory, and only runs until its exec.
constexpr long trace_options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;

bool has_failed_by_interruption(const Registers& registers) {
  return static_cast<long>(registers.orig_rax) >= 0 && static_cast<long>(registers.rax) == -EINTR;
}

/// A few calls, such as epoll_wait, fail when ptrace wakes their thread. This has them start again unless a handler
/// runs.
void hide_interruption(pid_t thread) {
  constexpr long restart_if_no_handler = 514;
  Registers registers{};
  if (ptrace(PTRACE_GETREGS, thread, nullptr, &registers) != 0 || !has_failed_by_interruption(registers)) return;
  registers.rax = -restart_if_no_handler;
  ptrace(PTRACE_SETREGS, thread, nullptr, &registers);
}

}  // namespace

Tracee::~Tracee() {
  if (is_at_start_ && !status_) kill(process_, SIGKILL);
  if (!is_at_start_) release();
}

void Tracee::open_memory() {
  memory_ = std::make_unique<Memory>(live_thread_);
  breakpoints_ = std::make_unique<Breakpoints>(*memory_, entry_point_of(live_thread_));
  traps_ = std::make_unique<TrapKeeper>(reports_, *memory_, *breakpoints_);
  hardware_ = {};
}

void Tracee::seize(pid_t process) {
  live_thread_ = process_ = process;
  for (const pid_t thread : threads_of(process)) {
    if (state_of(live_thread_) == 'Z') live_thread_ = thread;
  }
  if (!command(PTRACE_SEIZE, live_thread_, trace_options))
    fail("cannot trace process {}: {}", process, explain_refusal(live_thread_, errno));
  threads_.insert(live_thread_);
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
  visit_threads();
}

/// Has each thread stop for a moment. One that cannot just now, as in a vfork, does so later.
void Tracee::visit_threads() {
  constexpr double patience = 1;
  std::set<pid_t> awaited = threads_;
  std::erase_if(awaited, [](pid_t thread) { return !command(PTRACE_INTERRUPT, thread); });
  for (const tools::Stopwatch watch; !awaited.empty() && watch.seconds() < patience;) {
    if (const std::optional<Report> report = reports_.next(milliseconds(10))) {
      awaited.erase(report->thread);
      handle(*report);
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
  if (!is_at_start_) early_ = threads_;
  if (std::exchange(is_at_start_, false)) breakpoints_->lift(held_.at(process_).rip);
  // `sigprocmask`, `signal` and `siglongjmp` lead through these. An `int3` there would kill the child
  // of a `posix_spawn`, which shares the memory and is not traced.
  for (const Address address : find_functions(live_thread_, {"pthread_sigmask", "sigaction"}))
    hardware_.plant_if_possible(address);
  // A thread gets its debug registers at a stop.
  for (const pid_t thread : threads_) {
    if (!hardware_.empty() && !held_.contains(thread)) command(PTRACE_INTERRUPT, thread);
  }
  resume(process_);
}

Event Tracee::next_event(milliseconds longest_wait) {
  if (is_stopped() || is_releasing_) Signals::allow_stop();
  const std::optional<Report> report = reports_.next(longest_wait);
  return report ? handle(*report) : Event();
}

Event Tracee::handle(const Report& report) {
  const auto [thread, status] = report;
  listening_.erase(thread);
  if (!WIFSTOPPED(status)) return handle_end(report);
  threads_.insert(thread);
  switch (report.event()) {
    case 0:
      if (WSTOPSIG(status) != system_call_stop) return handle_signal(thread, WSTOPSIG(status));
      handle_system_call(thread);
      return {};
    case PTRACE_EVENT_STOP: handle_stop(thread, WSTOPSIG(status)); return {};
    case PTRACE_EVENT_EXEC:
      has_replaced_itself_ = !is_at_start_;
      threads_ = {live_thread_ = process_};
      held_.clear();
      open_memory();
      if (!is_at_start_) break;
      traps_->learn_at_start(thread);
      breakpoints_->plant(entry_point_of(process_));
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

Event Tracee::handle_end(const Report& report) {
  // A main thread that had ended before it could be seized is never reported.
  const bool was_last = threads_.erase(report.thread) > 0 && threads_.empty() && !is_releasing_;
  if (report.thread == process_ || was_last) status_ = report.status;
  held_.erase(report.thread);
  hardware_.forget(report.thread);
  if (traps_ != nullptr) traps_->forget(report.thread);
  return {Event::Kind::thread_ended, report.thread};
}

Event Tracee::handle_signal(pid_t thread, int signal) {
  siginfo_t info{};
  Registers registers{};
  if (ptrace(PTRACE_GETSIGINFO, thread, nullptr, &info) != 0 ||
      ptrace(PTRACE_GETREGS, thread, nullptr, &registers) != 0)
    return {};
  const bool is_trap = signal == SIGTRAP && breakpoints_ != nullptr;
  const bool is_int3 = is_trap && info.si_code == SI_KERNEL && breakpoints_->is_known(registers.rip - 1);
  if (is_int3) --registers.rip;  // back to the instruction that it hides
  if (is_int3 || (is_trap && info.si_code == TRAP_HWBKPT && hardware_.is_known(registers.rip))) {
    held_[thread] = registers;
    if (!is_int3 && hardware_.is_optional(registers.rip)) {
      traps_->watch_next_call(thread);
      resume(thread);
      return {};
    }
    if (!is_at_start_) traps_->note_pass(thread);
    if (is_int3 ? breakpoints_->is_planted(registers.rip) : hardware_.is_planted(registers.rip))
      return {Event::Kind::hit, thread};
    resume(thread);
    return {};
  }
  if (signal != SIGSTOP && signal != SIGTSTP) hide_interruption(thread);
  if (is_trap && info.si_code <= SI_USER && traps_->is_action_lost(thread)) {
    traps_->restore_action(thread);
    tgkill(process_, thread, SIGTRAP);
    signal = 0;
  }
  if (signals_.claims(info)) signal = 0;
  // A handler runs with a mask of its own, which the stop just before its first instruction shows.
  if (signal != 0 && traps_ != nullptr && !is_releasing_ && is_listed(thread, "SigCgt", signal)) {
    traps_->watch_handler(thread);
    command(PTRACE_INTERRUPT, thread);
  }
  go_on(thread, signal);
  return {};
}

/// PTRACE_INTERRUPT may end in this kind of stop. But the call that it has interrupted can be made to start again only
/// from a PTRACE_EVENT_STOP, so one is asked for.
void Tracee::handle_system_call(pid_t thread) {
  Registers registers{};
  ptrace(PTRACE_GETREGS, thread, nullptr, &registers);
  traps_->learn_from_call(thread, registers);
  if (is_releasing_ || has_failed_by_interruption(registers)) command(PTRACE_INTERRUPT, thread);
  is_releasing_ ? void(command(PTRACE_CONT, thread)) : go_on(thread);
}

/// The first stop of a thread or of a fork's child, a stop by job control, or one that the tracer has asked for.
void Tracee::handle_stop(pid_t thread, int signal) {
  if (status_field(thread, "Tgid") != std::to_string(process_)) {
    breakpoints_->erase_from(Memory(thread));
    command(PTRACE_DETACH, thread);
    threads_.erase(thread);
    return;
  }
  if (signal == SIGTRAP) hide_interruption(thread);
  if (traps_ != nullptr && !is_releasing_ && traps_->learn_at_stop(thread)) {
    command(PTRACE_INTERRUPT, thread);  // it has left this stop, and has to come to it again
    go_on(thread);
  } else if (signal != SIGTRAP && !is_releasing_) {
    if (command(PTRACE_LISTEN, thread)) listening_.insert(thread);
  } else {
    go_on(thread);
  }
}

/// While releasing, a thread is let go only once no breakpoint's trap, and no interrupt of ours, is on its way to it.
void Tracee::go_on(pid_t thread, int signal) {
  const std::error_code refusal = hardware_.update(thread);
  if (!is_releasing_) {
    command(traps_ != nullptr && traps_->is_watching(thread) ? PTRACE_SYSCALL : PTRACE_CONT, thread, signal);
    if (refusal)
      fail("a function that starts with a loop needs a debug register, which the system refuses: {}",
           refusal.message());
  } else if (is_about_to_take(thread, SIGTRAP) || (signals_.interrupt() != 0 && is_about_to_take(thread, SIGINT))) {
    command(PTRACE_CONT, thread, signal);
  } else if (command(PTRACE_DETACH, thread, signal)) {
    threads_.erase(thread);
  }
}

void Tracee::resume(pid_t held) {
  const auto entry = held_.extract(held);
  if (entry.empty()) return;
  Registers& registers = entry.mapped();
  const bool may_lack_action = traps_->restore_mask(held);
  const std::optional<int> signal = breakpoints_->is_planted(registers.rip) ? step_over(held, registers) : 0;
  if (!signal) return;
  ptrace(PTRACE_SETREGS, held, nullptr, &registers);
  if (may_lack_action && *signal == 0) traps_->restore_action(held);
  go_on(held, *signal);
}

/// Gives the signal that the instruction has caused, or 0. Gives nothing if the thread is gone.
std::optional<int> Tracee::step_over(pid_t thread, Registers& registers) {
  // A handler must not start in the middle, but a fault with its signal blocked would lose its handler.
  const SignalMask mask = mask_of(thread);
  set_mask(thread, mask | ~(bit_of(SIGTRAP) | bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGFPE) | bit_of(SIGILL)));
  const Address address = std::exchange(registers.rip, breakpoints_->begin_step(registers.rip));
  ptrace(PTRACE_SETREGS, thread, nullptr, &registers);
  const std::optional<int> signal = reports_.advance(thread, PTRACE_SINGLESTEP);
  ptrace(PTRACE_GETREGS, thread, nullptr, &registers);
  registers.rip = breakpoints_->end_step(address, registers.rip);
  set_mask(thread, mask);
  siginfo_t info{};
  ptrace(PTRACE_GETSIGINFO, thread, nullptr, &info);
  return signal == SIGTRAP && info.si_code > SI_USER ? 0 : signal;
}

void Tracee::release() {
  if (breakpoints_ == nullptr || std::exchange(is_releasing_, true)) return;
  breakpoints_->lift_all();
  hardware_.lift_all();
  while (!held_.empty()) resume(held_.begin()->first);
  while (!threads_.empty() || !reports_.empty()) {
    // The first thread can end before the others, and then never stops again.
    std::erase_if(threads_, [](pid_t thread) { return state_of(thread) == 'Z' || !command(PTRACE_INTERRUPT, thread); });
    for (bool has_news = true; has_news;) {
      const std::optional<Report> report = reports_.next(milliseconds(threads_.empty() ? 0 : 10));
      has_news = report.has_value();
      if (report) handle(*report);
    }
  }
}

void Tracee::await_end() {
  while (!status_ && signals_.interrupt() == 0) next_event(milliseconds(100));
}

}  // namespace sluice::attach
