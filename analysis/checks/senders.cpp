#include "analysis/checks/senders.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sluice::analysis {
namespace {

bool has_send(const Function& function) {
  return llvm::any_of(function.code, [](const Instruction& each) { return each.op == Op::send; });
}

}  // namespace

SenderFinder::SenderFinder(const CallGraph& call_graph, const PointsTo& points_to, const StageOrder& order,
                           bool is_linked)
    : call_graph_(call_graph), points_to_(points_to), order_(order) {
  for (const StageId id : call_graph.stages().ids()) {
    if (call_graph.stages()[id].label == none) continue;
    labels_.push_back(id);
    for (const LocationId teleport : points_to.of(call_graph.stages()[id].label)) teleports_.insert(teleport);
  }
  for (const auto& [id, function] : llvm::enumerate(call_graph.module().functions)) {
    // A filter that is not reached cannot be started by a library.
    if (has_send(function) && !function.is_filter && !call_graph.is_reached(static_cast<FunctionId>(id)))
      are_all_sends_reached_ = false;
  }
  may_unseen_code_send_ = !is_linked || !has_labels() || !are_sends_enclosed();
}

/// Whether each send stands in a filter, and goes to a label of a statement around it with no function in between.
/// A function that unseen code calls back can then send only within the statements that it runs.
bool SenderFinder::are_sends_enclosed() const {
  if (llvm::any_of(teleports_, [&](LocationId each) { return points_to_.memory().object_of(each).is_external; }))
    return false;
  for (const auto& [id, function] : llvm::enumerate(call_graph_.module().functions)) {
    const bool is_hidden = function.is_filter ? function.is_assumed : function.is_unreadable;
    const bool has_unseen_statement =
        !function.is_filter && !function.stages.empty() && !call_graph_.is_reached(static_cast<FunctionId>(id));
    if (is_hidden || has_unseen_statement || (!function.is_filter && has_send(function))) return false;
  }
  for (const NodeId node : call_graph_.nodes()) {
    if (call_graph_.at(node).op != Op::send) continue;
    InstanceId level = call_graph_.instance_of(node);
    if (level == main_program) return false;
    while (!labels_hit(node, call_graph_.stages()[call_graph_.instances()[level].stage].root)) {
      // Unseen code could call the function in between as well.
      const NodeId statement = call_graph_.caller_of(call_graph_.frames()[call_graph_.instances()[level].frame].first);
      if (statement == none || !call_graph_.function_of(statement).is_filter) return false;
      level = call_graph_.instance_of(statement);
    }
  }
  return true;
}

Sends SenderFinder::sends_of(StageId call) const {
  Sends sends{Sends::Reach::all, 0};
  llvm::DenseSet<InstanceId> seen;
  const auto is_known = [&](FrameId filter) {
    return add_sends(call_graph_.frames()[filter].instance, call, sends, seen);
  };
  return are_all_sends_reached_ && order_.has_known_targets(call) && llvm::all_of(order_.filters_of(call), is_known)
             ? sends
             : Sends();
}

/// Follows an instance and those that it starts. Returns false if it cannot tell.
bool SenderFinder::add_sends(InstanceId instance, StageId call, Sends& sends, llvm::DenseSet<InstanceId>& seen) const {
  if (!seen.insert(instance).second) return true;
  if (call_graph_.filter_of(instance).is_assumed) return false;
  const std::vector<NodeId> nodes = call_graph_.nodes_of(instance);
  call_graph_.budget().spend(nodes.size());
  for (const NodeId node : nodes) {
    const Op op = call_graph_.at(node).op;
    const bool is_unseen = (op == Op::call || op == Op::start) && has_unseen_target(node);
    if (is_unseen && (op == Op::start || may_unseen_code_send_ || passes_teleport(node))) return false;
    for (const FrameId started : op == Op::start ? call_graph_.callees(node) : llvm::ArrayRef<FrameId>()) {
      if (!add_sends(call_graph_.frames()[started].instance, call, sends, seen)) return false;
    }
    if (op != Op::send) continue;
    // The body shows where its own send goes, unless other code has stored another teleport in that variable.
    const bool is_shown = llvm::is_contained(order_.filters_of(call), call_graph_.frame_id(node)) &&
                          points_to_.of(call_graph_.operand(node, 1)).size() == 1;
    if (const std::optional<std::uint32_t> labels = labels_hit(node, call_graph_.stages()[call].root)) {
      sends.labels |= *labels;
    } else if (is_shown) {
      sends.reach = Sends::Reach::hidden;
    } else {
      return false;
    }
  }
  return true;
}

bool SenderFinder::has_unseen_target(NodeId call) const {
  const Memory& memory = points_to_.memory();
  const auto is_external = [&](LocationId each) { return memory.object_of(each).is_external; };
  const bool dispatches = call_graph_.at(call).has(Flag::dispatch);
  const Locations targets = points_to_.of(call_graph_.operand(call, dispatches ? 1 : 0));
  const auto is_assumed = [&](FrameId frame) {
    return call_graph_.module().functions[call_graph_.frames()[frame].function].is_assumed;
  };
  return (targets.empty() && !call_graph_.at(call).has(Flag::owning)) || llvm::any_of(targets, is_external) ||
         llvm::any_of(call_graph_.callees(call), is_assumed);
}

/// What can reach a teleport from its arguments may be a library that was built with Sluice.
bool SenderFinder::passes_teleport(NodeId call) const {
  llvm::SmallSetVector<LocationId, 16> reached;
  for (std::size_t i = 0; i < call_graph_.at(call).operands.size(); ++i) {
    const Locations given = points_to_.of(call_graph_.operand(call, i));
    reached.insert(given.begin(), given.end());
  }
  for (std::size_t i = 0; i < reached.size(); ++i) {
    call_graph_.budget().spend();
    if (teleports_.contains(reached[i])) return true;
    points_to_.for_each_cell(reached[i], [&](LocationId cell) {
      reached.insert(points_to_.held_by(cell).begin(), points_to_.held_by(cell).end());
    });
  }
  return false;
}

/// Nothing unless each teleport that the send may use labels one stage, of that very statement. Teleports that the
/// analysis cannot tell apart would make cycles where there are none.
std::optional<std::uint32_t> SenderFinder::labels_hit(NodeId send, StageId root) const {
  constexpr std::size_t most_labels = 32;
  const Locations teleports = points_to_.of(call_graph_.operand(send, 1));
  if (teleports.empty() || call_graph_.stages()[root].written->is_block) return std::nullopt;
  std::uint32_t bits = 0;
  for (const LocationId teleport : teleports) {
    std::size_t number = 0;
    std::size_t hits = 0;
    call_graph_.budget().spend(labels_.size());
    for (const StageId label : labels_) {
      const bool is_own = call_graph_.stages()[label].root == root;
      if (llvm::is_contained(points_to_.of(call_graph_.stages()[label].label), teleport)) {
        if (!is_own || number >= most_labels || ++hits > 1) return std::nullopt;
        bits |= 1U << number;
      }
      number += is_own ? 1 : 0;
    }
    if (hits == 0) return std::nullopt;
  }
  return bits;
}

}  // namespace sluice::analysis
