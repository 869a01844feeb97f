#include "tools/attach/breakpoints.hpp"

#include "tools/attach/instruction.hpp"
#include "tools/support/failure.hpp"

namespace sluice::attach {
namespace {

constexpr std::string_view trap = "\xcc";

}  // namespace

void Breakpoints::plant(Address address) {
  if (all_.empty()) scratch_code_ = memory_.read(scratch_, longest_instruction);
  if (is_planted(address)) return;
  const std::string code = memory_.read(address, longest_instruction);
  if (code.starts_with(trap)) tools::fail("there is a breakpoint at {:#x} already", address);
  if (!memory_.write(address, trap)) tools::fail("cannot write a breakpoint into the program's code at {:#x}", address);
  all_[address] = {code.substr(0, 1), moved_instruction(code, address, scratch_), true};
}

void Breakpoints::lift(Address address) {
  Breakpoint& breakpoint = all_.at(address);
  if (std::exchange(breakpoint.is_planted, false)) memory_.write(address, breakpoint.hidden);
}

void Breakpoints::lift_all() {
  for (const auto& [address, breakpoint] : all_) lift(address);
}

void Breakpoints::erase_from(const Memory& copy) const {
  for (const auto& [address, breakpoint] : all_) copy.write(address, breakpoint.hidden);
}

Address Breakpoints::begin_step(Address address) const {
  const Breakpoint& breakpoint = all_.at(address);
  const Address place = breakpoint.copy ? scratch_ : address;
  memory_.write(place, breakpoint.copy.value_or(breakpoint.hidden));
  return place;
}

Address Breakpoints::end_step(Address address, Address reached) const {
  if (!all_.at(address).copy) return memory_.write(address, trap), reached;
  memory_.write(scratch_, scratch_code_);
  return address + (reached - scratch_);
}

}  // namespace sluice::attach
