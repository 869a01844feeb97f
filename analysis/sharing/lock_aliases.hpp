// Must-alias analysis of locks. From the locksets and symbolic addresses of two accesses, finds whether they hold the
// very same lock whenever they touch the same memory. It errs towards no, so the race check may warn of guarded
// accesses.
#pragma once

#include "analysis/sharing/lockset.hpp"
#include "analysis/symbolic/runs.hpp"

namespace sluice::analysis {

class LockAliases {
 public:
  LockAliases(const CallGraph& call_graph, const PointsTo& points_to, const Concurrency& concurrency,
              const Locksets& locksets, Values& values, Runs& runs)
      : call_graph_(call_graph),
        points_to_(points_to),
        concurrency_(concurrency),
        locksets_(locksets),
        values_(values),
        terms_(values.terms()),
        runs_(runs) {}

  /// A lock in a form that is equal on both sides of a fork only for one and the same lock.
  struct Key {
    TermId pattern = none;
    bool is_shared = false;
  };

  /// With `is_access`, these include locks that are chosen by the address of the node's access.
  llvm::SmallVector<Key, 2> keys_at(NodeId node, Fork fork, bool is_access);
  bool exclude_each_other(NodeId left, NodeId right, Fork fork, bool are_accesses);

  /// The locks at a node that were taken within the fork's statement. Others are held for both sides at once.
  llvm::SmallVector<HeldLock, 2> held_within(NodeId node, Fork fork) const;

 private:
  void add_sorted_pair(llvm::SmallVector<HeldLock, 2>& held);
  LocationId only_location(const HeldLock& held, const MarkSet& common);
  TermId cut_out(TermId term, TermId part, std::int64_t tag);

  const CallGraph& call_graph_;
  const PointsTo& points_to_;
  const Concurrency& concurrency_;
  const Locksets& locksets_;
  Values& values_;
  Terms& terms_;
  Runs& runs_;
  std::map<std::tuple<NodeId, Fork, bool>, llvm::SmallVector<Key, 2>> keys_;
};

}  // namespace sluice::analysis
