#include "analysis/checks/state.hpp"

#include <llvm/ADT/STLExtras.h>

#include "analysis/checks/races.hpp"
#include "frontend/basic/invariant.hpp"

namespace sluice::analysis {
namespace {

/// Follows carried values through data and control dependences. A taint is the index of the value that it comes from.
class Dependences {
 public:
  Dependences(ProgramFacts& facts, InstanceId instance, llvm::ArrayRef<NodeId> actions,
              const llvm::DenseSet<ObjectId>& own_objects)
      : facts_(facts),
        execution_(facts.execution),
        memory_(facts.memory()),
        instance_(instance),
        actions_(actions),
        own_objects_(own_objects) {}

  /// Blames a doubtful value only if no other has an effect.
  std::optional<State> find_effect(llvm::ArrayRef<CarriedValue> carried, bool only_pushes) {
    const auto certain = carried.take_until([](const CarriedValue& each) { return each.is_doubtful; });
    const std::optional<State> state = trace(certain, only_pushes);
    return state ? state : trace(carried.drop_front(certain.size()), only_pushes);
  }

 private:
  std::optional<State> trace(llvm::ArrayRef<CarriedValue> carried, bool only_pushes) {
    if (carried.empty()) return std::nullopt;
    values_.clear();
    cells_.clear();
    controls_.clear();
    for (const auto& [index, each] : llvm::enumerate(carried)) values_[each.read] = static_cast<Index>(index);
    for (has_changed_ = true; std::exchange(has_changed_, false);) {
      execution_.budget().spend(actions_.size());
      for (const NodeId node : actions_) update(node);
    }
    for (const State::Effect effect : {State::Effect::push, State::Effect::write, State::Effect::end}) {
      for (const NodeId node : actions_) {
        const Index taint = taint_of_effect(node, effect);
        if (taint != none) return State{instance_, carried[taint], node, effect};
      }
      if (only_pushes) break;
    }
    return std::nullopt;
  }

  template <class Key>
  static Index find(const llvm::DenseMap<Key, Index>& taints, Key key) {
    const auto found = taints.find(key);
    return found != taints.end() ? found->second : none;
  }

  template <class Key>
  void mark(llvm::DenseMap<Key, Index>& taints, Key key, Index taint) {
    if (taint != none) has_changed_ |= taints.try_emplace(key, taint).second;
  }

  Index of_operands(NodeId node) const {
    Index taint = none;
    for (std::size_t i = 0; i < execution_.at(node).operands.size(); ++i)
      taint = std::min(taint, find(values_, execution_.operand(node, i)));
    return taint;
  }

  Index of_memory(NodeId address) const {
    Index taint = none;
    for (const LocationId location : cells_.empty() ? Locations() : facts_.points_to.of(address)) {
      memory_.for_each_part(location, [&](LocationId part) { taint = std::min(taint, find(cells_, part)); });
      for (LocationId outer = memory_[location].parent; outer != none; outer = memory_[outer].parent)
        taint = std::min(taint, find(cells_, outer));
    }
    return taint;
  }

  Index of_control(NodeId node) const { return find(controls_, execution_.start_of(execution_.block_of(node), node)); }

  /// Of the way out of a block.
  Index of_exit(BlockId block, NodeId in_frame) const {
    const NodeId last = execution_.end_of(block, in_frame);
    return std::min(of_control(last), execution_.at(last).op == Op::branch ? of_operands(last) : none);
  }

  void update(NodeId node) {
    const Instruction& instruction = execution_.at(node);
    const BlockId block = execution_.block_of(node);
    if (node == execution_.start_of(block, node)) update_control(node, block);
    Index taint = of_operands(node);
    switch (instruction.op) {
      case Op::phi:
        for (const BlockId from : execution_.control_flow_of(node).predecessors(block)) {
          if (!is_head(node)) taint = std::min(taint, of_exit(from, node));
        }
        break;
      case Op::parameter:
        for (const NodeId caller : execution_.frame_of(node).callers) {
          if (const NodeId argument = execution_.argument(node, caller); argument != none)
            taint = std::min(taint, find(values_, argument));
        }
        break;
      case Op::call:
        if (!execution_.callees(node).empty()) taint = find(values_, execution_.operand(node, 0));
        for (const FrameId callee : execution_.callees(node)) {
          if (execution_.exit_of(callee) != none) taint = std::min(taint, of_operands(execution_.exit_of(callee)));
        }
        break;
      case Op::load: taint = std::min(taint, of_memory(execution_.operand(node, 0))); break;
      case Op::receive:
        for (const NodeId push : facts_.streams.inlet_at(node).pushes) taint = std::min(taint, of_push(push));
        [[fallthrough]];
      case Op::store:
      case Op::copy: return update_memory(node, taint);
      default: break;
    }
    // What flows round the work block is in `carried` already, if it matters.
    if (instruction.op != Op::phi || !is_head(node)) mark(values_, node, taint);
  }

  bool is_head(NodeId node) const {
    const NodeId work = execution_.work_of(instance_);
    return execution_.frame_id(node) == execution_.frame_id(work) &&
           execution_.block_of(node) == execution_.block_of(work);
  }

  void update_control(NodeId first, BlockId block) {
    const FunctionId function = execution_.frame_of(first).function;
    const auto [deciders, is_new] = deciders_.try_emplace(function);
    if (is_new) deciders->second = execution_.control_flow(function).deciders();
    if (is_head(first)) return;
    for (const BlockId decider : deciders->second[block]) mark(controls_, first, of_exit(decider, first));
    for (const NodeId caller : execution_.frame_of(first).callers)
      mark(controls_, first, std::min(of_control(caller), find(values_, execution_.operand(caller, 0))));
  }

  Index of_write(NodeId node) const {
    const Index taint = std::min(of_operands(node), of_control(node));
    // A copy comes after a load of all its source.
    const bool follows_load = execution_.at(node).op == Op::copy && execution_.at(node - 1).op == Op::load;
    return follows_load ? std::min(taint, find(values_, node - 1)) : taint;
  }

  void update_memory(NodeId node, Index taint) {
    const Instruction& instruction = execution_.at(node);
    if (instruction.has(Flag::keeps_value)) return;
    taint = std::min(taint, of_write(node));
    for (const LocationId target : taint != none ? facts_.targets_of(node) : Locations()) {
      const Global* const global = memory_.object_of(target).global;
      if (global == nullptr || !global->is_safe) mark(cells_, target, taint);
    }
  }

  Index of_push(NodeId push) const {
    return std::min({of_operands(push), of_control(push), of_memory(execution_.operand(push, 0))});
  }

  bool is_outside(NodeId write) const {
    return llvm::any_of(facts_.targets_of(write),
                        [&](LocationId each) { return !own_objects_.contains(memory_[each].object); });
  }

  Index taint_of_effect(NodeId node, State::Effect effect) const {
    const Instruction& instruction = execution_.at(node);
    if (effect == State::Effect::push) {
      if (instruction.op != Op::push && instruction.op != Op::send) return none;
      const StageId root = execution_.stages()[execution_.instances()[execution_.instance_of(node)].stage].root;
      if (execution_.instance_of(node) != instance_ && !execution_.stages()[root].written->writes) return none;
      return std::min(of_push(node), of_pointees(node));
    }
    if (effect == State::Effect::write) {
      const bool writes =
          (instruction.op == Op::store || instruction.op == Op::copy) && !instruction.has(Flag::keeps_value);
      return writes && is_outside(node) ? of_write(node) : none;
    }
    if (instruction.op == Op::raise && !instruction.operands.empty()) return of_control(node);
    if (instruction.op < Op::jump || execution_.frame_id(node) != execution_.instances()[instance_].frame ||
        is_head(node))
      return none;
    const auto leaves = [&](BlockId next) {
      return execution_.phase_of(execution_.start_of(next, node)) != Phase::action;
    };
    return llvm::any_of(execution_.function_of(node).blocks[execution_.block_of(node)].successors, leaves)
               ? of_exit(execution_.block_of(node), node)
               : none;
  }

  /// Of what a pushed pointer leads to.
  Index of_pointees(NodeId push) const {
    Index taint = none;
    llvm::SmallDenseSet<LocationId> seen;
    for (llvm::SmallVector<LocationId> pending(facts_.targets_of(push)); !pending.empty();) {
      memory_.for_each_part(pending.pop_back_val(), [&](LocationId part) {
        taint = std::min(taint, find(cells_, part));
        llvm::copy_if(facts_.points_to.held_by(part), std::back_inserter(pending),
                      [&](LocationId each) { return seen.insert(each).second; });
      });
    }
    return taint;
  }

  ProgramFacts& facts_;
  const Execution& execution_;
  const Memory& memory_;
  InstanceId instance_;
  llvm::ArrayRef<NodeId> actions_;
  const llvm::DenseSet<ObjectId>& own_objects_;
  llvm::DenseMap<NodeId, Index> values_;
  llvm::DenseMap<LocationId, Index> cells_;
  llvm::DenseMap<NodeId, Index> controls_;  // by the start of the block
  std::map<FunctionId, std::vector<llvm::SmallVector<BlockId, 2>>> deciders_;
  bool has_changed_ = false;
};

bool holds_own_lock(const ProgramFacts& facts, NodeId node, InstanceId instance) {
  return facts.execution.at(node).has(Flag::atomic) || llvm::any_of(facts.locksets.at(node), [&](const HeldLock& each) {
           const bool has_only_passed = each.is_shared && !facts.locksets.is_formal(each);  // a static or a `call_once`
           return !has_only_passed && facts.execution.is_within(facts.execution.instance_of(each.taken), instance);
         });
}

/// The objects that an instance's elements lead to.
llvm::DenseSet<ObjectId> objects_received(const ProgramFacts& facts, llvm::ArrayRef<NodeId> actions) {
  llvm::DenseSet<ObjectId> objects;
  llvm::SmallVector<LocationId> pending;
  for (const NodeId node : actions) {
    if (facts.execution.at(node).op == Op::receive) llvm::append_range(pending, facts.targets_of(node));
  }
  while (!pending.empty()) {
    const LocationId each = pending.pop_back_val();
    if (!objects.insert(facts.memory()[each].object).second) continue;
    facts.memory().for_each_part(facts.memory().root_of(each), [&](LocationId part) {
      facts.execution.budget().spend();
      llvm::append_range(pending, facts.points_to.held_by(part));
    });
  }
  return objects;
}

/// What the instances share, and their actions write and read with no lock, and not each its own element: members,
/// statics, globals, and variables that they were given by reference.
std::vector<CarriedValue> find_carried_outside(ProgramFacts& facts, InstanceId instance, llvm::ArrayRef<NodeId> actions,
                                               const llvm::DenseSet<ObjectId>& own_objects) {
  const Execution& execution = facts.execution;
  const Frame& frame = execution.frames()[execution.instances()[instance].frame];
  const Locations self = execution.filter_of(instance).has_this
                             ? facts.points_to.of(frame.node(execution.control_flow(frame.function).parameters()[0]))
                             : Locations();
  const llvm::DenseSet<ObjectId> received = objects_received(facts, actions);
  const auto is_shared = [&](LocationId location) {
    const Location& place = facts.memory()[location];
    if (const Global* const global = facts.memory().object_of(location).global) return !global->is_safe;
    return facts.memory().overlap(self, location) ||
           (!place.is_many && !own_objects.contains(place.object) && !received.contains(place.object));
  };
  const StageId dealer = dealing_stage(execution, instance);
  std::vector<CarriedValue> carried = find_carried(facts, instance, actions, is_shared, [&](const CarriedValue& each) {
    return holds_own_lock(facts, each.read, instance) || holds_own_lock(facts, each.write, instance) ||
           (dealer != none && facts.dependence_test.are_apart(each.write, each.read, {dealer, true}));
  });
  std::erase_if(carried, [](const CarriedValue& each) { return each.location == none; });
  return carried;
}

/// The objects of which each instance has its own.
struct OwnObjects {
  llvm::DenseSet<ObjectId> all;
  llvm::DenseSet<ObjectId> lasting;  // from a prologue on

  void add(const ProgramFacts& facts, NodeId node, InstanceId owner) {
    const Execution& execution = facts.execution;
    const Op op = execution.at(node).op;
    if (op != Op::local && op != Op::allocate) return;
    const ObjectId object = facts.memory()[facts.points_to.of(node)[0]].object;
    all.insert(object);
    const bool outlives_call = op == Op::allocate || execution.frame_id(node) == execution.instances()[owner].frame;
    if (outlives_call && execution.instance_of(node) == owner && execution.phase_of(node) == Phase::prologue)
      lasting.insert(object);
  }
};

/// The filter whose input an instance's statement reads, if that filter's instances share a stream; or none.
InstanceId replicated_holder(const Execution& execution, InstanceId instance) {
  const Instance& inner = execution.instances()[instance];
  const bool reads = execution.stages()[execution.stages()[inner.stage].root].written->reads;
  if (!reads || inner.holder == main_program || execution.filter_of(inner.holder).is_replicable) return none;
  return dealing_stage(execution, inner.holder) != none ? inner.holder : none;
}

}  // namespace

const char* describe(State::Effect effect) {
  constexpr std::array phrases{"what it pushes", "what it writes outside itself", "when it ends"};
  return phrases[static_cast<std::size_t>(effect)];
}

std::optional<State> find_state(ProgramFacts& facts, InstanceId instance) {
  const Execution& execution = facts.execution;
  if (execution.work_of(instance) == none) return std::nullopt;
  const frontend::Activity activity("while looking for state in '%s'", execution.filter_of(instance).name.c_str());
  const std::vector<NodeId> actions = action_nodes(facts, instance);
  OwnObjects own;
  for (const NodeId node : actions) own.add(facts, node, instance);
  // If a filter hands its input to this one and is replicated, each of its instances has its own locals too.
  for (InstanceId level = instance; level != none; level = replicated_holder(execution, level)) {
    for (const NodeId node : execution.nodes_of(level)) own.add(facts, node, level);
  }
  Dependences dependences(facts, instance, actions, own.all);
  const auto is_lasting = [&](LocationId location) { return own.lasting.contains(facts.memory()[location].object); };
  const std::optional<State> inside =
      dependences.find_effect(find_carried(facts, instance, actions, is_lasting), false);
  if (inside && !inside->carried.is_doubtful) return inside;
  const std::optional<State> outside =
      dependences.find_effect(find_carried_outside(facts, instance, actions, own.all), true);
  return outside ? outside : inside;
}

StageId dealing_stage(const Execution& execution, InstanceId instance) {
  StageId innermost = none;
  for (StageId id = execution.instances()[instance].stage; id != none; id = execution.above(id)) {
    const PlacedStage& stage = execution.stages()[id];
    // The marker of a graph's arrow governs the stage that it starts with.
    frontend::Split split = stage.written->split;
    for (StageId inner = id; split == frontend::Split::unmarked && execution.stages()[inner].parent != none;) {
      const PlacedStage& parent = execution.stages()[execution.stages()[inner].parent];
      if (parent.written->kind != frontend::GraphKind::pipeline || parent.children.front() != inner ||
          parent.is_replicated)
        break;
      split = parent.written->split;
      inner = execution.stages()[inner].parent;
    }
    if (stage.is_replicated && split != frontend::Split::broadcast && split != frontend::Split::keyed) {
      if (!frontend::leaves_count_open(stage.written->replication)) return id;
      if (innermost == none) innermost = id;
    }
    if (stage.parent == none && (!stage.written->reads || execution.holder_of(id) == main_program ||
                                 execution.filter_of(execution.holder_of(id)).is_replicable))
      break;
  }
  return innermost;
}

}  // namespace sluice::analysis
