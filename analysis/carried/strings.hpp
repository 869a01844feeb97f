// C strings in scratch arrays. A read that stops at the first zero sees nothing behind a terminator which the action
// has written, whatever an earlier action has left there. This finds such reads, and the terminators that are certain
// to stand when they run. `ScratchProver` uses it.
#pragma once

#include "analysis/carried/array_definitions.hpp"

namespace sluice::analysis {

class Strings {
 public:
  Strings(ProgramFacts& facts, const ArrayDefinitions& paths, NodeId head)
      : facts_(facts), call_graph_(facts.call_graph), terms_(facts.values.terms()), paths_(paths), head_(head) {}

  /// The start of the string beyond whose terminator a load cannot go, or none. That is so for a library that takes a
  /// string, and in a loop such as `for (p = text; *p; ++p)`.
  TermId start_of(NodeId load);
  /// Whether a store writes a zero, or a string with its terminator.
  bool terminates(NodeId write);
  /// Whether one of `terminators` comes on every way to a read, and none of `writes` can overwrite its zero.
  bool stand_at(NodeId read, llvm::ArrayRef<NodeId> terminators, llvm::ArrayRef<NodeId> writes);

 private:
  bool is_nonzero(TermId address, NodeId at);
  bool goes_on_while_nonzero(AtomId counter, TermId address);

  ProgramFacts& facts_;
  const CallGraph& call_graph_;
  Terms& terms_;
  const ArrayDefinitions& paths_;
  NodeId head_;
};

}  // namespace sluice::analysis
