// Checks that a module is well formed: each id names something, blocks end in terminators that fit their successors,
// and each instruction has the operands that its operation needs. The analyses rely on all this without testing it.
#pragma once

#include <optional>
#include <string>

#include "analysis/ir/ir.hpp"

namespace sluice::analysis {

/// The first fault, and where it is.
std::optional<std::string> find_fault(const Module& module);

/// A fault in a module that the compiler has just made is an internal error.
void verify(const Module& module);

}  // namespace sluice::analysis
