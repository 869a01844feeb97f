// Array sections that an action is certain to write. Takes the stores to an array, and describes what each has written
// once its loops have gone round: as an address with a free index for each loop, and linear bounds on those indices.
// It under-approximates, so a store that it cannot describe defines nothing. `ScratchProver` uses the result.
#pragma once

#include "analysis/carried/extents.hpp"
#include "analysis/carried/outcomes.hpp"

namespace sluice::analysis {

/// One step of an address, into a member or the elements of an array, and the index that follows it.
struct Subscript {
  NameId step = none;  // none for the first, which starts from `outer`
  TermId outer = none;
  TermId index = none;
};

using Subscripts = llvm::SmallVector<Subscript, 4>;

Subscripts subscripts_of(Terms& terms, TermId address);

/// After any of its anchors, `place` has been written for all values of the free indices, from 0 up, for which no bound
/// is negative.
struct ArrayDefinition {
  Subscripts place;
  llvm::SmallVector<AtomId, 2> free_indices;
  Facts bounds;
  llvm::SmallVector<NodeId, 2> anchors;      // the stores, or the start of their outermost loop
  AtomId ended_loop = none;                  // the counter of a loop inside which it does not hold
  llvm::SmallVector<NodeId, 1> early_exits;  // where a loop is left before its bounds; it does not hold after those
  bool is_counted = false;  // its bounds come from the result of a library's call, whether that has failed or not
};

class ArrayDefinitions {
 public:
  ArrayDefinitions(ProgramFacts& facts, const Extents& extents, Outcomes& outcomes)
      : facts_(facts),
        call_graph_(facts.call_graph),
        terms_(facts.values.terms()),
        extents_(extents),
        outcomes_(outcomes) {}

  std::vector<ArrayDefinition> of(llvm::ArrayRef<NodeId> stores);
  /// Whether every way from `start` to `node` passes one of the anchors.
  bool must_pass(NodeId start, llvm::ArrayRef<NodeId> anchors, NodeId node) const;
  AtomId new_index();
  /// How many elements of a buffer a library reaches. None if its model does not say, and for any other access.
  TermId count_of(NodeId access);

 private:
  ArrayDefinition of_stores(llvm::ArrayRef<NodeId> alike);
  void add_cursor(const ArrayDefinition& stores, AtomId counter, std::vector<ArrayDefinition>& found);
  bool stores_at_each_step(NodeId value, NodeId phi, llvm::ArrayRef<NodeId> stores, llvm::DenseSet<NodeId>& seen);
  bool is_made_in_every_round(const ArrayDefinition& stores, NodeId header);
  bool is_in_every_round(const ArrayDefinition& inner, NodeId header) const;
  bool changes_within(TermId term, AtomId counter, AtomId except);
  bool moves_only_with(const ArrayDefinition& inner, AtomId counter, AtomId moving);
  ArrayDefinition with_free_index(ArrayDefinition inner, AtomId moving, NodeId header);
  ArrayDefinition up_to_now(ArrayDefinition open, AtomId moving);
  ArrayDefinition up_to_exits(ArrayDefinition open, AtomId counter);
  TermId staying_bound(NodeId branch, bool stays_if, AtomId counter);
  ArrayDefinition flatten(ArrayDefinition nest);

  ProgramFacts& facts_;
  const CallGraph& call_graph_;
  Terms& terms_;
  const Extents& extents_;
  Outcomes& outcomes_;
  std::int64_t indices_ = 0;
};

}  // namespace sluice::analysis
