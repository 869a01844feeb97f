#include "analysis/carried/carried.hpp"

#include <llvm/ADT/STLExtras.h>

#include "analysis/carried/fill_coverage.hpp"
#include "analysis/carried/scratch_proof.hpp"
#include "frontend/basic/invariant.hpp"

namespace sluice::analysis {
namespace {

using Kind = Atom::Kind;
using Exemption = llvm::function_ref<bool(const CarriedValue&)>;

/// A forward analysis of what is certain: which locations hold nothing from an earlier action.
class CarryFinder {
 public:
  CarryFinder(ProgramFacts& facts, InstanceId instance, llvm::ArrayRef<NodeId> actions)
      : facts_(facts),
        call_graph_(facts.call_graph),
        memory_(facts.memory()),
        terms_(facts.values.terms()),
        instance_(instance),
        actions_(actions),
        head_(call_graph_.start_of(call_graph_.block_of(call_graph_.work_of(instance)), call_graph_.work_of(instance))),
        extents_(facts, instance, actions, head_),
        coverage_(facts, extents_, instance),
        outcomes_(facts, actions),
        scratch_(facts, extents_, outcomes_, actions, head_) {}

  std::vector<CarriedValue> run(llvm::function_ref<bool(LocationId)> is_tracked, Exemption is_exempt) {
    find_carried_variables();
    for (const NodeId node : actions_) {
      if (!changes_memory(node)) continue;
      for (const LocationId location : facts_.targets_of(node)) {
        if (is_tracked(location) && !facts_.initialises(node, location))
          writes_[memory_[location].object].emplace_back(location, node);
      }
    }
    if (writes_.empty()) return std::move(carried_);
    find_filling_loops();
    Solution before;
    solve_forward(
        facts_.flow, {true, false}, call_graph_.frames()[call_graph_.instances()[instance_].frame].first, empty_state,
        before, [&](NodeId node, NodeId next, StateId state) { return transfer(node, next, state); },
        [&](StateId left, StateId right) { return meet(left, right); });
    for (const NodeId node : actions_) {
      const bool reads = call_graph_.at(node).op == Op::load || call_graph_.at(node).has(Flag::guessed);
      if (reads && before.contains(node)) check_read(node, states_[before[node]], is_exempt);
    }
    std::ranges::stable_sort(carried_, {}, &CarriedValue::is_doubtful);
    return std::move(carried_);
  }

 private:
  /// That a location, or the one element of it at `address`, was written in this action or is empty.
  struct Clean {
    LocationId location;
    TermId address;
    bool is_empty;
    NodeId ragged = none;  // the store, if the elements that it has written differ from action to action
    bool is_padding = false;
    Extent extent = {};
    BitField bits = {};
    NodeId fallible = none;  // the store, if its call may have failed

    friend auto operator<=>(const Clean&, const Clean&) = default;
  };

  /// A store that a loop makes to one element after another.
  struct Filling {
    NodeId store;
    AtomId counter;
  };

  bool changes_memory(NodeId node) const {
    const Instruction& instruction = call_graph_.at(node);
    return (instruction.op == Op::store || instruction.op == Op::copy) && !instruction.has(Flag::keeps_value);
  }

  /// Whether a store is likely to leave something of the old value. One whose failure goes unnoticed is, but for that
  /// of a buffer, which is left to the proof.
  bool keeps_some(NodeId store) {
    const Instruction& instruction = call_graph_.at(store);
    const auto is_many = [&](LocationId each) { return memory_[each].is_many; };
    const bool is_buffer = instruction.has(Flag::unseen) && llvm::any_of(facts_.targets_of(store), is_many);
    return instruction.has(Flag::partial) ||
           (instruction.has(Flag::may_fail) && !is_buffer && !outcomes_.is_made(store, store, store + 1) &&
            !outcomes_.is_tested(store));
  }

  BitField bits_of(NodeId access) const {
    const Instruction& address = call_graph_.at(call_graph_.operand(access, 0));
    return address.op == Op::field ? BitField::unpack(address.number) : BitField();
  }

  /// Whether a write to a bit-field has reached what a load reads, alone or together with those to its neighbours.
  bool has_bits(const Clean& written, NodeId load, const std::vector<Clean>& state) const {
    const auto is_neighbour = [&](const Clean& each) {
      return each.location == written.location && each.address == written.address && each.bits.count > 0;
    };
    return written.bits.contains(bits_of(load)) ||
           std::cmp_greater_equal(llvm::count_if(state, is_neighbour), written.bits.count);
  }

  void find_carried_variables() {
    const llvm::ArrayRef<BlockId> from = call_graph_.control_flow_of(head_).predecessors(call_graph_.block_of(head_));
    for (NodeId phi = head_; call_graph_.at(phi).op == Op::phi; ++phi) {
      // A variable that each action leaves as the prologue did carries nothing.
      llvm::SmallVector<NodeId> sources;
      llvm::SmallDenseSet<NodeId> seen{phi};
      for (llvm::SmallVector<NodeId> pending{phi}; !pending.empty();) {
        const NodeId each = pending.pop_back_val();
        if (call_graph_.at(each).op != Op::phi) sources.push_back(each);
        for (std::size_t i = 0; call_graph_.at(each).op == Op::phi && i < call_graph_.at(each).operands.size(); ++i) {
          if (seen.insert(call_graph_.operand(each, i)).second) pending.push_back(call_graph_.operand(each, i));
        }
      }
      const auto is_in_action = [&](NodeId each) { return call_graph_.phase_of(each) == Phase::action; };
      const auto* const write = llvm::find_if(sources, is_in_action);
      const auto is_like_first = [&](NodeId each) { return facts_.values.of(each) == facts_.values.of(sources[0]); };
      if (from.size() > 1 && write != sources.end() && !llvm::all_of(sources, is_like_first))
        carried_.push_back({phi, *write, none});
    }
  }

  // A loop that stores to each index in turn is taken to fill all of the array that the action will read.
  void find_filling_loops() {
    for (const auto& [object, writes] : writes_) {
      for (const auto& [location, store] : writes) {
        if (!memory_[location].is_many || keeps_some(store)) continue;
        const Marks marks = facts_.values.marks_at(store);
        for (const AtomId mark :
             llvm::drop_begin(marks, std::min(marks.size(), facts_.values.marks_at(head_).size()))) {
          if (terms_.atom(mark).kind == Kind::counter && moves_with(store, mark))
            fillings_[terms_.atom(mark).node].push_back({store, mark});
        }
      }
    }
  }

  bool moves_with(NodeId store, AtomId counter) {
    const NodeId header = terms_.atom(counter).node;
    NodeId level = store;
    while (level != none && call_graph_.frame_id(level) != call_graph_.frame_id(header))
      level = call_graph_.caller_of(level);
    if (level == none) return false;
    const ControlFlow& flow = call_graph_.control_flow_of(header);
    BlockId block = call_graph_.block_of(level);
    while (flow.loop_of(block) != call_graph_.block_of(header) && flow.loop_of(block) != none)
      block = flow.loop_of(block) == block ? flow.dominator(block) : flow.loop_of(block);
    const bool is_in_every_round = llvm::all_of(flow.latches(call_graph_.block_of(header)),
                                                [&](BlockId from) { return flow.dominates(block, from); });
    bool moves = false;
    for (const TermId part : facts_.runs.enclosures_of(facts_.values.of(call_graph_.operand(store, 0)), false)) {
      terms_.for_each_atom(part, false, [&](AtomId id) {
        const Atom& atom = terms_.atom(id);
        moves |=
            (id == counter && is_in_every_round) ||
            (atom.kind == Kind::growth && call_graph_.start_of(call_graph_.block_of(atom.node), atom.node) == header);
      });
    }
    return moves;
  }

  StateId transfer(NodeId node, NodeId next, StateId id) {
    if (call_graph_.at(node).op == Op::leave && call_graph_.frame_id(node) == call_graph_.instances()[instance_].frame)
      return none;
    const bool ends_action = next == head_;
    const bool may_leave_loop = call_graph_.at(node).op == Op::branch && !fillings_.empty();
    const bool steps_over = next == node + 1 &&
                            (call_graph_.at(node).op == Op::run || !call_graph_.callees(node).empty()) &&
                            call_graph_.at(node).op != Op::start;
    const auto is_confirmed = [&](const Clean& each) {
      return each.fallible != none && outcomes_.is_made(each.fallible, node, next);
    };
    const bool confirms = call_graph_.at(node).op == Op::branch && llvm::any_of(states_[id], is_confirmed);
    if (!ends_action && !confirms && !may_leave_loop && !steps_over && !changes_memory(node)) return id;
    std::vector<Clean> state = states_[id];
    for (Clean& each : state) each.is_empty &= !steps_over;
    if (changes_memory(node)) write(node, state);
    for (Clean& each : state) {
      if ((confirms || each.fallible == node) && is_confirmed(each)) each.fallible = none;
    }
    if (may_leave_loop) leave_loops(node, next, state);
    if (ends_action) std::erase_if(state, [](const Clean& each) { return !each.is_empty; });
    llvm::sort(state);
    state.erase(llvm::unique(state), state.end());
    return states_.add(std::move(state));
  }

  void write(NodeId node, std::vector<Clean>& state) {
    const Instruction& instruction = call_graph_.at(node);
    const Locations targets = facts_.targets_of(node);
    if (llvm::none_of(targets, [&](LocationId each) { return writes_.contains(memory_[each].object); })) return;
    for (Clean& each : state)
      each.is_empty &= instruction.has(Flag::empties) || !memory_.overlap(targets, each.location);
    if (keeps_some(node)) return;
    const bool is_whole = targets.size() == 1 && (!memory_[targets[0]].is_many || instruction.has(Flag::covers));
    const NodeId ragged = is_whole && extents_.has_varying_length(node) ? node : none;
    for (const LocationId target : targets)
      state.push_back({target, is_whole ? none : facts_.values.of(call_graph_.operand(node, 0)),
                       is_whole && instruction.has(Flag::empties), ragged, ragged != none && extents_.pads(node),
                       memory_[target].is_many ? extents_.extent_of(node) : Extent(), bits_of(node),
                       instruction.has(Flag::may_fail) ? node : none});
  }

  /// Whether a read starts at an element that lies before all that was filled, and that an earlier action may have
  /// written.
  bool reads_old_first_element(const Extent& read, LocationId part, const std::vector<Clean>& state) {
    const auto may_have_written_it = [&](const Clean& each) {
      return memory_.contains(each.location, part) &&
             (each.extent.start != read.start || each.extent.first <= read.first);
    };
    const auto writes_it = [&](const auto& write) {
      const Extent written = extents_.extent_of(write.second);
      return write.first == part && written.start == read.start && written.first <= read.first;
    };
    return llvm::none_of(state, may_have_written_it) && llvm::any_of(writes_[memory_[part].object], writes_it);
  }

  /// Whether a read can be shown to reach beyond what the fillings of an array have written.
  bool reads_beyond(NodeId load, LocationId part, const std::vector<Clean>& state) {
    Extent read = extents_.extent_of(load);
    if (reads_old_first_element(read, part, state)) return true;
    bool is_decided = true;
    for (bool has_advanced = true; std::exchange(has_advanced, false);) {
      for (const Clean& each : state) {
        if (!memory_.contains(each.location, part)) continue;
        const Extent& filled = each.extent;
        const bool is_same_start = filled.start == read.start;
        const bool is_exact = filled.last >= filled.first && read.last >= read.first && is_same_start;
        if (each.address == none && !is_exact && (each.ragged == none || !reads_past_fills(load, each.location, state)))
          is_decided = false;
        if (!is_exact || filled.first > read.first || filled.last < read.first) continue;
        if (filled.last >= read.last) return false;
        read.first = filled.last + 1;
        has_advanced = true;
      }
    }
    return is_decided;
  }

  /// Whether the actions give a container a size of their own.
  bool is_resized(LocationId container) {
    const LocationId size = memory_.find_child(container, facts_.module.names.find(step::size));
    return llvm::any_of(writes_[memory_[container].object], [&](const auto& write) {
      return write.first == size && extents_.varies(facts_.values.of(call_graph_.operand(write.second, 1)));
    });
  }

  void leave_loops(NodeId branch, NodeId next, std::vector<Clean>& state) {
    const ControlFlow& flow = call_graph_.control_flow_of(branch);
    for (BlockId loop = flow.loop_of(call_graph_.block_of(branch));
         loop != none && !flow.is_in_loop(call_graph_.block_of(next), loop); loop = flow.outer_loop(loop)) {
      for (const Filling& filling : fillings_.lookup(call_graph_.start_of(loop, branch))) {
        const bool is_ragged = extents_.is_ragged(filling.store, branch);
        if (is_ragged) ragged_stores_.insert(filling.store);
        for (const LocationId target : facts_.targets_of(filling.store))
          state.push_back({target, none, false, is_ragged ? filling.store : none,
                           is_ragged && extents_.pads(filling.store), extents_.extent_of(filling.store)});
      }
    }
  }

  bool implies(const Clean& known, const Clean& wanted) const {
    if ((wanted.is_empty && !known.is_empty) || (known.ragged != none && wanted.ragged == none) ||
        (wanted.is_padding && !known.is_padding) || (known.fallible != none && wanted.fallible == none) ||
        !known.bits.contains(wanted.bits))
      return false;
    const bool is_partial = known.extent.start != none && known.extent.last >= known.extent.first;
    if (is_partial && known.address == none && known.extent != wanted.extent) return false;
    return known.address == none ? memory_.contains(known.location, wanted.location)
                                 : known.location == wanted.location && known.address == wanted.address;
  }

  StateId meet(StateId left, StateId right) {
    std::vector<Clean> common;
    for (const auto& [one, other] : {std::pair(left, right), std::pair(right, left)}) {
      for (Clean each : states_[one]) {
        const auto is_known = [&](const Clean& known) { return implies(known, each); };
        each.is_empty &= llvm::any_of(states_[other], is_known);
        if (llvm::any_of(states_[other], is_known)) common.push_back(each);
      }
    }
    llvm::sort(common);
    common.erase(llvm::unique(common), common.end());
    return states_.add(std::move(common));
  }

  void check_read(NodeId access, const std::vector<Clean>& state, Exemption is_exempt) {
    const bool is_load = call_graph_.at(access).op == Op::load;
    std::optional<CarriedValue> doubt;
    for (const LocationId read : facts_.targets_of(access)) {
      const auto writes = writes_.find(memory_[read].object);
      if (writes == writes_.end()) continue;
      call_graph_.budget().spend(writes->second.size());
      llvm::SmallDenseSet<LocationId> fresh;
      for (const auto& [written, write] : writes->second) {
        const LocationId part = std::max(read, written);
        if (!memory_.overlap(read, written) || !share_bits(access, write) || fresh.contains(part)) continue;
        const bool seems_clean = !is_load || is_clean(access, part, state);
        if (seems_clean && doubt) continue;
        if (is_fresh(access, read, part, state, seems_clean)) {
          fresh.insert(part);
        } else if (is_exempt && is_exempt({access, write, part})) {
          continue;
        } else if (seems_clean) {
          doubt = {is_load ? access : call_graph_.operand(access, 1), write, part, true};
        } else {
          return carried_.push_back({access, write, part});
        }
      }
    }
    if (doubt) carried_.push_back(*doubt);
  }

  bool share_bits(NodeId one, NodeId other) const {
    return bits_of(one).contains(bits_of(other)) || bits_of(other).contains(bits_of(one));
  }

  /// Whether it is certain that an access sees nothing of an earlier action in `part`, which is in or at `whole`.
  /// For the elements of an array, is_clean() only says what is likely.
  bool is_fresh(NodeId access, LocationId whole, LocationId part, const std::vector<Clean>& state, bool seems_clean) {
    const auto holds_part = [&](const Clean& each) { return memory_.contains(each.location, part); };
    const auto is_reset = [&](const Clean& each) {
      return holds_part(each) && each.address == none && each.ragged == none && !memory_[each.location].is_many &&
             each.fallible == none;
    };
    if (seems_clean && llvm::any_of(state, is_reset)) return true;
    if (!memory_[part].is_many) {
      // A container that was given a size and then filled is as fresh as its elements.
      const LocationId elements = memory_.find_child(part, element_step);
      if (!seems_clean || llvm::any_of(state, holds_part)) return false;
      return elements == none || is_fresh(access, whole, elements, state, seems_clean);
    }
    llvm::SmallVector<NodeId> writes;
    for (const auto& [written, write] : writes_[memory_[part].object]) {
      if (memory_.overlap(written, part) && share_bits(access, write)) writes.push_back(write);
    }
    const auto has_all_bits = [&](NodeId write) { return bits_of(write).contains(bits_of(access)); };
    llvm::SmallVector<NodeId> in_doubt;
    for (const Clean& each : state) in_doubt.push_back(each.fallible);
    return llvm::all_of(writes, has_all_bits) && scratch_.proves_fresh(access, whole, part, writes, in_doubt);
  }

  /// Whether a load may reach elements of an array that the ragged fills of this action have left out.
  bool reads_past_fills(NodeId load, LocationId elements, const std::vector<Clean>& state) {
    const auto [entry, is_new] = past_fills_.try_emplace({load, elements});
    if (is_new) entry->second = !computes_table(load, elements) && is_uncovered(load, elements, state);
    return entry->second;
  }

  /// Whether a load stands in a loop that fills a varying part of the array from other cells of it.
  bool computes_table(NodeId load, LocationId elements) {
    bool is_computed = false;
    for (const AtomId mark : facts_.values.marks_at(load)) {
      for (const Filling& each : fillings_.lookup(terms_.atom(mark).node)) {
        if (!memory_.overlap(facts_.targets_of(each.store), elements)) continue;
        if (facts_.values.of(call_graph_.operand(each.store, 0)) == facts_.values.of(call_graph_.operand(load, 0)))
          return false;
        is_computed |= ragged_stores_.contains(each.store);
      }
    }
    return is_computed;
  }

  bool is_uncovered(NodeId load, LocationId elements, const std::vector<Clean>& state) {
    llvm::SmallVector<NodeId> fills;
    llvm::SmallVector<TermId> singles;
    bool is_padded = false;
    for (const Clean& each : state) {
      if (each.location != elements) continue;
      if (each.address != none) singles.push_back(each.address);
      // A fill behind the load has come round a loop, whose first round lacks it.
      if (each.ragged != none && facts_.flow.rank(each.ragged) < facts_.flow.rank(load)) fills.push_back(each.ragged);
      is_padded |= each.is_padding;
    }
    const LocationId container = memory_[elements].parent;
    if (container == none || fills.empty() || (is_padded && fills.size() > 1)) return false;
    if (llvm::is_contained(facts_.targets_of(load), container)) return !is_resized(container);
    return coverage_.may_read_past(load, fills, singles);
  }

  bool is_clean(NodeId load, LocationId part, const std::vector<Clean>& state) {
    const auto covers = [&](const Clean& each) {
      return each.address == none && memory_.contains(each.location, part) && has_bits(each, load, state) &&
             (each.ragged == none || !reads_past_fills(load, each.location, state));
    };
    if (llvm::any_of(state, covers) && (!memory_[part].is_many || !reads_beyond(load, part, state))) return true;
    // A container that was given a size and then filled has nothing else.
    const auto has_step = [&](NameId step) {
      const LocationId child = step == none ? none : memory_.find_child(part, step);
      return child != none && is_clean(load, child, state);
    };
    if (has_step(facts_.module.names.find(step::size)) && has_step(element_step)) return true;
    if (!memory_[part].is_many) return false;

    const auto enclosures = facts_.runs.enclosures_of(facts_.values.of(call_graph_.operand(load, 0)), false);
    if (llvm::any_of(state, [&](const Clean& each) {
          return memory_.contains(each.location, part) && llvm::is_contained(enclosures, each.address) &&
                 has_bits(each, load, state);
        }))
      return true;
    // An element that an earlier round has filled.
    if (reads_old_first_element(extents_.extent_of(load), part, state)) return false;
    return llvm::any_of(facts_.values.marks_at(load), [&](AtomId mark) {
      return llvm::any_of(fillings_.lookup(terms_.atom(mark).node), [&](const Filling& filling) {
        const TermId stored = facts_.values.of(call_graph_.operand(filling.store, 0));
        const TermId earlier =
            terms_.replace(stored, filling.counter, terms_.plus(terms_.of_atom(filling.counter), -1));
        return (earlier != stored && llvm::is_contained(enclosures, earlier)) ||
               coverage_.reads_earlier_round(load, filling.store, filling.counter);
      });
    });
  }

  ProgramFacts& facts_;
  const CallGraph& call_graph_;
  const Memory& memory_;
  Terms& terms_;
  InstanceId instance_;
  llvm::ArrayRef<NodeId> actions_;
  NodeId head_;
  Extents extents_;
  FillCoverage coverage_;
  Outcomes outcomes_;
  ScratchProver scratch_;
  std::map<ObjectId, std::vector<std::pair<LocationId, NodeId>>> writes_;
  llvm::DenseMap<NodeId, llvm::SmallVector<Filling, 1>> fillings_;  // by the start of the loop
  llvm::DenseSet<NodeId> ragged_stores_;
  std::map<std::pair<NodeId, LocationId>, bool> past_fills_;  // what reads_past_fills() has answered
  States<Clean> states_;
  std::vector<CarriedValue> carried_;
};

void add_nested(const CallGraph& call_graph, NodeId run, std::vector<NodeId>& nodes) {
  for (const InstanceId nested : call_graph.instances_in(call_graph.stage_named_by(run))) {
    for (const NodeId node : call_graph.nodes_of(nested)) {
      nodes.push_back(node);
      if (call_graph.at(node).op == Op::run) add_nested(call_graph, node, nodes);
    }
  }
}

}  // namespace

std::vector<NodeId> action_nodes(const ProgramFacts& facts, InstanceId instance) {
  const CallGraph& call_graph = facts.call_graph;
  std::vector<NodeId> nodes;
  for (const NodeId node : call_graph.nodes_of(instance)) {
    if (call_graph.phase_of(node) != Phase::action) continue;
    nodes.push_back(node);
    if (call_graph.at(node).op == Op::run) add_nested(call_graph, node, nodes);
  }
  call_graph.budget().spend(nodes.size());
  std::ranges::sort(nodes, {}, [&](NodeId node) { return facts.flow.rank(node); });
  return nodes;
}

std::vector<CarriedValue> find_carried(ProgramFacts& facts, InstanceId instance, llvm::ArrayRef<NodeId> actions,
                                       llvm::function_ref<bool(LocationId)> is_tracked, Exemption is_exempt) {
  SLUICE_CHECK(facts.call_graph.work_of(instance) != none);
  return CarryFinder(facts, instance, actions).run(is_tracked, is_exempt);
}

}  // namespace sluice::analysis
