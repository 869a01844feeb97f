// Loop-carried dependences, where the loop is a filter's work block: the reads in its actions that may see what an
// earlier action has written. A forward must-analysis finds the locations that the current action has overwritten. The
// state check and the check of `thread_local` variables use the result.
#pragma once

#include "analysis/sharing/facts.hpp"

namespace sluice::analysis {

struct CarriedValue {
  NodeId read = none;  // a load, a copy, or the phi of a variable at the head of the work block
  NodeId write = none;
  LocationId location = none;  // none for a phi
  bool is_doubtful = false;    // the read looks like one of scratch, but that could not be proved
};

/// The nodes of an instance's actions, with those of the statements in them.
std::vector<NodeId> action_nodes(const ProgramFacts& facts, InstanceId instance);

/// Looks at the variables that are no memory, and at the locations that `is_tracked` accepts. Each read
/// comes once, with the first write for which `is_exempt`, if there is one, does not hold. Doubtful ones come last.
std::vector<CarriedValue> find_carried(ProgramFacts& facts, InstanceId instance, llvm::ArrayRef<NodeId> actions,
                                       llvm::function_ref<bool(LocationId)> is_tracked,
                                       llvm::function_ref<bool(const CarriedValue&)> is_exempt = nullptr);

}  // namespace sluice::analysis
