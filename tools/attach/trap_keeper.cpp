#include "tools/attach/trap_keeper.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "tools/attach/proc.hpp"

namespace sluice::attach {
namespace {

constexpr Address by_default = 0;
constexpr Address ignoring = 1;
constexpr int stops_of_a_call = 2;

bool has_own_action(pid_t thread) {
  return is_listed(thread, "SigIgn", SIGTRAP) || is_listed(thread, "SigCgt", SIGTRAP);
}

}  // namespace

void TrapKeeper::learn_at_start(pid_t thread) {
  action_ = Action{has_own_action(thread) ? ignoring : by_default};
  threads_[thread].mask = mask_of(thread);
}

bool TrapKeeper::learn_at_stop(pid_t thread) {
  const bool must_ask = !action_ && has_own_action(thread);
  action_ = must_ask ? exchange_action(thread, nullptr) : action_.value_or(Action());
  // A trap that is still pending has changed the mask already.
  if (!is_listed(thread, "SigPnd", SIGTRAP)) threads_[thread].mask = mask_of(thread);
  return must_ask;
}

void TrapKeeper::learn_from_call(pid_t thread, const Registers& registers) {
  Thread& known = threads_[thread];
  ++known.stops;
  known.watched_stops = std::max(known.watched_stops - 1, 0);
  if (registers.orig_rax == SYS_rt_sigreturn && known.handlers > 0) {
    --known.handlers;
    if (known.handlers == 0) known.watched_stops = 1;
  }
  if (known.watched_stops == 0) known.handlers = 0;
  known.mask = mask_of(thread);
  const bool sets_action = registers.orig_rax == SYS_rt_sigaction && registers.rdi == SIGTRAP && registers.rsi != 0;
  if (sets_action && registers.rax == 0) action_ = action_at(registers.rsi);
}

bool TrapKeeper::is_watching(pid_t thread) const {
  // A thread that never passes is not slowed down for long either.
  const int most_stops = has_any_passed_ ? 200 : 100'000;
  const auto known = threads_.find(thread);
  return known != threads_.end() &&
         (known->second.watched_stops > 0 || (!known->second.has_passed && known->second.stops < most_stops));
}

void TrapKeeper::watch_next_call(pid_t thread) {
  int& stops = threads_[thread].watched_stops;
  stops = std::max(stops, stops_of_a_call);
}

// Up to its return, unless it jumps out instead.
void TrapKeeper::watch_handler(pid_t thread) {
  constexpr int most_calls = 1000;
  ++threads_[thread].handlers;
  threads_[thread].watched_stops = most_calls * stops_of_a_call;
}

void TrapKeeper::note_pass(pid_t thread) { threads_[thread].has_passed = has_any_passed_ = true; }

bool TrapKeeper::restore_mask(pid_t thread) {
  const SignalMask before = threads_[thread].mask;
  // If other signals differ too, the thread has set another mask since.
  const bool was_blocked = (before & bit_of(SIGTRAP)) != 0 && (mask_of(thread) | bit_of(SIGTRAP)) == before;
  if (was_blocked) set_mask(thread, before);
  const Address handler = action_.value_or(Action()).handler;
  return handler == ignoring || (was_blocked && handler != by_default);
}

void TrapKeeper::restore_action(pid_t thread) {
  if (!action_) return;
  // Any other than the default is the program's own, and newer.
  if (const Action found = exchange_action(thread, &*action_); found.handler != by_default && found != *action_) {
    action_ = found;
    exchange_action(thread, &found);
  }
}

bool TrapKeeper::is_action_lost(pid_t thread) const {
  return action_ && action_->handler != by_default && !has_own_action(thread);
}

TrapKeeper::Action TrapKeeper::action_at(Address address) const {
  Action action;
  const std::string bytes = memory_.read(address, sizeof(action));
  std::memcpy(static_cast<void*>(&action), bytes.data(), bytes.size());
  return action;
}

TrapKeeper::Action TrapKeeper::exchange_action(pid_t thread, const Action* wanted) {
  constexpr Address red_zone = 128;
  constexpr std::string_view system_call = "\x0f\x05";
  Registers before{};
  if (ptrace(PTRACE_GETREGS, thread, nullptr, &before) != 0) return {};
  Registers call = before;
  call.orig_rax = ~0ULL;  // or a call that the stop has interrupted would start again
  call.rax = SYS_rt_sigaction;
  call.rdi = SIGTRAP;
  call.rdx = before.rsp - red_zone - sizeof(Action);
  call.rsi = wanted != nullptr ? call.rdx - sizeof(Action) : 0;
  call.r10 = sizeof(SignalMask);
  if (wanted != nullptr) memory_.write(call.rsi, {reinterpret_cast<const char*>(wanted), sizeof(Action)});

  const SignalMask mask = mask_of(thread);
  set_mask(thread, ~SignalMask{0});
  call.rip = breakpoints_.borrow_scratch(system_call);
  ptrace(PTRACE_SETREGS, thread, nullptr, &call);
  // It stops before the call and after it. A single step would be a trap again.
  const bool has_called = reports_.advance(thread, PTRACE_SYSCALL) && reports_.advance(thread, PTRACE_SYSCALL);
  breakpoints_.return_scratch();
  if (!has_called) return {};
  ptrace(PTRACE_SETREGS, thread, nullptr, &before);
  set_mask(thread, mask);
  // The kernel starts an interrupted call again only on its way out of such a stop.
  if (static_cast<long>(before.orig_rax) >= 0) command(PTRACE_INTERRUPT, thread);
  return action_at(call.rdx);
}

}  // namespace sluice::attach
