#include "analysis/unread_input.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sluice::analysis {
namespace {

using Inputs = llvm::SmallSetVector<LocationId, 4>;

class InputSearch {
 public:
  explicit InputSearch(ProgramFacts& facts) : facts_(facts), execution_(facts.execution), memory_(facts.memory()) {}

  /// Such a filter has a `Lockstep`, which it asks before each read.
  bool reads_once(NodeId start) const {
    return llvm::any_of(execution_.callees(start), [&](FrameId frame) {
      return llvm::any_of(function_in(frame).variables, [&](const Variable& each) {
        return each.type != none && facts_.module.names[each.type] == "sluice::detail::Lockstep";
      });
    });
  }

  NodeId find_next_read(NodeId start) {
    const Inputs inputs = inputs_of(start);
    const bool follows_loops = !takes_another_each_time(start);
    llvm::SmallSetVector<NodeId, 32> reached;
    // The statement may be all that a filter does, and that filter's own statement is then followed by the reads.
    for (StageId stage = execution_.stage_named_by(start); stage != none; stage = execution_.above(stage)) {
      if (const NodeId run = execution_.stages()[stage].run; run != none) reached.insert(run + 1);
    }
    for (std::size_t i = 0; i < reached.size(); ++i) {
      const NodeId node = reached[i];
      execution_.budget().spend();
      if (consumes(node, inputs)) return node;
      if (renews(node, inputs)) continue;
      for (const NodeId next : facts_.flow.successors(node, {.enters_statements = true, .returns_from_shared = true})) {
        if (follows_loops || facts_.flow.rank(next) > facts_.flow.rank(node)) reached.insert(next);
      }
    }
    return none;
  }

 private:
  const Function& function_in(FrameId frame) const {
    return facts_.module.functions[execution_.frames()[frame].function];
  }

  /// What a source's arguments point to, and the streams from which a view among them was made.
  Inputs inputs_of(NodeId start) const {
    Inputs inputs;
    for (std::size_t i = 1; i < execution_.at(start).operands.size(); ++i) {
      const Locations given = facts_.points_to.of(execution_.operand(start, i));
      inputs.insert(given.begin(), given.end());
    }
    llvm::SmallSetVector<NodeId, 16> parts;  // of the values that are stored in those
    for (NodeId node = execution_.frame_of(start).first; node < start; ++node) {
      execution_.budget().spend();
      const Instruction& each = execution_.at(node);
      if (each.op == Op::store && each.has(Flag::pointer) && is_access_to(node, inputs))
        parts.insert(execution_.operand(node, 1));
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const NodeId part = parts[i];
      for (std::size_t j = 0; j < execution_.at(part).operands.size(); ++j) parts.insert(execution_.operand(part, j));
      for (const LocationId each : facts_.points_to.of(part)) {
        if (text_ != none && memory_.find_child(each, text_) != none) inputs.insert(each);
      }
    }
    return inputs;
  }

  /// As in a loop over several streams, which are one location.
  bool takes_another_each_time(NodeId start) const {
    using Kind = Atom::Kind;
    return execution_.at(start).operands.size() > 1 &&
           facts_.values.terms().any_atom(facts_.values.of(execution_.operand(start, 1)), [](const Atom& each) {
             return each.kind == Kind::counter || each.kind == Kind::growth || each.kind == Kind::element ||
                    each.kind == Kind::opaque;
           });
  }

  bool calls_on(NodeId node, llvm::StringRef member, const Inputs& inputs) const {
    return execution_.at(node).op == Op::call &&
           llvm::any_of(execution_.callees(node), [&](FrameId each) { return function_in(each).name == member; }) &&
           memory_.overlap(facts_.points_to.of(execution_.operand(node, 1)), inputs.getArrayRef());
  }

  bool is_access_to(NodeId node, const Inputs& inputs) const {
    const Op op = execution_.at(node).op;
    return (op == Op::load || op == Op::store || op == Op::copy) &&
           memory_.overlap(facts_.targets_of(node), inputs.getArrayRef());
  }

  bool consumes(NodeId node, const Inputs& inputs) const {
    const Instruction& instruction = execution_.at(node);
    if (instruction.op == Op::start)
      return reads_once(node) && memory_.overlap(inputs_of(node).getArrayRef(), inputs.getArrayRef());
    return calls_on(node, "channel::receive", inputs) ||
           ((instruction.has(Flag::consumes) || instruction.has(Flag::unseen)) && is_access_to(node, inputs));
  }

  bool renews(NodeId node, const Inputs& inputs) const {
    const Instruction& instruction = execution_.at(node);
    const auto is_whole_input = [&](LocationId each) {
      return inputs.contains(each) || (text_ != none && memory_[each].step == text_);
    };
    const bool replaces = instruction.op != Op::load && !instruction.has(Flag::partial);
    return calls_on(node, "channel::channel", inputs) ||
           (is_access_to(node, inputs) &&
            (instruction.has(Flag::rewinds) || (replaces && llvm::any_of(facts_.targets_of(node), is_whole_input))));
  }

  ProgramFacts& facts_;
  const Execution& execution_;
  const Memory& memory_;
  const NameId text_ = facts_.module.names.find(step::text);
};

/// Stages are numbered in the order of the stream.
StageId find_slowed_stage(const ProgramFacts& facts, StageId source) {
  const Execution& execution = facts.execution;
  const auto can_leave = [&](FrameId filter) {
    return execution.control_flow(execution.frames()[filter].function).leaves_early();
  };
  StageId parallel = none;
  for (StageId id = source + 1; id < execution.stages().size(); ++id) {
    const PlacedStage& stage = execution.stages()[id];
    if (stage.root != execution.stages()[source].root) break;
    if (parallel == none && (stage.is_replicated || stage.written->kind == frontend::GraphKind::branches))
      parallel = id;
    if (parallel != none && facts.order.is_call(id) && llvm::any_of(facts.order.filters_of(id), can_leave))
      return parallel;
  }
  return none;
}

}  // namespace

std::vector<UnreadInput> find_unread_inputs(ProgramFacts& facts) {
  InputSearch search(facts);
  std::vector<UnreadInput> found;
  for (StageId id = 0; id < facts.execution.stages().size(); ++id) {
    const PlacedStage& stage = facts.execution.stages()[id];
    if (!facts.order.is_call(id) || stage.start == none || stage.written->site == none ||
        !search.reads_once(stage.start))
      continue;
    if (const NodeId read = search.find_next_read(stage.start); read != none)
      found.push_back({id, read, find_slowed_stage(facts, id)});
  }
  return found;
}

}  // namespace sluice::analysis
