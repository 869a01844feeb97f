#include "tools/attach/entries.hpp"

#include <cstdlib>
#include <memory>

namespace sluice::attach {
namespace {

void descend(Nesting& nesting, llvm::function_ref<void(const Nesting&)> visit) {
  for (const Entry child : children_of(nesting.back())) {
    nesting.push_back(child);
    visit(nesting);
    descend(nesting, visit);
    nesting.pop_back();
  }
}

std::string qualified_name(Entry entry) {
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_specification}) entry = follow(entry, link).value_or(entry);
  Entry* scopes = nullptr;
  const int count = dwarf_getscopes_die(&entry, &scopes);
  const std::unique_ptr<Entry, decltype(&std::free)> owner(scopes, std::free);
  std::string name;
  for (int i = count - 2; i >= 0; --i) {  // the last is the unit
    if (!name_of(scopes[i]).empty()) name += "::" + name_of(scopes[i]).split('<').first.str();
  }
  return name;
}

}  // namespace

llvm::StringRef name_of(Entry entry) { return dwarf_diename(&entry); }

std::optional<Entry> follow(Entry entry, unsigned attribute) {
  Dwarf_Attribute link;
  Entry target;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, attribute, &link), &target) == nullptr) return std::nullopt;
  return target;
}

std::vector<Entry> children_of(Entry entry) {
  std::vector<Entry> children;
  Entry child;
  for (int end = dwarf_child(&entry, &child); end == 0; end = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

std::vector<Entry> units_of(const Module& module) {
  std::vector<Entry> units;
  Entry unit;
  Entry split;
  std::uint8_t type = 0;
  for (Dwarf_CU* each = nullptr; dwarf_get_units(module.dwarf, each, &each, nullptr, &type, &unit, &split) == 0;)
    units.push_back(type == DW_UT_skeleton && split.cu != nullptr ? split : unit);
  return units;
}

bool is_named(Entry entry, llvm::StringRef name) {
  const llvm::StringRef own = name_of(entry);
  const llvm::StringRef plain = own.split('<').first;  // which stands for each instantiation
  if (own.empty() || own == name || plain == name) return !own.empty();
  if (!name.ends_with("::" + plain.str())) return false;
  const std::string whole = qualified_name(entry);
  return whole == name || whole.ends_with("::" + name.str());
}

void for_each_entry(Entry unit, llvm::function_ref<void(const Nesting&)> visit) {
  Nesting nesting{unit};
  descend(nesting, visit);
}

// libdw's own search does not look into a function for the members of its local classes, such as lambdas.
Nesting scopes_at(Entry unit, Address address) {
  Nesting innermost;
  for_each_entry(unit, [&](const Nesting& nesting) {
    Entry entry = nesting.back();
    const bool is_scope = is_function(entry) || tag_of(entry) == DW_TAG_lexical_block;
    if (is_scope && nesting.size() > innermost.size() && dwarf_haspc(&entry, address) > 0) innermost = nesting;
  });
  return innermost;
}

}  // namespace sluice::attach
