#include "tools/attach/sites.hpp"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <memory>

#include "tools/attach/instruction.hpp"
#include "tools/attach/locations.hpp"
#include "tools/attach/proc.hpp"
#include "tools/attach/variables.hpp"

namespace sluice::attach {
namespace {

std::string path_of(Dwfl_Module* handle) {
  return dwfl_module_info(handle, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
}

class Image {
 public:
  explicit Image(pid_t process) : memory_(process), session_(dwfl_begin(&callbacks), dwfl_end) {
    if (dwfl_linux_proc_report(session_.get(), process) != 0 || dwfl_report_end(session_.get(), nullptr, nullptr) != 0)
      fail("cannot read the memory map of process {}", process);
    Dwfl_Module* const executable = dwfl_addrmodule(session_.get(), entry_point_of(process));
    Address bias = 0;
    if (executable == nullptr || gelf_getclass(dwfl_module_getelf(executable, &bias)) != ELFCLASS64)
      fail("process {} is no 64-bit program whose file can be read", process);
    handles_.push_back(executable);
    const auto add = [](Dwfl_Module* handle, void** /*data*/, const char* /*name*/, Address /*start*/, void* list) {
      auto& handles = *static_cast<std::vector<Dwfl_Module*>*>(list);
      if (handle != handles[0]) handles.push_back(handle);
      return static_cast<int>(DWARF_CB_OK);
    };
    dwfl_getmodules(session_.get(), add, &handles_, 0);
    const auto is_the_systems = [](Dwfl_Module* handle) {
      return path_of(handle).starts_with("/usr/lib") || path_of(handle).starts_with("/lib");
    };
    std::stable_partition(handles_.begin() + 1, handles_.end(), std::not_fn(is_the_systems));
  }

  /// The executable is searched first, and the system's libraries last.
  std::vector<Site> sites_of(const Place& place) const {
    for (Dwfl_Module* const handle : handles_) {
      const std::optional<Module> module = open(handle);
      if (!module) continue;
      const std::vector<Spot> spots = find_spots(*module, place.where);
      if (!spots.empty()) return sites_at(spots, *module, place);
    }
    const std::string program = path_of(handles_[0]);
    if (!open(handles_[0])) fail("'{}' has no debug information; build it with -g, and do not strip it", program);
    fail(
        "the debug information of '{}' and its libraries has no such function, file or label with code; it may have "
        "been optimised away, or built without -g",
        program);
  }

  std::set<Address> functions_named(const std::set<llvm::StringRef>& names) const {
    std::set<Address> found;
    for (Dwfl_Module* const handle : handles_) {
      for (int index = 1; index < dwfl_module_getsymtab(handle); ++index) {
        GElf_Sym symbol{};
        GElf_Addr address = 0;
        const llvm::StringRef name =
            dwfl_module_getsym_info(handle, index, &symbol, &address, nullptr, nullptr, nullptr);
        const bool is_defined = symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC;
        if (is_defined && names.contains(name.split('@').first)) found.insert(address);
      }
    }
    return found;
  }

 private:
  static constexpr Dwfl_Callbacks callbacks{dwfl_linux_proc_find_elf, dwfl_standard_find_debuginfo, nullptr, nullptr};

  std::optional<Module> open(Dwfl_Module* handle) const {
    Module module{handle, nullptr, 0, handles_[0]};
    module.dwarf = dwfl_module_getdwarf(handle, &module.bias);
    return module.dwarf != nullptr ? std::optional(module) : std::nullopt;
  }

  std::vector<Site> sites_at(const std::vector<Spot>& spots, const Module& module, const Place& place) const {
    const auto all_modules = [this] {
      std::vector<Module> modules;
      for (Dwfl_Module* const handle : handles_) {
        if (const std::optional<Module> opened = open(handle)) modules.push_back(*opened);
      }
      return modules;
    };
    const auto site_at = [&](const Spot& spot) {
      Site site{spot.address + module.bias, {}};
      for (const Range& range : place.variables) {
        const Slot& slot = site.slots.emplace_back(find_slot(range.name, spot, module, all_modules));
        if (!slot.can_hold(range.least) || !slot.can_hold(range.most))
          fail("the type of '{}' cannot hold all from {} to {}", range.name, range.least, range.most);
        if (slot.may_be_callers) site.return_address = locate_return_address(spot, module);
      }
      return site;
    };
    std::vector<Site> sites;
    for (const Spot& spot : spots) {
      Site site = site_at(spot);
      if (llvm::any_of(site.slots, std::mem_fn(&Slot::needs_prologue)))
        site = site_at({spot.behind_prologue, spot.scopes, spot.line});
      site.is_loop_head = spot.line == 0 && spot.behind_prologue != 0 && is_jumped_to(spot.scopes.back(), site, module);
      if (site.is_loop_head) {
        site.return_address = locate_return_address({site.address - module.bias, spot.scopes, 0}, module);
        if (!site.return_address) fail("it starts with a loop, and has no tables for unwinding that tell its end");
      }
      if (std::ranges::count(sites, site.address, &Site::address) == 0) sites.push_back(std::move(site));
    }
    return sites;
  }

  bool is_jumped_to(Entry function, const Site& site, const Module& module) const {
    Address ignored = 0;
    Address start = 0;
    Address end = 0;
    return dwarf_ranges(&function, 0, &ignored, &start, &end) > 0 &&
           has_jump_to(memory_.read(start + module.bias, end - start), site.address - module.bias - start);
  }

  Memory memory_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  std::vector<Dwfl_Module*> handles_;
};

/// Two searches would undo each other's work.
void require_distinct(const std::vector<Place>& places, const std::vector<std::vector<Site>>& all) {
  std::map<Address, const Place*> owners;
  for (const auto& [place, sites] : llvm::zip(places, all)) {
    const auto claim = [&](Address address, const std::string& what) {
      const Place* const owner = owners.try_emplace(address, &place).first->second;
      if (owner != &place) fail("'{}' and '{}' have {} in common", owner->where, place.where, what);
    };
    for (const Site& site : sites) {
      claim(site.address, "an address");
      for (const auto& [slot, range] : llvm::zip(site.slots, place.variables)) {
        if (slot.is_global()) claim(slot.offsets[0], "'" + range.name + "'");
      }
    }
  }
}

}  // namespace

std::vector<std::vector<Site>> find_sites(pid_t process, const std::vector<Place>& places) {
  const Image image(process);
  std::vector<std::vector<Site>> all;
  for (const Place& place : places) {
    try {
      all.push_back(image.sites_of(place));
    } catch (const tools::Failure& failure) {
      fail("cannot tune at '{}': {}", place.where, failure.what());
    }
  }
  require_distinct(places, all);
  return all;
}

std::set<Address> find_functions(pid_t process, const std::set<llvm::StringRef>& names) {
  return Image(process).functions_named(names);
}

}  // namespace sluice::attach
