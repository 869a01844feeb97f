#include "tools/attach/breakpoints.hpp"

#include "tools/attach/instruction.hpp"
#include "tools/support/failure.hpp"

namespace sluice::attach {
namespace {

constexpr std::string_view trap = "\xcc";

}  // namespace

Breakpoints::Breakpoints(const Memory& memory, Address scratch)
    : memory_(memory), scratch_(scratch), scratch_code_(memory.read(scratch, longest_instruction)) {}

void Breakpoints::plant(Address address) {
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
  if (breakpoint.copy) return borrow_scratch(*breakpoint.copy);
  memory_.write(address, breakpoint.hidden);
  return address;
}

Address Breakpoints::end_step(Address address, Address reached) const {
  if (!all_.at(address).copy) return memory_.write(address, trap), reached;
  return_scratch();
  return address + (reached - scratch_);
}

}  // namespace sluice::attach
