// A process under ptrace. Only a thread that meets a breakpoint stops; signals, new threads and forks pass through.
#pragma once

#include <deque>
#include <memory>
#include <set>

#include "tools/attach/breakpoints.hpp"
#include "tools/attach/signals.hpp"
#include "tools/attach/slot.hpp"
#include "tools/support/process.hpp"

namespace sluice::attach {

struct Event {
  enum class Kind : std::uint8_t { none, hit, thread_ended };

  Kind kind = Kind::none;
  pid_t thread = 0;
};

class Tracee {
 public:
  explicit Tracee(Signals& signals) : signals_(signals) {}
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;
  /// A program that was started and never let go is killed. Any other is released.
  ~Tracee();

  void seize(pid_t process);
  /// Starts a program, and holds it at its entry point, where its libraries are loaded.
  void start(const tools::Words& words);
  void let_go();

  pid_t process() const { return process_; }
  /// It has ended, or become another program.
  bool is_gone() const { return status_ || has_replaced_itself_; }
  const std::optional<int>& status() const { return status_; }
  const Memory& memory() const { return *memory_; }
  Breakpoints& breakpoints() { return *breakpoints_; }

  /// After a hit, the thread is held until resume().
  Event next_event(std::chrono::milliseconds longest_wait);
  Registers& registers(pid_t held) { return held_.at(held); }
  void resume(pid_t held);

  /// Removes all breakpoints, and stops tracing.
  void release();
  /// For a program that was started here and has been released: waits for its end, or an interrupt.
  void await_end();

 private:
  struct Report {
    pid_t thread;
    int status;
  };

  void open_memory();
  std::optional<Report> next_report(std::chrono::milliseconds longest_wait);
  Event handle(const Report& report);
  Event handle_signal(pid_t thread, int signal);
  void handle_stop(pid_t thread, int signal);
  void go_on(pid_t thread, int signal = 0);
  std::optional<int> step_over(pid_t thread, Registers& registers);

  Signals& signals_;
  pid_t process_ = 0;
  std::unique_ptr<Memory> memory_;
  std::unique_ptr<Breakpoints> breakpoints_;
  std::set<pid_t> threads_;  // all that are traced, also the children of forks until their first stop
  std::map<pid_t, Registers> held_;
  std::deque<Report> backlog_;
  std::optional<int> status_;
  bool has_replaced_itself_ = false;
  bool is_at_start_ = false;
  bool is_releasing_ = false;
};

}  // namespace sluice::attach
