// Finds a function, a line or a label in the machine code.
#pragma once

#include "tools/attach/entries.hpp"

namespace sluice::attach {

struct Spot {
  Address address;  // as the debug information has it
  Nesting scopes;   // those whose names are meant there
  int line;         // 0 at the start of a function
};

/// One for each copy of the place, such as inlining makes. Fails if the module has the place, but no code for it.
std::vector<Spot> find_spots(const Module& module, const std::string& where);

}  // namespace sluice::attach
