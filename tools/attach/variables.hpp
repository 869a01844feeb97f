// Finds the variable that a name means at a spot, and where it is kept there.
#pragma once

#include "tools/attach/places.hpp"
#include "tools/attach/slot.hpp"

namespace sluice::attach {

/// `modules` are searched for a global if `home`, which has the spot, does not define it. A failure names the cause.
Slot find_slot(const std::string& name, const Spot& spot, const Module& home,
               llvm::function_ref<std::vector<Module>()> modules);

}  // namespace sluice::attach
