// Where an integer variable is while a thread stands at one address, and how to get at it.
#pragma once

#include <sys/user.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "tools/attach/memory.hpp"

namespace sluice::attach {

using Registers = user_regs_struct;

struct Slot {
  enum class Base : std::uint8_t {
    zero,            // a global
    thread_pointer,  // a thread-local
    register_value,  // in a frame
    register_itself,
  };

  Base base = Base::zero;
  unsigned dwarf_register = 0;
  std::vector<std::uint64_t> offsets = {};  // added to the base in turn, with a load between two
  std::size_t size = 0;
  bool is_signed = false;
  bool may_be_callers = false;  // a parameter's register that its function never changes
  bool needs_prologue = false;  // it was sought at the start of a function, and is there only behind the prologue

  bool is_global() const { return base == Base::zero; }
  bool is_in_call() const { return base == Base::register_value || base == Base::register_itself; }
  bool can_hold(std::int64_t value) const;

  std::int64_t read(const Memory& memory, Registers& registers) const;
  void write(std::int64_t value, const Memory& memory, Registers& registers) const;
};

/// Those that DWARF numbers from 0 are the general ones.
inline constexpr unsigned general_registers = 16;
inline constexpr unsigned stack_pointer = 7;

unsigned long long& register_numbered(unsigned number, Registers& all);

/// One copy of a place in the machine code.
struct Site {
  Address address = 0;
  std::vector<Slot> slots;                  // one for each variable
  std::optional<Slot> return_address = {};  // if one of them may be the caller's, or for a loop's head
  /// It is the start of a function and of a loop. So a thread that has passed is not stopped again until it returns.
  bool is_loop_head = false;

  bool borrows_registers() const { return std::ranges::any_of(slots, &Slot::may_be_callers); }
};

}  // namespace sluice::attach
