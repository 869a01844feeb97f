#include "tools/attach/variables.hpp"

#include <llvm/ADT/STLExtras.h>

#include "tools/attach/locations.hpp"
#include "tools/support/failure.hpp"

namespace sluice::attach {
namespace {

using tools::fail;

bool is_variable(Entry entry, const std::string& name) {
  return (tag_of(entry) == DW_TAG_variable || tag_of(entry) == DW_TAG_formal_parameter) && is_named(entry, name);
}

bool is_declaration(Entry entry) { return dwarf_hasattr(&entry, DW_AT_declaration) != 0; }

/// Optimised code may list a variable only in the abstract form of its scope.
std::optional<Entry> find_local(const std::string& name, const Spot& spot) {
  std::optional<Entry> later;
  for (const Entry scope : llvm::reverse(spot.scopes)) {
    for (const Entry form : {scope, follow(scope, DW_AT_abstract_origin).value_or(scope)}) {
      for (Entry child : children_of(form)) {
        if (!is_variable(child, name) || is_declaration(child)) continue;
        int line = 0;
        dwarf_decl_line(&child, &line);
        const bool is_set = tag_of(child) == DW_TAG_formal_parameter || line < spot.line || has_fixed_address(child);
        if (is_set) return child;
        later = child;
      }
    }
    if (is_function(scope)) break;
  }
  if (later) fail("'{}' gets its value only after that place; give a FILE:LINE behind its declaration", name);
  return std::nullopt;
}

/// The definitions that a name could mean, but one of each variable.
std::vector<Entry> globals_in(const std::vector<Entry>& units, const std::string& name) {
  std::vector<Entry> found;
  for (const Entry unit : units) {
    for_each_entry(unit, [&](const Nesting& nesting) {
      const Entry entry = nesting.back();
      const auto is_same = [&](Entry other) { return is_same_global(entry, other); };
      if (is_variable(entry, name) && !is_declaration(entry) && llvm::none_of(nesting, is_function) &&
          llvm::none_of(found, is_same))
        found.push_back(entry);
    });
  }
  // Link-time optimisation describes a variable twice, once without its place.
  const auto is_placed = [](Entry each) { return dwarf_hasattr(&each, DW_AT_location) != 0; };
  if (llvm::any_of(found, is_placed)) std::erase_if(found, std::not_fn(is_placed));
  if (found.size() > 1) fail("several globals are called '{0}'; write it as NAMESPACE::{0}, or as ::{0}", name);
  return found;
}

/// Looks through aliases, and through a class that holds one integer and nothing else, such as an atomic.
void describe_type(const std::string& name, Entry variable, Slot& slot) {
  for (std::optional<Entry> type = follow(variable, DW_AT_type); type; type = follow(*type, DW_AT_type)) {
    const int tag = tag_of(*type);
    if (tag == DW_TAG_const_type) fail("'{}' is const, so the compiler may have used its value anywhere", name);
    if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
      std::vector<Entry> parts = children_of(*type);
      std::erase_if(parts, [](Entry each) {
        return is_declaration(each) || (tag_of(each) != DW_TAG_member && tag_of(each) != DW_TAG_inheritance);
      });
      if (parts.size() != 1 || !name_of(*type).contains("atomic")) break;
      type = parts[0];
    } else if (tag == DW_TAG_base_type) {
      Dwarf_Attribute attribute;
      Dwarf_Word encoding = 0;
      dwarf_formudata(dwarf_attr(&*type, DW_AT_encoding, &attribute), &encoding);
      slot.size = dwarf_bytesize(&*type);
      slot.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
      const bool is_integer = slot.is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char;
      if (is_integer && slot.size <= sizeof(std::int64_t)) return;
      break;
    } else if (!llvm::is_contained({DW_TAG_typedef, DW_TAG_volatile_type, DW_TAG_atomic_type, DW_TAG_enumeration_type},
                                   tag)) {
      break;
    }
  }
  fail("'{}' is not an integer variable", name);
}

Slot slot_of(const std::string& name, Entry variable, const Spot& spot, const Module& module) {
  Slot type;
  describe_type(name, variable, type);
  std::optional<Slot> slot = locate(variable, spot, module);
  if (!slot) {
    fail(
        "'{}' was optimised away at that place; make it volatile or a global that is not static, keep its function "
        "from being inlined, or build with -O0",
        name);
  }
  if (slot->base == Slot::Base::thread_pointer && !module.is_executable())
    fail("'{}' is thread-local in a shared library, where it cannot be found", name);
  slot->size = type.size;
  slot->is_signed = type.is_signed;
  return *slot;
}

}  // namespace

Slot find_slot(const std::string& name, const Spot& spot, const Module& home,
               llvm::function_ref<std::vector<Module>()> modules) {
  if (const std::optional<Entry> local = find_local(name, spot)) return slot_of(name, *local, spot, home);
  for (const std::vector<Entry>& units : {std::vector{spot.scopes[0]}, units_of(home)}) {
    if (const auto found = globals_in(units, name); !found.empty()) return slot_of(name, found[0], spot, home);
  }
  for (const Module& module : modules()) {
    if (const auto found = globals_in(units_of(module), name); !found.empty())
      return slot_of(name, found[0], spot, module);
  }
  fail("there is no variable '{}' at that place, and no such global; it may be a member, or optimised away", name);
}

}  // namespace sluice::attach
