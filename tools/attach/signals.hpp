// The tuner's own signals. They are blocked and waited for, so none can end it with a breakpoint left in the program.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>

#include "tools/attach/witness.hpp"
#include "tools/support/stopwatch.hpp"

namespace sluice::attach {

class Signals {
 public:
  Signals();

  /// For a child that is about to become the program.
  void restore() const;

  /// From now on, what does not interrupt is passed on to the program, unless that gets it anyway.
  void forward_to(pid_t program);

  /// Lets a Ctrl-Z stop the tuner. That waits until the program has stopped, which it cannot without its tracer.
  static void allow_stop();

  /// Returns when a child may have changed its state, a signal has come, or the time is up.
  void wait(std::chrono::milliseconds longest);

  /// The signal that asks the tuner to leave, or 0.
  int interrupt() const { return interrupt_ ? interrupt_->si_signo : 0; }

  /// Whether the program's signal is the same interrupt, as after Ctrl-C. Only one can be.
  bool claims(const siginfo_t& theirs);

 private:
  void drop_stale_stop();

  sigset_t awaited_{};
  sigset_t original_mask_{};
  struct sigaction original_child_action_ = {};
  pid_t program_ = 0;
  std::optional<Witness> witness_;
  std::optional<siginfo_t> interrupt_;
  tools::Stopwatch since_no_stop_;
  bool has_claimed_ = false;
};

}  // namespace sluice::attach
