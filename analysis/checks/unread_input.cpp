#include "analysis/checks/unread_input.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sluice::analysis {
namespace {

using Inputs = llvm::SmallSetVector<LocationId, 4>;

class InputSearch {
 public:
  explicit InputSearch(ProgramFacts& facts) : facts_(facts), call_graph_(facts.call_graph), memory_(facts.memory()) {}

  bool reads_once(NodeId start) const {
    return llvm::any_of(call_graph_.callees(start), [&](FrameId frame) { return has_lockstep(function_in(frame)); });
  }

  /// Fills in `next_read` and `escapes`.
  void find_read(NodeId start, UnreadInput& input) {
    follow_statement(start, input);
    if (input.next_read != none) return;
    // A thread or a second handle can come into being before the statement.
    const Inputs& inputs = inputs_of(start);
    for (const NodeId node : uses()) {
      call_graph_.budget().spend();
      const Instruction& use = call_graph_.at(node);
      // What `each` is given is such a handle itself.
      const bool may_keep_it = (use.has(Flag::aliases) && !reads_range(start)) || use.has(Flag::unseen);
      input.escapes = may_keep_it && is_access_to(node, inputs);
      if (!input.escapes && !(consumes(node, inputs) && may_run_beside(node, start))) continue;
      input.next_read = node;
      return;
    }
  }

 private:
  bool reads_range(NodeId start) const { return function_in(call_graph_.callees(start)[0]).name.starts_with("each"); }

  /// Finds a later read, or else a place where unseen code takes over and could read.
  void follow_statement(NodeId start, UnreadInput& input) {
    const Inputs& inputs = inputs_of(start);
    const llvm::SmallDenseSet<NodeId> changing = loops_over_inputs(start);
    // A range is read by any use, but a stream or a channel may just be tested or closed.
    const Locations range = reads_range(start) ? facts_.points_to.of(call_graph_.operand(start, 1)) : Locations();
    llvm::SmallSetVector<NodeId, 32> reached;
    // The statement may be all that a filter does, and that filter's own statement is then followed by the reads.
    for (StageId stage = call_graph_.stage_named_by(start); stage != none; stage = call_graph_.above(stage)) {
      if (const NodeId run = call_graph_.stages()[stage].run; run != none) reached.insert(run + 1);
    }
    for (std::size_t i = 0; i < reached.size(); ++i) {
      const NodeId node = reached[i];
      call_graph_.budget().spend();
      const bool uses_range = call_graph_.at(node).op == Op::load && !call_graph_.at(node).has(Flag::quiet) &&
                              memory_.overlap(facts_.targets_of(node), range);
      if (uses_range || consumes(node, inputs)) {
        input.next_read = node;
        input.escapes = false;
        return;
      }
      if (renews(node, inputs)) continue;
      if (!input.escapes && hands_over(node, inputs)) {
        input.next_read = call_graph_.at(node).op == Op::call ? node : start;
        input.escapes = true;
      }
      for (const NodeId next : facts_.flow.successors(node, {.enters_statements = true, .returns_from_shared = true})) {
        if (!changing.contains(next)) reached.insert(next);
      }
    }
  }

  /// A source that cannot put its elements back has a `Lockstep`, which it asks before each read.
  bool has_lockstep(const Function& filter) const {
    return llvm::any_of(filter.variables,
                        [&](const Variable& each) { return each.type != none && each.type == lockstep_; });
  }

  /// The nodes that could read some input, or keep a handle on it.
  const std::vector<NodeId>& uses() {
    if (!uses_.empty()) return uses_;
    for (const NodeId node : call_graph_.nodes()) {
      const Instruction& each = call_graph_.at(node);
      const InstanceId instance = call_graph_.instance_of(node);
      if (instance != main_program && has_lockstep(call_graph_.filter_of(instance))) continue;  // its `start` counts
      if (each.op == Op::start || each.op == Op::call || each.has(Flag::consumes) || each.has(Flag::aliases) ||
          each.has(Flag::unseen))
        uses_.push_back(node);
    }
    return uses_;
  }

  bool may_run_beside(NodeId node, NodeId start) const {
    const auto instance_of = [&](NodeId each) {
      const bool is_start = call_graph_.at(each).op == Op::start;
      return is_start ? call_graph_.frames()[call_graph_.callees(each)[0]].instance : call_graph_.instance_of(each);
    };
    const InstanceId source = instance_of(start);
    if (thread_of(node) != thread_of(start) && thread_of(node) != none) return true;
    const auto shares_input = [&](Fork fork) {
      return !fork.is_across_copies || llvm::any_of(inputs_.at(start), [&](LocationId each) {
        const NodeId origin = memory_.object_of(each).origin;
        return origin == none || !call_graph_.is_under(call_graph_.instance_of(origin), fork.stage);
      });
    };
    return instance_of(node) != main_program &&
           llvm::any_of(facts_.concurrency.between_instances(instance_of(node), source), shares_input);
  }

  /// The call that starts the thread on which a node runs, or none.
  NodeId thread_of(NodeId node) const {
    do {
      node = call_graph_.caller_of(node);
    } while (node != none && !call_graph_.at(node).has(Flag::spawns));
    return node;
  }

  /// Whether control goes to code that the analysis does not have, and which can reach the input.
  bool hands_over(NodeId node, const Inputs& inputs) const {
    const Op op = call_graph_.at(node).op;
    const auto any_is = [&](auto test) {
      return llvm::any_of(inputs, [&](LocationId each) { return test(memory_.object_of(each)); });
    };
    if (op == Op::leave) {
      return call_graph_.frame_of(node).callers.empty() && call_graph_.function_of(node).name != "main" &&
             any_is([](const Object& each) { return each.kind != Object::Kind::local || each.is_external; });
    }
    return op == Op::call &&
           llvm::any_of(call_graph_.callees(node), [&](FrameId each) { return function_in(each).is_assumed; }) &&
           any_is([](const Object& each) { return each.kind == Object::Kind::global || each.is_external; });
  }

  /// `std::cin` and C's `stdin` are one input.
  bool uses_standard_input(NodeId node, const Inputs& inputs) const {
    const auto is_named = [&](LocationId each, llvm::StringRef name) {
      const Global* const global = memory_.object_of(each).global;
      return global != nullptr && global->name == name;
    };
    return call_graph_.at(node).op == Op::load &&
           llvm::any_of(facts_.targets_of(node), [&](LocationId each) { return is_named(each, standard_input); }) &&
           llvm::any_of(inputs, [&](LocationId each) { return is_named(each, "cin"); });
  }

  const Function& function_in(FrameId frame) const {
    return facts_.module.functions[call_graph_.frames()[frame].function];
  }

  /// What a source's arguments point to, and the streams from which a view among them was made.
  const Inputs& inputs_of(NodeId start) {
    const auto [entry, is_new] = inputs_.try_emplace(start);
    Inputs& inputs = entry->second;
    if (!is_new) return inputs;
    for (std::size_t i = 1; i < call_graph_.at(start).operands.size(); ++i) {
      const Locations given = facts_.points_to.of(call_graph_.operand(start, i));
      inputs.insert(given.begin(), given.end());
    }
    if (llvm::any_of(inputs, [&](LocationId each) { return is_stream(each); })) return inputs;
    llvm::SmallSetVector<NodeId, 16> parts;  // of the values that are stored in those
    for (NodeId node = call_graph_.frame_of(start).first; node < start; ++node) {
      call_graph_.budget().spend();
      const Instruction& each = call_graph_.at(node);
      if (each.op == Op::store && each.has(Flag::pointer) && is_access_to(node, inputs))
        parts.insert(call_graph_.operand(node, 1));
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const NodeId part = parts[i];
      for (std::size_t j = 0; j < call_graph_.at(part).operands.size(); ++j) parts.insert(call_graph_.operand(part, j));
      for (const LocationId each : facts_.points_to.of(part)) {
        if (is_stream(each)) inputs.insert(each);
      }
    }
    return inputs;
  }

  bool is_stream(LocationId location) const { return text_ != none && memory_.find_child(location, text_) != none; }

  /// The starts of the loops that give the source another input in each round, though all of those are one location.
  llvm::SmallDenseSet<NodeId> loops_over_inputs(NodeId start) const {
    llvm::SmallDenseSet<NodeId> loops;
    if (call_graph_.at(start).operands.size() < 2) return loops;
    const Terms& terms = facts_.values.terms();
    terms.for_each_atom(facts_.values.of(call_graph_.operand(start, 1)), true, [&](AtomId id) {
      using Kind = Atom::Kind;
      const Atom& atom = terms.atom(id);
      if (!llvm::is_contained({Kind::counter, Kind::growth, Kind::element, Kind::opaque}, atom.kind)) return;
      for (const AtomId mark : facts_.values.marks_at(atom.node)) loops.insert(terms.atom(mark).node);
    });
    return loops;
  }

  bool calls_on(NodeId node, llvm::StringRef member, const Inputs& inputs) const {
    const auto is_that_member = [&](FrameId frame) {
      const Function& callee = function_in(frame);
      return callee.name == member && callee.has_this && callee.site != none &&
             facts_.module.files[facts_.module.sites[callee.site].file].is_library;
    };
    return call_graph_.at(node).op == Op::call && llvm::any_of(call_graph_.callees(node), is_that_member) &&
           memory_.overlap(facts_.points_to.of(call_graph_.operand(node, 1)), inputs.getArrayRef());
  }

  bool is_access_to(NodeId node, const Inputs& inputs) const {
    const Op op = call_graph_.at(node).op;
    return (op == Op::load || op == Op::store || op == Op::copy) &&
           memory_.overlap(facts_.targets_of(node), inputs.getArrayRef());
  }

  bool consumes(NodeId node, const Inputs& inputs) {
    const Instruction& instruction = call_graph_.at(node);
    // Whoever moves a stream means to read it.
    if (instruction.op == Op::copy)
      return memory_.overlap(facts_.points_to.of(call_graph_.operand(node, 1)), inputs.getArrayRef());
    if (instruction.op == Op::start)
      return reads_once(node) && memory_.overlap(inputs_of(node).getArrayRef(), inputs.getArrayRef());
    return calls_on(node, "channel::receive", inputs) || uses_standard_input(node, inputs) ||
           ((instruction.has(Flag::consumes) || instruction.has(Flag::unseen)) && is_access_to(node, inputs));
  }

  /// Whether an access to these targets is certain to be to the stream that the source has read.
  bool is_only_input(Locations targets, const Inputs& inputs) const {
    const auto is_other_stream = [&](LocationId each) { return is_stream(each) && !memory_.overlap(targets, each); };
    return targets.size() == 1 && !memory_[targets[0]].is_many && llvm::none_of(inputs, is_other_stream);
  }

  bool renews(NodeId node, const Inputs& inputs) const {
    const Instruction& instruction = call_graph_.at(node);
    const auto is_whole_input = [&](LocationId each) {
      return inputs.contains(each) || (text_ != none && memory_[each].step == text_);
    };
    const bool replaces = instruction.op != Op::load && !instruction.has(Flag::partial);
    return calls_on(node, "channel::channel", inputs) ||
           (is_access_to(node, inputs) && is_only_input(facts_.targets_of(node), inputs) &&
            (instruction.has(Flag::rewinds) || (replaces && llvm::any_of(facts_.targets_of(node), is_whole_input))));
  }

  ProgramFacts& facts_;
  const CallGraph& call_graph_;
  const Memory& memory_;
  const NameId text_ = facts_.module.names.find(step::text);
  const NameId lockstep_ = facts_.module.names.find("sluice::detail::Lockstep");
  std::map<NodeId, Inputs> inputs_;  // by the source's `start`
  std::vector<NodeId> uses_;
};

bool can_leave(const CallGraph& call_graph, FrameId filter) {
  const FunctionId function = call_graph.frames()[filter].function;
  return call_graph.module().functions[function].is_assumed || call_graph.control_flow(function).leaves_early();
}

/// A source that is a whole statement runs as a plain call within its holder. Returns the holder's stage, or none.
StageId stage_running(const CallGraph& call_graph, StageId source) {
  const PlacedStage& stage = call_graph.stages()[source];
  return stage.parent == none && !stage.is_replicated ? call_graph.above(source) : none;
}

/// Stages are numbered in the order of the stream.
StageId find_slowed_stage(const ProgramFacts& facts, StageId source) {
  const CallGraph& call_graph = facts.call_graph;
  // The runtime does not wait for a channel's sink, which leaves only if someone closes the channel.
  const auto is_leaver = [&](FrameId filter) {
    return can_leave(call_graph, filter) &&
           call_graph.module().functions[call_graph.frames()[filter].function].name != "channel::sink";
  };
  StageId parallel = none;
  for (const StageId id : call_graph.stages().ids_from(source + 1)) {
    const PlacedStage& stage = call_graph.stages()[id];
    if (stage.root != call_graph.stages()[source].root) break;
    if (parallel == none && (stage.is_replicated || stage.written->kind == frontend::GraphKind::branches))
      parallel = id;
    if (parallel != none && facts.order.is_call(id) && llvm::any_of(facts.order.filters_of(id), is_leaver))
      return parallel;
  }
  return none;
}

}  // namespace

std::vector<UnreadInput> find_unread_inputs(ProgramFacts& facts) {
  const CallGraph& call_graph = facts.call_graph;
  llvm::DenseSet<StageId> statements_with_leavers;
  for (const Instance& each : llvm::drop_begin(call_graph.instances())) {
    if (can_leave(call_graph, each.frame)) statements_with_leavers.insert(each.outermost);
  }
  InputSearch search(facts);
  std::vector<UnreadInput> found;
  for (const StageId id : call_graph.stages().ids()) {
    const PlacedStage& stage = call_graph.stages()[id];
    if (stage.instances.empty() || stage.written->site == none || !search.reads_once(stage.start)) continue;
    UnreadInput input{id};
    if (statements_with_leavers.contains(call_graph.instances()[stage.instances[0]].outermost))
      search.find_read(stage.start, input);
    for (; input.source != none; input.source = stage_running(call_graph, input.source)) {
      if (input.next_read != none) input.slowed = find_slowed_stage(facts, input.source);
      if (call_graph.stages()[input.source].written->site != none) found.push_back(input);
    }
  }
  return found;
}

}  // namespace sluice::analysis
