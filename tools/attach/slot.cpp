#include "tools/attach/slot.hpp"

#include <llvm/Support/MathExtras.h>

#include <array>

namespace sluice::attach {
namespace {

Address address_of(const Slot& slot, const Memory& memory, Registers& registers) {
  Address address = 0;
  if (slot.base == Slot::Base::thread_pointer) address = registers.fs_base;
  if (slot.base == Slot::Base::register_value) address = register_numbered(slot.dwarf_register, registers);
  for (std::size_t i = 0; i < slot.offsets.size(); ++i)
    address = (i > 0 ? memory.read_number(address, sizeof(Address)) : address) + slot.offsets[i];
  return address;
}

}  // namespace

unsigned long long& register_numbered(unsigned number, Registers& all) {
  using R = Registers;
  constexpr std::array members{&R::rax, &R::rdx, &R::rcx, &R::rbx, &R::rsi, &R::rdi, &R::rbp, &R::rsp,
                               &R::r8,  &R::r9,  &R::r10, &R::r11, &R::r12, &R::r13, &R::r14, &R::r15};
  return all.*members.at(number);
}

bool Slot::can_hold(std::int64_t value) const {
  return is_signed ? llvm::isIntN(8 * size, value) : value >= 0 && llvm::isUIntN(8 * size, value);
}

std::int64_t Slot::read(const Memory& memory, Registers& registers) const {
  const std::uint64_t bits = base == Base::register_itself
                                 ? register_numbered(dwarf_register, registers)
                                 : memory.read_number(address_of(*this, memory, registers), size);
  return is_signed ? llvm::SignExtend64(bits, 8 * size) : static_cast<std::int64_t>(bits & llvm::maxUIntN(8 * size));
}

void Slot::write(std::int64_t value, const Memory& memory, Registers& registers) const {
  if (base != Base::register_itself) return memory.write_number(address_of(*this, memory, registers), value, size);
  // Compilers rely on the upper half being clear after an operation on 32 bits.
  register_numbered(dwarf_register, registers) = size < sizeof(value) ? static_cast<std::uint32_t>(value) : value;
}

}  // namespace sluice::attach
