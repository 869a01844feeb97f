// Whether a store that may fail, such as that of `in >> x`, has been made. It has where the branches on the way prove
// its count to be positive. The search for carried values and the scratch proof count such a store only from there on.
#pragma once

#include "analysis/sharing/facts.hpp"

namespace sluice::analysis {

class Outcomes {
 public:
  Outcomes(ProgramFacts& facts, llvm::ArrayRef<NodeId> actions)
      : facts_(facts),
        call_graph_(facts.call_graph),
        terms_(facts.values.terms()),
        actions_(actions),
        prover_(terms_, call_graph_.budget()) {}

  /// Whether a store is known to have been made on the way from a node to its successor `next`.
  bool is_made(NodeId store, NodeId node, NodeId next);
  /// Whether any branch of the actions looks at the outcome of a store's call.
  bool is_tested(NodeId store);

 private:
  TermId count_of(NodeId store) { return facts_.values.of(call_graph_.operand(store, 2)); }
  bool proves_true(TermId condition, const Facts& known);

  ProgramFacts& facts_;
  const CallGraph& call_graph_;
  Terms& terms_;
  llvm::ArrayRef<NodeId> actions_;
  Prover prover_;
  std::map<std::tuple<NodeId, NodeId, NodeId>, bool> made_;
  std::optional<llvm::DenseSet<AtomId>> tested_;  // the atoms in the conditions of branches
};

}  // namespace sluice::analysis
