// Divides a function's racy accesses into units, each of which is to hold a lock throughout. Accesses that follow one
// another are one unit, so that a check stays with its update. Nothing that can wait is inside one.
#pragma once

#include <optional>
#include <set>

#include "analysis/ir/outline.hpp"

namespace sluice::analysis {

struct WrittenAccess {
  frontend::Range range;
  bool is_write = false;
  bool binds = false;  // a later access depends on it, so it cannot be a test that stands alone
};

struct Unit {
  enum class Form : std::uint8_t {
    block,
    open,  // it declares variables, which braces would hide
    condition,
    member,
  };

  Form form = Form::block;
  frontend::Range range;
  std::vector<const Passage*> pushes;  // before each of which the lock is let go
  bool ends_scope = false;
};

/// `waits` are the calls that may push, run a statement or wait for a thread. Returns nothing if a unit would hold one.
std::optional<std::vector<Unit>> find_units(const Passage& body, llvm::ArrayRef<WrittenAccess> accesses,
                                            const std::set<frontend::Range>& waits);

/// Whether all of a body can run under a lock.
bool can_lock_whole(const Passage& body, llvm::ArrayRef<WrittenAccess> accesses,
                    const std::set<frontend::Range>& waits);

}  // namespace sluice::analysis
