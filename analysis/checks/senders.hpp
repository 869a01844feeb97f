// Finds the labels that a filter call can send to, from the points-to sets of the teleports in its `push` statements.
// The runtime ends a teleport with these senders, where the filter's own text would leave it to suspect any call
// through a pointer. It over-approximates. Plain C++ that it has not seen can send only by calling back into a Sluice
// file, so it says nothing of a call that reaches such code unless the program has no send to call back.
#pragma once

#include "analysis/core/stage_order.hpp"
#include "analysis/ir/verdicts.hpp"

namespace sluice::analysis {

class SenderFinder {
 public:
  SenderFinder(const CallGraph& call_graph, const PointsTo& points_to, const StageOrder& order, bool is_linked);

  bool has_labels() const { return !labels_.empty(); }
  Sends sends_of(StageId call) const;

 private:
  bool add_sends(InstanceId instance, StageId call, Sends& sends, llvm::DenseSet<InstanceId>& seen) const;
  bool has_unseen_target(NodeId call) const;
  bool passes_teleport(NodeId call) const;
  bool are_sends_enclosed() const;
  std::optional<std::uint32_t> labels_hit(NodeId send, StageId root) const;

  const CallGraph& call_graph_;
  const PointsTo& points_to_;
  const StageOrder& order_;
  std::vector<StageId> labels_;
  llvm::DenseSet<LocationId> teleports_;  // of those
  bool are_all_sends_reached_ = true;  // if not, some run where the model does not follow, as in a shared_ptr's deleter
  bool may_unseen_code_send_ = true;
};

}  // namespace sluice::analysis
