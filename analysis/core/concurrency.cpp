#include "analysis/core/concurrency.hpp"

#include <llvm/ADT/STLExtras.h>

namespace sluice::analysis {

using frontend::GraphKind;

bool Concurrency::has_input(StageId stage) const {
  const NodeId start = call_graph_.stages()[stage].start;
  const llvm::ArrayRef<FrameId> filters = start != none ? call_graph_.callees(start) : llvm::ArrayRef<FrameId>();
  return !filters.empty() && call_graph_.module().functions[call_graph_.frames()[filters[0]].function].input != "void";
}

Forks Concurrency::between_instances(InstanceId left, InstanceId right) const {
  const auto path_of = [&](InstanceId instance) {
    llvm::SmallVector<StageId, 8> path;
    for (StageId each = call_graph_.instances()[instance].stage; each != none; each = call_graph_.above(each))
      path.push_back(each);
    return path;
  };
  // Of alternatives without an input, just one runs.
  const auto runs_several = [&](StageId graph) {
    return call_graph_.stages()[graph].written->kind != GraphKind::alternatives || has_input(graph);
  };
  llvm::SmallVector<StageId, 8> one = path_of(left);
  llvm::SmallVector<StageId, 8> other = path_of(right);
  Forks forks;
  StageId common = none;
  for (; !one.empty() && !other.empty() && one.back() == other.back(); other.pop_back()) {
    common = one.pop_back_val();
    const PlacedStage& stage = call_graph_.stages()[common];
    if (stage.is_replicated || (stage.is_repeated && runs_several(stage.parent))) forks.push_back({common, true});
  }
  if (common != none && !call_graph_.stages()[common].children.empty() && runs_several(common))
    forks.push_back({common, false});
  std::ranges::reverse(forks);
  return forks;
}

bool Concurrency::distributes(Fork fork) const {
  const PlacedStage& stage = call_graph_.stages()[fork.stage];
  if (!fork.is_across_copies) return stage.written->kind != GraphKind::pipeline;
  return !stage.is_repeated || call_graph_.stages()[stage.parent].written->kind != GraphKind::pipeline;
}

llvm::SmallVector<InstanceId, 2> Concurrency::levels_of(NodeId node, Fork fork) const {
  llvm::SmallVector<InstanceId, 2> levels;
  for (InstanceId each = call_graph_.instance_of(node); is_inside(each, fork);
       each = call_graph_.instances()[each].holder)
    levels.push_back(each);
  return levels;
}

bool Concurrency::feeds(NodeId from, NodeId to, Fork fork) const {
  return llvm::any_of(levels_of(to, fork), [&](InstanceId consumer) {
    return llvm::any_of(levels_of(from, fork), [&](InstanceId producer) { return streams_.feeds(producer, consumer); });
  });
}

/// Whether the copies of a stage act as one stage for an instance in it (rule 5.5), and not as branches.
bool Concurrency::keeps_order(InstanceId instance, StageId replicated) const {
  const std::optional<Disorder> disorder = order_.find_disorder(replicated);
  if (call_graph_.stages()[replicated].is_repeated || (disorder && disorder->kind != Disorder::Kind::unknown))
    return false;
  for (StageId each = call_graph_.instances()[instance].stage;; each = call_graph_.above(each)) {
    const PlacedStage& stage = call_graph_.stages()[each];
    if (stage.written->kind == GraphKind::branches) return false;
    if (each == replicated) return true;
    if (stage.parent == none && !stage.written->reads) return false;
  }
}

bool Concurrency::are_ordered(NodeId left, NodeId right, Fork fork) const {
  return comes_before_epilogue(left, right, fork) || comes_before_epilogue(right, left, fork);
}

bool Concurrency::comes_before_epilogue(NodeId earlier, NodeId later, Fork fork) const {
  for (const InstanceId last : levels_of(later, fork)) {
    if (call_graph_.phase_of(call_graph_.lift(later, last)) != Phase::epilogue) continue;
    const bool is_chain = fork.is_across_copies && !distributes(fork);
    if (fork.is_across_copies && !is_chain && !keeps_order(last, fork.stage)) continue;
    for (const InstanceId first : levels_of(earlier, fork)) {
      if (first == last && !is_chain) return true;
      if (!streams_.ends_before(first, last)) continue;
      // Around a cycle, either may be the one that ends first.
      const bool ends_too = call_graph_.phase_of(call_graph_.lift(earlier, first)) == Phase::epilogue;
      const bool is_loop_of_stages = streams_.waits_for(first, last) && streams_.waits_for(last, first);
      if (is_loop_of_stages ? ends_too : !ends_too || streams_.waits_for(first, last) || !streams_.feeds(last, first))
        return true;
    }
  }
  return false;
}

}  // namespace sluice::analysis
