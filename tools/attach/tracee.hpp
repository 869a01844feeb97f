// A process under ptrace. Only a thread that meets a breakpoint stops; signals, new threads and forks pass through.
#pragma once

#include <memory>
#include <set>

#include "tools/attach/hardware_breakpoints.hpp"
#include "tools/attach/trap_keeper.hpp"
#include "tools/support/process.hpp"

namespace sluice::attach {

struct Event {
  enum class Kind : std::uint8_t { none, hit, thread_ended };

  Kind kind = Kind::none;
  pid_t thread = 0;
};

class Tracee {
 public:
  explicit Tracee(Signals& signals) : signals_(signals), reports_(signals) {}
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;
  /// A program that was started and never let go is killed. Any other is released.
  ~Tracee();

  void seize(pid_t process);
  /// Starts a program, and holds it at its entry point, where its libraries are loaded.
  void start(const tools::Words& words);
  /// Once the breakpoints are planted.
  void let_go();

  pid_t process() const { return process_; }
  /// One under whose number /proc shows the process. The main thread may have ended.
  pid_t live_thread() const { return live_thread_; }
  /// Before the breakpoints were planted.
  bool was_running(pid_t thread) const { return early_.contains(thread); }
  /// By SIGSTOP or its kind.
  bool is_stopped() const { return !listening_.empty(); }
  /// It has ended, or become another program.
  bool is_gone() const { return status_ || has_replaced_itself_; }
  const std::optional<int>& status() const { return status_; }
  const Memory& memory() const { return *memory_; }
  Breakpoints& breakpoints() { return *breakpoints_; }
  HardwareBreakpoints& hardware() { return hardware_; }

  /// After a hit, the thread is held until resume().
  Event next_event(std::chrono::milliseconds longest_wait);
  Registers& registers(pid_t held) { return held_.at(held); }
  void resume(pid_t held);

  /// Removes all breakpoints, and stops tracing.
  void release();
  /// For a program that was started here and has been released: waits for its end, or an interrupt.
  void await_end();

 private:
  void open_memory();
  void visit_threads();
  Event handle(const Report& report);
  Event handle_end(const Report& report);
  Event handle_signal(pid_t thread, int signal);
  void handle_system_call(pid_t thread);
  void handle_stop(pid_t thread, int signal);
  void go_on(pid_t thread, int signal = 0);
  std::optional<int> step_over(pid_t thread, Registers& registers);

  Signals& signals_;
  Reports reports_;
  pid_t process_ = 0;
  pid_t live_thread_ = 0;
  std::unique_ptr<Memory> memory_;
  std::unique_ptr<Breakpoints> breakpoints_;
  std::unique_ptr<TrapKeeper> traps_;
  HardwareBreakpoints hardware_;
  std::set<pid_t> threads_;  // all that are traced, also the children of forks until their first stop
  std::set<pid_t> early_;
  std::set<pid_t> listening_;  // those in a group stop
  std::map<pid_t, Registers> held_;
  std::optional<int> status_;
  bool has_replaced_itself_ = false;
  bool is_at_start_ = false;
  bool is_releasing_ = false;
};

}  // namespace sluice::attach
