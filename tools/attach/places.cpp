#include "tools/attach/places.hpp"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>
#include <map>
#include <memory>

#include "tools/support/failure.hpp"

namespace sluice::attach {
namespace {

using llvm::StringRef;

std::string tidy_path(StringRef path) {
  return '/' + std::filesystem::path(path.str()).lexically_normal().relative_path().string();
}

bool is_file(const char* path, StringRef wanted) {
  if (path == nullptr || !StringRef(path).ends_with(std::filesystem::path(wanted.str()).filename().native()))
    return false;
  const std::string theirs = tidy_path(path);
  return theirs.ends_with(tidy_path(wanted)) || (*path != '/' && tidy_path(wanted).ends_with(theirs));
}

/// Up to the innermost function that stands in `file`: the code there may start with that of a call that was inlined.
Nesting own_scopes(Nesting scopes, StringRef file, int line) {
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    Dwarf_Attribute attribute;
    Dwarf_Word called_from = 0;
    dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_line, &attribute), &called_from);
    const auto caller = std::find_if(scopes.rend() - static_cast<std::ptrdiff_t>(i), scopes.rend(), is_function);
    if (std::cmp_equal(called_from, line) && caller != scopes.rend() && is_file(dwarf_decl_file(&*caller), file))
      scopes.resize(i);
  }
  return scopes;
}

/// The starts of statements in a file, by line.
using Statements = std::map<int, std::vector<std::pair<Address, Entry>>>;

Statements statements_in(const Module& module, StringRef file) {
  Statements statements;
  for (Entry unit : units_of(module)) {
    Dwarf_Lines* rows = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(&unit, &rows, &count) != 0) continue;
    for (std::size_t i = 0; i < count; ++i) {
      Dwarf_Line* const row = dwarf_onesrcline(rows, i);
      bool is_statement = false;
      bool is_end = false;
      int line = 0;
      Address address = 0;
      dwarf_linebeginstatement(row, &is_statement);
      dwarf_lineendsequence(row, &is_end);
      dwarf_lineno(row, &line);
      dwarf_lineaddr(row, &address);
      if (is_statement && !is_end && is_file(dwarf_linesrc(row, nullptr, nullptr), file))
        statements[line].emplace_back(address, unit);
    }
  }
  return statements;
}

/// What the linker has dropped keeps its debug information, with addresses from 0.
bool is_code(const Module& module, Address address) {
  Address offset = address + module.bias;
  Address bias = 0;
  GElf_Shdr header;
  const GElf_Shdr* const section = gelf_getshdr(dwfl_module_address_section(module.handle, &offset, &bias), &header);
  return section != nullptr && (section->sh_flags & SHF_EXECINSTR) != 0;
}

Spot start_of(const Nesting& scopes, Entry function, int line) {
  Spot spot{0, scopes, line};
  Address ignored = 0;
  if (dwarf_entrypc(&function, &spot.address) != 0) dwarf_ranges(&function, 0, &ignored, &spot.address, &ignored);
  if (tag_of(function) != DW_TAG_subprogram) return spot;
  Address* found = nullptr;
  const int count = dwarf_entry_breakpoints(&function, &found);
  const std::unique_ptr<Address, decltype(&std::free)> owner(found, std::free);
  spot.behind_prologue = count > 0 && dwarf_haspc(&function, found[0]) > 0 ? found[0] : spot.address;
  return spot;
}

/// In each copy of a function, the first code of the line. A label stands for the next line that has any.
std::vector<Spot> spots_on_line(const Module& module, StringRef file, int line, bool is_label) {
  const Statements statements = statements_in(module, file);
  if (statements.empty()) return {};
  const auto first = statements.lower_bound(line);
  std::map<Dwarf_Off, Spot> spots;
  for (const auto& [address, unit] : first != statements.end() ? first->second : Statements::mapped_type()) {
    const Nesting scopes = own_scopes(scopes_at(unit, address), file, first->first);
    const auto innermost = llvm::find_if(llvm::reverse(scopes), is_function);
    if (innermost == scopes.rend() || !is_code(module, address)) continue;
    Entry function = *innermost;
    int head = 0;
    Address start = 0;
    dwarf_decl_line(&function, &head);
    if (first->first != line && head > line) continue;
    const bool is_prologue =
        tag_of(function) == DW_TAG_subprogram && dwarf_lowpc(&function, &start) == 0 && start == address;
    spots.try_emplace(dwarf_dieoffset(&function),
                      is_prologue ? start_of(scopes, function, first->first) : Spot{address, scopes, first->first});
  }
  if (spots.empty()) tools::fail("'{}' has no code on line {}", file.str(), line);
  // That code may lie behind the end of a loop, or in another branch.
  if (first->first != line && !is_label)
    tools::fail("'{}' has no code on line {}; the next line that has any is {}", file.str(), line, first->first);
  const auto all = llvm::make_second_range(spots);
  return {all.begin(), all.end()};
}

std::vector<Spot> spots_of_function(const Module& module, StringRef name) {
  std::vector<Spot> spots;
  for (const Entry unit : units_of(module)) {
    for_each_entry(unit, [&](const Nesting& nesting) {
      Entry entry = nesting.back();
      if (!is_function(entry) || (dwarf_hasattr(&entry, DW_AT_low_pc) == 0 && dwarf_hasattr(&entry, DW_AT_ranges) == 0))
        return;
      // A compiler may split off a part of a function, and describe that as a call of the function in itself.
      const auto is_wanted = [&](Entry each) { return is_function(each) && is_named(each, name); };
      if (!is_wanted(entry) || llvm::count_if(nesting, is_wanted) > 1) return;
      if (Spot spot = start_of(nesting, entry, 0); is_code(module, spot.address)) spots.push_back(std::move(spot));
    });
  }
  return spots;
}

std::vector<Spot> spots_of_label(const Module& module, StringRef function, StringRef label) {
  std::vector<Spot> spots;
  std::optional<Entry> declared;
  for (const Entry unit : units_of(module)) {
    for_each_entry(unit, [&](const Nesting& nesting) {
      Entry entry = nesting.back();
      if (tag_of(entry) != DW_TAG_label || name_of(entry) != label) return;
      if (!function.empty() &&
          llvm::none_of(nesting, [&](Entry each) { return is_function(each) && is_named(each, function); }))
        return;
      declared = entry;
      Spot spot{0, {nesting.begin(), nesting.end() - 1}, 0};
      dwarf_decl_line(&entry, &spot.line);
      if (dwarf_lowpc(&entry, &spot.address) == 0 && is_code(module, spot.address)) spots.push_back(std::move(spot));
    });
  }
  // An optimiser moves a label that nothing jumps to, even out of its loop, while its line stays with the code.
  int line = 0;
  if (!declared || dwarf_decl_line(&*declared, &line) != 0 || dwarf_decl_file(&*declared) == nullptr) return spots;
  return spots.size() > 1 ? spots : spots_on_line(module, dwarf_decl_file(&*declared), line, /*is_label=*/true);
}

}  // namespace

std::vector<Spot> find_spots(const Module& module, const std::string& where) {
  const auto [before, after] = StringRef(where).rsplit(':');
  if (after.empty() || before.ends_with(":")) {
    std::vector<Spot> spots = spots_of_function(module, where);
    return spots.empty() ? spots_of_label(module, "", where) : spots;
  }
  int line = 0;
  return after.getAsInteger(10, line) ? spots_of_label(module, before, after)
                                      : spots_on_line(module, before, line, /*is_label=*/false);
}

}  // namespace sluice::attach
