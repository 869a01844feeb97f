#include "tools/attach/hardware_breakpoints.hpp"

#include <sys/ptrace.h>
#include <sys/user.h>

#include <algorithm>
#include <cstddef>

#include "tools/support/failure.hpp"

namespace sluice::attach {
namespace {

constexpr std::size_t address_registers = 4;
constexpr std::size_t control_register = 7;

void write_register(pid_t thread, std::size_t number, std::uint64_t value, std::error_code& error) {
  const std::size_t offset = offsetof(user, u_debugreg) + (number * sizeof(value));
  if (ptrace(PTRACE_POKEUSER, thread, offset, value) != 0 && errno != ESRCH)
    error.assign(errno, std::generic_category());
}

}  // namespace

void HardwareBreakpoints::plant(Address address) {
  if (addresses_.size() == address_registers)
    tools::fail("the processor can watch only {} functions that start with a loop", address_registers);
  addresses_.push_back(address);
  planted_ |= bit_for(address);
}

void HardwareBreakpoints::plant_if_possible(Address address) {
  if (addresses_.size() == address_registers || is_known(address)) return;
  plant(address);
  optional_ |= bit_for(address);
}

HardwareBreakpoints::Control HardwareBreakpoints::bit_for(Address address) const {
  const auto found = std::ranges::find(addresses_, address);
  return found != addresses_.end() ? Control{1} << (2 * (found - addresses_.begin())) : 0;
}

std::error_code HardwareBreakpoints::update(pid_t thread) {
  std::error_code error;
  if (addresses_.empty()) return error;
  Thread& own = threads_[thread];
  const Control wanted = planted_ & ~own.muted;
  for (std::size_t number = 0; number < addresses_.size(); ++number) {
    if ((wanted & ~own.loaded & bit_for(addresses_[number])) != 0)
      write_register(thread, number, addresses_[number], error);
  }
  if (std::exchange(own.loaded, wanted) != wanted) write_register(thread, control_register, wanted, error);
  return (wanted & ~optional_) != 0 ? error : std::error_code();
}

}  // namespace sluice::attach
