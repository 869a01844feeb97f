// What is due when a tuned function returns: registers that it has borrowed, and a breakpoint that was off meanwhile.
#pragma once

#include <llvm/ADT/STLExtras.h>

#include "tools/attach/tracee.hpp"

namespace sluice::attach {

/// If a function leaves the register of a parameter alone, GCC lets the caller go on using it. So it gets its value
/// back when the function returns.
class Loans {
 public:
  explicit Loans(Tracee& tracee) : tracee_(tracee) {}

  /// Before the variables of a held thread are set.
  void take(pid_t thread, const Site& site) {
    if (!site.return_address) return;
    const Registers& registers = tracee_.registers(thread);
    const auto due_at = static_cast<Address>(site.return_address->read(tracee_.memory(), tracee_.registers(thread)));
    const auto is_same = [&](const Loan& each) { return each.thread == thread && each.due_at == due_at; };
    if (llvm::none_of(loans_, is_same)) loans_.push_back({thread, due_at, &site, registers});
    tracee_.breakpoints().plant(due_at);
    if (site.is_loop_head) tracee_.hardware().mute(thread, site.address);
  }

  /// For any thread that has met a breakpoint.
  void repay(pid_t thread) {
    Registers& registers = tracee_.registers(thread);
    const auto due =
        llvm::find_if(loans_, [&](const Loan& each) { return each.thread == thread && each.due_at == registers.rip; });
    if (due == loans_.end()) return;
    for (const Slot& slot : due->site->slots) {
      if (slot.may_be_callers)
        register_numbered(slot.dwarf_register, registers) = register_numbered(slot.dwarf_register, due->before);
    }
    if (due->site->is_loop_head) tracee_.hardware().unmute(thread, due->site->address);
    loans_.erase(due);
  }

  void forget(pid_t thread) {
    std::erase_if(loans_, [&](const Loan& each) { return each.thread == thread; });
  }

  bool empty() const { return loans_.empty(); }

 private:
  struct Loan {
    pid_t thread;
    Address due_at;
    const Site* site;
    Registers before;
  };

  Tracee& tracee_;
  std::vector<Loan> loans_;
};

}  // namespace sluice::attach
