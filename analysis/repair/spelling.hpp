// Writes a repair as text. Takes the statements that one lock must cover, or an access that is to be atomic, and gives
// the edits. Generated code gets plain C++, and a fix-it says the same in Sluice where it can.
#pragma once

#include "analysis/repair/edits.hpp"
#include "analysis/repair/units.hpp"

namespace sluice::analysis {

enum class Dialect : std::uint8_t { generated, sluice, plain };

struct LockedUnit {
  const Unit& unit;
  const BodyOutline& body;
  std::string lock;
  llvm::ArrayRef<WrittenAccess> accesses;
  std::string element_type;  // for a push in braces
  unsigned line = 0;
};

std::vector<RepairEdit> spell_lock(const LockedUnit& locked, Dialect dialect);
std::vector<RepairEdit> spell_atomic(frontend::Range target, const AccessForm& form, Dialect dialect);

}  // namespace sluice::analysis
