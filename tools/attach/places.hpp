// Finds a function, a line or a label in the machine code.
#pragma once

#include "tools/attach/entries.hpp"

namespace sluice::attach {

struct Spot {
  Address address;              // as the debug information has it
  Nesting scopes;               // those whose names are meant there
  int line;                     // 0 for a function
  Address behind_prologue = 0;  // if it is at the start of one
};

/// One for each copy of the place, such as inlining makes. Fails if the module has the place, but no code for it.
std::vector<Spot> find_spots(const Module& module, const std::string& where);

}  // namespace sluice::attach
