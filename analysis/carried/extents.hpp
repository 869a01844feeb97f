// Which elements of an array an access reaches as an action's loops go round, and whether those are the same in every
// action. It reads that off the symbolic address and the facts that bound its counters. With this, the search for
// carried values tells a scratch array that is filled before it is read from one that keeps elements of earlier
// actions.
#pragma once

#include "analysis/sharing/facts.hpp"

namespace sluice::analysis {

/// The elements that an access reaches as its loops go round. Without `start` that is taken to be all of them.
struct Extent {
  TermId start = none;  // its address with the loops at their beginnings, and without a constant offset
  std::int64_t first = 0;
  std::int64_t last = -1;  // below `first` if the loops have no constant bounds

  friend auto operator<=>(const Extent&, const Extent&) = default;
};

class Extents {
 public:
  /// `head` is the start of the instance's work block.
  Extents(ProgramFacts& facts, InstanceId instance, llvm::ArrayRef<NodeId> actions, NodeId head)
      : facts_(facts),
        call_graph_(facts.call_graph),
        memory_(facts.memory()),
        terms_(facts.values.terms()),
        instance_(instance),
        actions_(actions),
        head_(head) {}

  /// Whether a term can differ between two actions.
  bool varies(TermId term);
  Extent extent_of(NodeId access);
  /// For an access by an algorithm, such as `std::fill`.
  bool has_varying_length(NodeId access);
  /// Whether a store in the loop that `branch` leaves fills other elements from action to action.
  bool is_ragged(NodeId store, NodeId branch);
  /// Whether every action reads the same element here, with no test that could hold it within what was filled.
  bool has_fixed_index(NodeId load);
  /// Whether a store goes on from a place that varies up to one that does not, as padding does.
  bool pads(NodeId store);
  /// Whether an atom counts the rounds of a loop, or the steps of an algorithm, within an action.
  bool moves_in_action(const Atom& atom) const;

 private:
  std::optional<std::int64_t> highest_of(AtomId id, NodeId access);
  /// Whether a count of the elements that an access reaches varies, other than with the size of their container. A
  /// loop up to that size misses none, even where the first action makes the container, as with a `thread_local`.
  bool count_varies(TermId count, NodeId access);
  bool has_varying_bound(NodeId branch, NodeId store);
  /// A term with the action's loops and algorithms at their beginnings.
  TermId at_start(TermId term);
  /// The facts that bound the counters with which the address of an access moves.
  std::vector<TermId> bounds_of(NodeId access);
  bool starts_anywhere(NodeId access);

  ProgramFacts& facts_;
  const CallGraph& call_graph_;
  const Memory& memory_;
  Terms& terms_;
  InstanceId instance_;
  llvm::ArrayRef<NodeId> actions_;
  NodeId head_;
};

}  // namespace sluice::analysis
