// Array section analysis for scratch arrays of which each action fills a different part. It asks the prover whether a
// read's index stays below the place where a filling loop has stopped, in each dimension. A read that fails this counts
// as one of an earlier action's elements. But no proof is asked where none could be found: for an index that the data
// decide, as in a search, for a cursor that several loops share, and for pointers that swap roles. Those draw no
// warning, and scratch_proof.hpp decides whether they may be replicated.
#pragma once

#include "analysis/carried/extents.hpp"

namespace sluice::analysis {

class FillCoverage {
 public:
  FillCoverage(ProgramFacts& facts, Extents& extents, InstanceId instance)
      : facts_(facts),
        call_graph_(facts.call_graph),
        terms_(facts.values.terms()),
        extents_(extents),
        instance_(instance),
        prover_(terms_, call_graph_.budget()) {}

  /// `fills` are the stores, in loops or algorithms, that precede the load on its paths. `singles` are the addresses of
  /// the elements that were written one by one.
  bool may_read_past(NodeId load, llvm::ArrayRef<NodeId> fills, llvm::ArrayRef<TermId> singles);
  /// Whether a load stays before the element that `store` fills in the same round of a loop that goes upwards.
  bool reads_earlier_round(NodeId load, NodeId store, AtomId counter);

 private:
  /// An address as its object, and then an offset for each step into that.
  using Indices = llvm::SmallVector<TermId, 4>;

  /// The indices from `first` up to, but without, `end`.
  struct Section {
    TermId first;
    TermId end;
    std::int64_t stride = 1;
  };

  /// Nested loops over one dimension give a section each, as if the others stood still.
  using Sections = llvm::SmallVector<Section, 1>;
  /// The loops around a store that have ended, by their starts, and whether the last round of each had the store too.
  using EndedLoops = llvm::SmallDenseMap<NodeId, bool>;
  /// The atoms on which the size of a fill depends.
  using Counts = llvm::SmallDenseSet<AtomId>;

  struct Fill {
    std::vector<Sections> sections;  // for each dimension
    /// What is known behind its loops, for each way of leaving them.
    std::vector<Facts> cases{Facts()};
  };

  bool is_own(const Atom& atom) const {
    return atom.node != none && call_graph_.is_within(call_graph_.instance_of(atom.node), instance_);
  }
  /// Whether an atom is a variable whose paths have left it with no formula.
  bool is_merged(const Atom& atom) const {
    return atom.kind == Atom::Kind::opaque && call_graph_.at(atom.node).op == Op::phi;
  }
  Indices split(TermId address) const;
  Indices indices_of(NodeId access) const { return split(facts_.values.of(call_graph_.operand(access, 0))); }
  Fill describe(NodeId store, NodeId load);
  Sections sections_of(TermId index, const EndedLoops& ended);
  bool add_exits(NodeId header, NodeId store, Fill& fill);
  bool is_decided_by_data(NodeId load, const Fill& fill);
  bool is_beyond_proof(TermId term, const Counts& counts, bool is_index) const;
  bool has_linear_bound(AtomId counter, NodeId load, llvm::function_ref<bool(TermId)> is_usable);
  bool is_within(const Indices& read, const Fill& fill, llvm::ArrayRef<Fill> others, const Facts& known);
  bool proves(TermId natural, const Fill& fill, const Facts& known);

  ProgramFacts& facts_;
  const CallGraph& call_graph_;
  Terms& terms_;
  Extents& extents_;
  InstanceId instance_;
  Prover prover_;
};

}  // namespace sluice::analysis
