// Breakpoints in the processor's debug registers. Unlike an `int3`, one can be off for a single thread.
#pragma once

#include <map>
#include <system_error>
#include <vector>

#include "tools/attach/memory.hpp"

namespace sluice::attach {

class HardwareBreakpoints {
 public:
  /// A thread gets it at its next update().
  void plant(Address address);
  /// The same if a register is free, and the system lets it be used.
  void plant_if_possible(Address address);
  bool is_optional(Address address) const { return (optional_ & bit_for(address)) != 0; }
  void lift(Address address) { planted_ &= ~bit_for(address); }
  void lift_all() { planted_ = 0; }
  bool empty() const { return addresses_.empty(); }
  bool is_known(Address address) const { return bit_for(address) != 0; }
  bool is_planted(Address address) const { return (planted_ & bit_for(address)) != 0; }

  void mute(pid_t thread, Address address) { threads_[thread].muted |= bit_for(address); }
  void unmute(pid_t thread, Address address) { threads_[thread].muted &= ~bit_for(address); }
  void forget(pid_t thread) { threads_.erase(thread); }

  /// Brings the registers of a stopped thread up to date. They outlast a detach.
  [[nodiscard]] std::error_code update(pid_t thread);

 private:
  using Control = std::uint64_t;  // as in DR7

  struct Thread {
    Control loaded = 0;
    Control muted = 0;
  };

  Control bit_for(Address address) const;

  std::vector<Address> addresses_;
  Control planted_ = 0;
  Control optional_ = 0;
  std::map<pid_t, Thread> threads_;
};

}  // namespace sluice::attach
