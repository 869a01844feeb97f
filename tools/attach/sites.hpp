// From the names that the user gave to addresses in a running process.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <set>

#include "tools/attach/options.hpp"
#include "tools/attach/slot.hpp"

namespace sluice::attach {

/// For each place, its copies in the code. A failure names the cause.
std::vector<std::vector<Site>> find_sites(pid_t process, const std::vector<Place>& places);

/// Where the process has functions of these names, as far as its symbols say.
std::set<Address> find_functions(pid_t process, const std::set<llvm::StringRef>& names);

}  // namespace sluice::attach
