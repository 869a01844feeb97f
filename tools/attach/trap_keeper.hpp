// Keeps what the program has made of SIGTRAP.
//
// If a thread meets a breakpoint while it blocks or ignores that signal, the kernel unblocks it and resets its action
// before the tracer hears of it. So both must be known beforehand. They are learnt from each thread's system calls up
// to its first pass. Watching all later ones would slow the program down, and so spoil the measurements. So a thread is
// watched again only where it can change them: in the C library's functions for that, and in a signal handler.
#pragma once

#include <map>

#include "tools/attach/breakpoints.hpp"
#include "tools/attach/reports.hpp"
#include "tools/attach/signal_mask.hpp"
#include "tools/attach/slot.hpp"

namespace sluice::attach {

class TrapKeeper {
 public:
  TrapKeeper(Reports& reports, const Memory& memory, const Breakpoints& breakpoints)
      : reports_(reports), memory_(memory), breakpoints_(breakpoints) {}

  // All of these take a stopped thread.

  /// Just after an exec, which leaves no handler.
  void learn_at_start(pid_t thread);
  /// At a stop that no trap has caused. Returns whether the thread had to make a call for that.
  bool learn_at_stop(pid_t thread);
  void learn_from_call(pid_t thread, const Registers& registers);
  bool is_watching(pid_t thread) const;
  void note_pass(pid_t thread);
  void watch_next_call(pid_t thread);
  void watch_handler(pid_t thread);
  void forget(pid_t thread) { threads_.erase(thread); }

  /// After a trap. Returns whether the action may be lost too.
  bool restore_mask(pid_t thread);
  /// It runs the thread for a moment, which drops any signal that the thread has stopped for.
  void restore_action(pid_t thread);
  /// Whether it is lost at this moment, as while a thread is held.
  bool is_action_lost(pid_t thread) const;

 private:
  /// `struct sigaction` as the kernel has it.
  struct Action {
    Address handler = 0;
    std::uint64_t flags = 0;
    Address restorer = 0;
    SignalMask mask = 0;

    friend bool operator==(const Action&, const Action&) = default;
  };

  struct Thread {
    SignalMask mask = 0;
    int stops = 0;
    int watched_stops = 0;  // those still to be watched in any case
    int handlers = 0;       // that it is in
    bool has_passed = false;
  };

  /// Has the thread call sigaction, with a new action or none. Gives the old one.
  Action exchange_action(pid_t thread, const Action* wanted);
  Action action_at(Address address) const;

  Reports& reports_;
  const Memory& memory_;
  const Breakpoints& breakpoints_;
  std::optional<Action> action_;
  std::map<pid_t, Thread> threads_;
  bool has_any_passed_ = false;
};

}  // namespace sluice::attach
