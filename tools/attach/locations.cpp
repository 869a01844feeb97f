#include "tools/attach/locations.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <memory>

namespace sluice::attach {
namespace {

using Base = Slot::Base;

struct Expression {
  Dwarf_Attribute attribute{};
  llvm::MutableArrayRef<Dwarf_Op> operations;
};

Expression expression_of(Entry entry, unsigned name, Address address) {
  Expression expression;
  Dwarf_Op* first = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation_addr(dwarf_attr(&entry, name, &expression.attribute), address, &first, &count, 1) > 0)
    expression.operations = {first, count};
  return expression;
}

/// Where a function starts with a loop, GCC gives a parameter's first place for an empty range of addresses.
Expression expression_on_entry(Entry parameter, Address address) {
  Expression expression;
  Dwarf_Attribute* const attribute = dwarf_attr(&parameter, DW_AT_location, &expression.attribute);
  Address base = 0;
  Address start = 0;
  Address end = 0;
  Dwarf_Op* first = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocations(attribute, 0, &base, &start, &end, &first, &count) <= 0 || start != address)
    return expression_of(parameter, DW_AT_location, address);
  expression.operations = {first, count};
  return expression;
}

llvm::StringRef symbol_of(Entry variable) {
  Dwarf_Attribute attribute;
  const char* const mangled = dwarf_formstring(dwarf_attr_integrate(&variable, DW_AT_linkage_name, &attribute));
  return mangled != nullptr ? mangled : name_of(variable);
}

/// An executable that uses a library's variable gets a copy of it, and then all code uses that one.
std::optional<Address> copy_in_executable(Entry variable, const Module& module) {
  if (module.is_executable() || dwarf_hasattr_integrate(&variable, DW_AT_external) == 0) return std::nullopt;
  for (int index = 1; index < dwfl_module_getsymtab(module.executable); ++index) {
    GElf_Sym symbol;
    Address address = 0;
    const llvm::StringRef name =
        dwfl_module_getsym_info(module.executable, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name.split('@').first == symbol_of(variable) && symbol.st_shndx != SHN_UNDEF &&
        GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
      return address;
  }
  return std::nullopt;
}

/// The executable's thread-local variables lie just below the thread pointer.
Address thread_block_size(const Module& module) {
  Address bias = 0;
  Elf* const file = dwfl_module_getelf(module.handle, &bias);
  GElf_Phdr header;
  for (int index = 0; gelf_getphdr(file, index, &header) != nullptr; ++index) {
    if (header.p_type == PT_TLS) return llvm::alignTo(header.p_memsz, std::max<Address>(1, header.p_align));
  }
  return 0;
}

class Evaluator {
 public:
  Evaluator(const Spot& spot, const Module& module) : spot_(spot), module_(module) {}

  std::optional<Slot> evaluate(Expression expression) {
    std::optional<Slot> slot;
    for (Dwarf_Op& operation : expression.operations) {
      slot = slot ? apply(operation, *slot) : begin(operation, expression.attribute);
      if (!slot) break;
    }
    return slot;
  }

  /// From the tables for unwinding, so it needs no frame pointer.
  std::optional<Slot> frame_address() {
    for (const auto table_of : {dwfl_module_eh_cfi, dwfl_module_dwarf_cfi}) {
      Address bias = 0;
      Dwarf_CFI* const table = table_of(module_.handle, &bias);
      Dwarf_Frame* frame = nullptr;
      if (table == nullptr || dwarf_cfi_addrframe(table, spot_.address + module_.bias - bias, &frame) != 0) continue;
      const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, std::free);
      Dwarf_Op* first = nullptr;
      std::size_t count = 0;
      if (dwarf_frame_cfa(frame, &first, &count) == 0) return evaluate({{}, {first, count}});
    }
    return std::nullopt;
  }

 private:
  static std::optional<Slot> with_register(Base base, Dwarf_Word number, Dwarf_Word offset) {
    if (number >= general_registers) return std::nullopt;
    return Slot{base, static_cast<unsigned>(number), {offset}};
  }

  std::optional<Slot> begin(Dwarf_Op& operation, Dwarf_Attribute& attribute) {
    const unsigned code = operation.atom;
    if (code >= DW_OP_reg0 && code <= DW_OP_reg31) return with_register(Base::register_itself, code - DW_OP_reg0, 0);
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
      return with_register(Base::register_value, code - DW_OP_breg0, operation.number);
    switch (code) {
      case DW_OP_bregx: return with_register(Base::register_value, operation.number, operation.number2);
      case DW_OP_addr: return Slot{Base::zero, 0, {operation.number + module_.bias}};
      case DW_OP_addrx:
      case DW_OP_GNU_addr_index: {
        Dwarf_Attribute indexed;
        Address address = 0;
        if (dwarf_getlocation_attr(&attribute, &operation, &indexed) != 0 || dwarf_formaddr(&indexed, &address) != 0)
          break;
        return Slot{Base::zero, 0, {address + module_.bias}};
      }
      case DW_OP_const4u:
      case DW_OP_const8u: return Slot{Base::zero, 0, {operation.number}};
      case DW_OP_call_frame_cfa: return frame_address();
      case DW_OP_fbreg: return in_frame(operation.number);
      default: break;
    }
    return std::nullopt;
  }

  std::optional<Slot> apply(const Dwarf_Op& operation, Slot slot) const {
    if (slot.base == Base::register_itself) return std::nullopt;
    if (operation.atom == DW_OP_plus_uconst) {
      slot.offsets.back() += operation.number;
    } else if (operation.atom == DW_OP_deref) {
      slot.offsets.push_back(0);
    } else if (operation.atom == DW_OP_form_tls_address || operation.atom == DW_OP_GNU_push_tls_address) {
      slot = {Base::thread_pointer, 0, {slot.offsets[0] - thread_block_size(module_)}};
    } else {
      return std::nullopt;
    }
    return slot;
  }

  std::optional<Slot> in_frame(Dwarf_Word offset) {
    const auto function =
        llvm::find_if(llvm::reverse(spot_.scopes), [](Entry each) { return tag_of(each) == DW_TAG_subprogram; });
    if (function == spot_.scopes.rend()) return std::nullopt;
    std::optional<Slot> slot = evaluate(expression_of(*function, DW_AT_frame_base, spot_.address));
    if (!slot) return std::nullopt;
    if (slot->base == Base::register_itself) slot->base = Base::register_value;
    slot->offsets.back() += offset;
    return slot;
  }

  const Spot& spot_;
  const Module& module_;
};

/// A frame is not there at the start of its function, but an argument that came on the stack lies above it already.
Slot before_prologue(Entry variable, Spot spot, const Module& module) {
  spot.address = spot.behind_prologue;
  Evaluator evaluator(spot, module);
  const std::optional<Slot> slot = evaluator.evaluate(expression_of(variable, DW_AT_location, spot.address));
  const std::optional<Slot> frame = evaluator.frame_address();
  if (slot && frame && slot->base == frame->base && slot->dwarf_register == frame->dwarf_register &&
      slot->offsets.size() + frame->offsets.size() == 2) {
    const auto height = static_cast<std::int64_t>(slot->offsets[0] - frame->offsets[0]);
    if (height >= 0) return {Base::register_value, stack_pointer, {sizeof(Address) + height}};
  }
  return {.needs_prologue = true};
}

}  // namespace

std::optional<Slot> locate(Entry variable, const Spot& spot, const Module& module) {
  std::optional<Slot> slot =
      Evaluator(spot, module)
          .evaluate(spot.behind_prologue != 0 ? expression_on_entry(variable, spot.address)
                                              : expression_of(variable, DW_AT_location, spot.address));
  const bool is_in_frame = !slot || slot->base == Base::register_value;
  if (spot.behind_prologue != 0 && is_in_frame) return before_prologue(variable, spot, module);
  Dwarf_Attribute attribute;
  if (slot && slot->base == Base::register_itself && tag_of(variable) == DW_TAG_formal_parameter)
    slot->may_be_callers = dwarf_whatform(dwarf_attr(&variable, DW_AT_location, &attribute)) == DW_FORM_exprloc;
  if (slot && slot->is_global()) slot->offsets[0] = copy_in_executable(variable, module).value_or(slot->offsets[0]);
  return slot;
}

std::optional<Slot> locate_return_address(const Spot& spot, const Module& module) {
  std::optional<Slot> slot = Evaluator(spot, module).frame_address();
  if (!slot) return std::nullopt;
  slot->offsets.back() -= slot->size = sizeof(Address);
  return slot;
}

bool has_fixed_address(Entry variable) {
  const Expression expression = expression_of(variable, DW_AT_location, 0);
  return !expression.operations.empty() &&
         llvm::is_contained<unsigned>({DW_OP_addr, DW_OP_addrx, DW_OP_const4u, DW_OP_const8u},
                                      expression.operations[0].atom);
}

bool is_same_global(Entry one, Entry other) {
  const auto is_external = [](Entry each) { return dwarf_hasattr_integrate(&each, DW_AT_external) != 0; };
  return is_external(one) && is_external(other) && symbol_of(one) == symbol_of(other) &&
         has_fixed_address(one) == has_fixed_address(other);
}

}  // namespace sluice::attach
