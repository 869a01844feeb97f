// Reading the entries of DWARF's tree, through libdw.
#pragma once

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <vector>

#include "tools/attach/memory.hpp"

namespace sluice::attach {

/// An executable or a library with debug information. An address in that plus `bias` is one in the process.
struct Module {
  Dwfl_Module* handle;
  Dwarf* dwarf;
  Address bias;
  Dwfl_Module* executable;  // of its process

  bool is_executable() const { return handle == executable; }
};

/// libdw caches in its entries, and so takes none as const. They are small, and are passed by value.
using Entry = Dwarf_Die;
/// An entry, behind all that hold it from its unit on.
using Nesting = std::vector<Entry>;

inline int tag_of(Entry entry) { return dwarf_tag(&entry); }
inline bool is_function(Entry entry) {
  return tag_of(entry) == DW_TAG_subprogram || tag_of(entry) == DW_TAG_inlined_subroutine;
}
llvm::StringRef name_of(Entry entry);
/// What an attribute refers to. It may be inherited from a declaration, or from the abstract form of inlined code.
std::optional<Entry> follow(Entry entry, unsigned attribute);
std::vector<Entry> children_of(Entry entry);
std::vector<Entry> units_of(const Module& module);

/// Whether `name` is that of the entry, with as many of the namespaces and classes around it as it likes.
bool is_named(Entry entry, llvm::StringRef name);

void for_each_entry(Entry unit, llvm::function_ref<void(const Nesting&)> visit);

/// The innermost scope with code at an address. Empty if there is none.
Nesting scopes_at(Entry unit, Address address);

}  // namespace sluice::attach
