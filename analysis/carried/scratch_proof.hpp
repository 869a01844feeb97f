// The test for array privatisation: proves that a read sees no element that an earlier action has written. It subtracts
// the sections that the action has defined (array_definitions.hpp) from the read, case by case, until nothing is left.
// It may fail on a true claim. The search for carried values uses it, and a `+` then runs one instance.
#pragma once

#include "analysis/carried/strings.hpp"

namespace sluice::analysis {

class ScratchProver {
 public:
  /// `head` is the start of the work block.
  ScratchProver(ProgramFacts& facts, Extents& extents, Outcomes& outcomes, llvm::ArrayRef<NodeId> actions, NodeId head)
      : facts_(facts),
        call_graph_(facts.call_graph),
        memory_(facts.memory()),
        terms_(facts.values.terms()),
        extents_(extents),
        actions_(actions),
        head_(head),
        finder_(facts, extents, outcomes),
        strings_(facts, finder_, head),
        prover_(terms_, call_graph_.budget()) {}

  /// `part` is in an array, and within `whole`, the target of `read`. `writes` are all that the actions make to it.
  /// `in_doubt` are the stores that may have failed, on some way to the read.
  bool proves_fresh(NodeId read, LocationId whole, LocationId part, llvm::ArrayRef<NodeId> writes,
                    llvm::ArrayRef<NodeId> in_doubt);

 private:
  /// An element that has to be shown as written, and what is known of its indices.
  struct Query {
    Subscripts place;
    Facts known;
  };

  /// A definition holds the element if none of these terms is negative.
  struct Match {
    const ArrayDefinition* definition;
    Facts conditions;
  };

  const std::vector<ArrayDefinition>& definitions_of(LocationId part, llvm::ArrayRef<NodeId> writes);
  std::vector<const ArrayDefinition*> latest_before(NodeId read, llvm::ArrayRef<ArrayDefinition> all);
  bool is_in_fresh_string(NodeId read, const Query& query, llvm::ArrayRef<const ArrayDefinition*> definitions,
                          llvm::ArrayRef<NodeId> writes);
  bool holds_at(const ArrayDefinition& definition, NodeId read);
  bool is_under(NodeId node, bool Frame::* property) const;
  bool is_same_in_all_actions(const ArrayDefinition& definition);
  Query query_of(NodeId access, LocationId whole, LocationId part);
  TermId with_any_indices(TermId address);
  TermId step_into(TermId address, NameId step);
  void add_lengths(NodeId access, LocationId part, Query& query);
  std::optional<Facts> match(const ArrayDefinition& definition, const Subscripts& place);
  TermId divide(TermId dividend, TermId stride);
  bool is_defined(const Query& query, llvm::ArrayRef<const ArrayDefinition*> definitions, NodeId read);
  bool is_in_any(llvm::ArrayRef<Match> matches, Facts known);
  bool proves(TermId natural, const Facts& known);

  ProgramFacts& facts_;
  const CallGraph& call_graph_;
  const Memory& memory_;
  Terms& terms_;
  Extents& extents_;
  llvm::ArrayRef<NodeId> actions_;
  NodeId head_;
  ArrayDefinitions finder_;
  Strings strings_;
  Prover prover_;
  /// By the part of the array, and the stores to it.
  std::map<std::pair<LocationId, std::vector<NodeId>>, std::vector<ArrayDefinition>> definitions_;
  std::map<NodeId, llvm::DenseSet<NodeId>> behind_exits_;  // what can follow each early exit of a loop
  unsigned proofs_left_ = 0;
};

}  // namespace sluice::analysis
