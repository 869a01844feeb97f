#include "analysis/checks/remote.hpp"

#include <llvm/ADT/MapVector.h>

#include "analysis/core/reachable.hpp"

namespace sluice::analysis {
namespace {

/// Whether a node runs on every rank before `main`, or when a static is first used or the program ends.
bool sets_up_statics(const ProgramFacts& facts, NodeId node, LocationId location) {
  const CallGraph& call_graph = facts.call_graph;
  if (facts.initialises(node, location)) return true;
  while (call_graph.caller_of(node) != none && !call_graph.frame_of(node).is_shared) node = call_graph.caller_of(node);
  return call_graph.function_of(node).is_initialiser;
}

struct Use {
  NodeId node;
  LocationId location;
  bool changes;
};

void for_each_use(const ProgramFacts& facts, NodeId node, llvm::function_ref<void(const Use&)> visit) {
  const Instruction& instruction = facts.call_graph.at(node);
  const Op op = instruction.op;
  if ((op != Op::load && op != Op::store && op != Op::copy && op != Op::send) || !facts.locksets.is_reachable(node))
    return;
  const bool changes = op == Op::load ? instruction.has(Flag::consumes) : !instruction.has(Flag::keeps_value);
  for (const LocationId location : facts.points_to.of(facts.call_graph.operand(node, op == Op::send ? 1 : 0)))
    visit({node, location, changes && !sets_up_statics(facts, node, location)});
  if (op != Op::copy) return;
  for (const LocationId location : facts.points_to.of(facts.call_graph.operand(node, 1)))
    visit({node, location, false});
}

/// For each object, the variable that leads to it.
using Roots = llvm::DenseMap<ObjectId, LocationId>;

void add_reachable(const ProgramFacts& facts, LocationId root, Roots& roots) {
  Reachable reachable;
  reachable.add_targets(facts.points_to, root);
  for (const ObjectId object : reachable.objects) roots.try_emplace(object, root);
}

/// What these nodes can reach without an argument. A global that comes as
/// an argument is sent like any other value.
Roots reach_by_name(const ProgramFacts& facts, llvm::ArrayRef<NodeId> nodes) {
  Roots globals;
  for (const NodeId node : nodes) {
    for (const LocationId global :
         facts.call_graph.at(node).op == Op::global ? facts.points_to.of(node) : Locations()) {
      const Global* const variable = facts.memory().object_of(global).global;
      if (variable == nullptr || variable->is_thread_local || globals.contains(facts.memory()[global].object)) continue;
      add_reachable(facts, global, globals);
    }
  }
  return globals;
}

/// What the arguments lead to. A parameter that is a value is copied first, so no store reaches these.
Roots reach_by_arguments(const ProgramFacts& facts, InstanceId filter) {
  Roots arguments;
  const CallGraph& call_graph = facts.call_graph;
  for (const NodeId node : call_graph.nodes_of(filter)) {
    if (call_graph.at(node).op != Op::parameter || call_graph.frame_id(node) != call_graph.instances()[filter].frame)
      continue;
    for (const LocationId argument : facts.points_to.of(node)) add_reachable(facts, argument, arguments);
  }
  return arguments;
}

/// Whether a value is the same in each call of its function.
bool is_fixed(const CallGraph& call_graph, NodeId value) {
  const Instruction& instruction = call_graph.at(value);
  if (instruction.op == Op::parameter || instruction.op == Op::phi || instruction.op == Op::local ||
      instruction.op >= Op::load)
    return false;
  return llvm::all_of(instruction.operands,
                      [&](ValueId operand) { return is_fixed(call_graph, call_graph.frame_of(value).node(operand)); });
}

/// The lock of the static whose initialiser a node stands in, in its own function.
NodeId initialiser_around(const ProgramFacts& facts, NodeId node) {
  const CallGraph& call_graph = facts.call_graph;
  for (const HeldLock& held : facts.locksets.at(node)) {
    if (call_graph.at(held.taken).has(Flag::initialiser) &&
        call_graph.frame_id(held.taken) == call_graph.frame_id(node))
      return held.taken;
  }
  return none;
}

/// For a node in such an initialiser: whether it uses a parameter or a local of the function.
bool depends_on_call(const ProgramFacts& facts, NodeId node) {
  const CallGraph& call_graph = facts.call_graph;
  const Instruction& instruction = call_graph.at(node);
  if (instruction.op == Op::local) return !call_graph.function_of(node).variables[instruction.variable()].name.empty();
  return llvm::any_of(instruction.operands, [&](ValueId id) {
    const NodeId operand = call_graph.frame_of(node).node(id);
    return initialiser_around(facts, operand) == none && !is_fixed(call_graph, operand);
  });
}

class DivergenceFinder {
  using Kind = Divergence::Kind;

 public:
  DivergenceFinder(const ProgramFacts& facts, bool is_linked) : facts_(facts), is_linked_(is_linked) {
    for (const NodeId node : facts.call_graph.nodes()) {
      for_each_use(facts, node, [&](const Use& use) {
        if (use.changes) writes_[facts.memory()[use.location].object].push_back(use);
      });
    }
  }

  /// `nodes` are those of the filter, and of the filters in its statements.
  void check(InstanceId remote, llvm::ArrayRef<NodeId> nodes) {
    const Roots globals = reach_by_name(facts_, nodes);
    const Roots arguments = reach_by_arguments(facts_, remote);
    for (const NodeId node : nodes) {
      if (const NodeId lock = initialiser_around(facts_, node); lock != none && depends_on_call(facts_, node)) {
        for (const LocationId variable : facts_.targets_of(lock)) {
          if (globals.contains(facts_.memory()[variable].object)) add({Kind::set_by_call, remote, lock, variable});
        }
      }
      for_each_use(facts_, node, [&](const Use& use) {
        const ObjectId object = facts_.memory()[use.location].object;
        if (const auto global = globals.find(object); global != globals.end()) {
          check_global(remote, use, global->second);
        } else if (const auto argument = arguments.find(object); argument != arguments.end() && use.changes) {
          add({Kind::in_argument, remote, node, argument->second});
        }
      });
    }
  }

  std::vector<Divergence> finish() const {
    const auto values = llvm::make_second_range(found_);
    return {values.begin(), values.end()};
  }

 private:
  void check_global(InstanceId remote, const Use& use, LocationId global) {
    if (use.changes) return add({Kind::written, remote, use.node, global});
    const std::vector<Use>& writes = writes_[facts_.memory()[use.location].object];
    facts_.call_graph.budget().spend(writes.size());
    const auto overlaps = [&](const Use& write) { return facts_.memory().overlap(write.location, use.location); };
    if (const auto write = llvm::find_if(writes, overlaps); write != writes.end())
      return add({Kind::changed, remote, use.node, global, write->node});
    // A system header's globals, such as `stdout`, are taken on trust as its functions are.
    const Global& variable = *facts_.memory().object_of(global).global;
    const bool is_users =
        variable.site != none && !facts_.module.files[facts_.module.sites[variable.site].file].is_library;
    if (is_linked_ && is_users && !variable.is_defined && !variable.is_constant)
      add({Kind::unseen, remote, use.node, global});
  }

  void add(const Divergence& divergence) {
    const NameId filter = facts_.call_graph.filter_of(divergence.remote).id;
    Divergence& known = found_.insert({{filter, divergence.variable}, divergence}).first->second;
    if (divergence.kind < known.kind) known = divergence;
  }

  const ProgramFacts& facts_;
  bool is_linked_;
  llvm::DenseMap<ObjectId, std::vector<Use>> writes_;
  llvm::MapVector<std::pair<NameId, LocationId>, Divergence> found_;
};

}  // namespace

std::vector<Divergence> find_divergences(const ProgramFacts& facts, bool is_linked) {
  const CallGraph& call_graph = facts.call_graph;
  llvm::MapVector<InstanceId, std::vector<NodeId>> bodies;
  for (const InstanceId instance : call_graph.filter_instances()) {
    for (InstanceId outer = instance; outer != main_program; outer = call_graph.instances()[outer].holder) {
      if (call_graph.filter_of(outer).is_remote) llvm::append_range(bodies[outer], call_graph.nodes_of(instance));
    }
  }
  if (bodies.empty()) return {};
  DivergenceFinder finder(facts, is_linked);
  for (const auto& [remote, nodes] : bodies) finder.check(remote, nodes);
  return finder.finish();
}

std::vector<InstanceId> find_remote_filters_that_stay(const CallGraph& call_graph) {
  std::vector<InstanceId> found;
  for (const InstanceId outer : call_graph.filter_instances()) {
    const Function& filter = call_graph.filter_of(outer);
    const auto moves = [&](InstanceId inner) {
      return inner != outer && call_graph.filter_of(inner).is_remote && call_graph.is_within(inner, outer);
    };
    const auto reads = [](const Stage& stage) { return stage.reads; };
    if (filter.is_remote && llvm::any_of(filter.stages, reads) && llvm::none_of(call_graph.filter_instances(), moves))
      found.push_back(outer);
  }
  return found;
}

}  // namespace sluice::analysis
