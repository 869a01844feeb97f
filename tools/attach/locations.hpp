// Turns DWARF's location expressions into slots.
#pragma once

#include "tools/attach/places.hpp"
#include "tools/attach/slot.hpp"

namespace sluice::attach {

/// Nothing if the variable has no storage at that spot, but is a constant or computed from other things.
std::optional<Slot> locate(Entry variable, const Spot& spot, const Module& module);

std::optional<Slot> locate_return_address(const Spot& spot, const Module& module);

bool has_fixed_address(Entry variable);
/// Whether two units describe one variable, as each that uses an inline one does.
bool is_same_global(Entry one, Entry other);

}  // namespace sluice::attach
