// The `int3` bytes in a program's code, and what they hide.
#pragma once

#include <map>
#include <optional>

#include "tools/attach/memory.hpp"

namespace sluice::attach {

/// They stay known once lifted, since a thread may have run into one a moment before.
class Breakpoints {
 public:
  /// `scratch` is code that will not run again.
  Breakpoints(const Memory& memory, Address scratch);

  void plant(Address address);
  void lift(Address address);
  void lift_all();
  /// From the copy that a fork has made.
  void erase_from(const Memory& copy) const;

  bool is_known(Address address) const { return all_.contains(address); }
  bool is_planted(Address address) const { return is_known(address) && all_.at(address).is_planted; }

  /// Readies the hidden instruction for one step, and gives where it is. If it can, it uses a copy, so that other
  /// threads cannot slip past the breakpoint meanwhile.
  Address begin_step(Address address) const;
  /// Takes where the thread has come to, and gives where that is in the real code.
  Address end_step(Address address, Address reached) const;

  /// Puts an instruction where a stopped thread can run it, and gives that address.
  Address borrow_scratch(std::string_view code) const { return memory_.write(scratch_, code), scratch_; }
  void return_scratch() const { memory_.write(scratch_, scratch_code_); }

 private:
  struct Breakpoint {
    std::string hidden;
    std::optional<std::string> copy;
    bool is_planted = false;
  };

  const Memory& memory_;
  Address scratch_;
  std::string scratch_code_;
  std::map<Address, Breakpoint> all_;
};

}  // namespace sluice::attach
