#include "analysis/repair/dependences.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sluice::analysis {

using Kind = Dependence::Kind;

namespace {

/// Whether an instruction does more with its operands than compute a value from them.
bool has_effect(Op op) { return op > Op::copy && op != Op::call; }

bool is_smart_pointer(const Instruction& access) { return access.has(Flag::owning) || access.has(Flag::shared); }

}  // namespace

AccessDependences::AccessDependences(const ProgramFacts& facts, llvm::ArrayRef<Race> races)
    : facts_(facts),
      call_graph_(facts.call_graph),
      moves_elements_(races.size()),
      is_observed_(races.size()),
      stale_accesses_(races.size(), none) {
  std::set<std::pair<NodeId, std::size_t>> seen;
  for (const auto& [race, each] : llvm::enumerate(races)) {
    for (const Conflict& conflict : each.conflicts) {
      for (const auto& [node, location] :
           {std::pair(conflict.write, conflict.written), {conflict.other, conflict.touched}}) {
        const bool writes = is_write(facts, node);
        const LocationId elements = facts.memory().find_child(location, element_step);
        if (writes && elements != none) moves_elements_[race] = true;
        if (seen.emplace(node, race).second)
          actions_[{call_graph_.instance_of(node), call_graph_.phase_of(node)}].push_back(
              {node, race, location, writes});
      }
    }
  }
  for (Action& action : llvm::make_second_range(actions_)) {
    for (Access& access : action) {
      follow_address(access, action);
      if (access.is_write) continue;
      follow_value(access, action);
      follow_owned(access);
      if (access.decides) find_polling(access, action);
      if (access.observes) is_observed_[access.race] = true;
    }
  }
  couple_races();
  for (const Action& action : llvm::make_second_range(actions_)) add_pairs(action);
}

std::pair<NodeId, NodeId> AccessDependences::in_one_frame(NodeId left, NodeId right) const {
  for (NodeId one = left; one != none; one = call_graph_.local_caller(one)) {
    for (NodeId other = right; other != none; other = call_graph_.local_caller(other)) {
      if (call_graph_.frame_id(one) == call_graph_.frame_id(other)) return {one, other};
    }
  }
  return {none, none};
}

/// Within one round of each loop that holds both.
bool AccessDependences::can_follow(NodeId first, NodeId second) const {
  const auto [from, to] = in_one_frame(first, second);
  if (from == none || from >= to || call_graph_.phase_of(from) != call_graph_.phase_of(to)) return false;
  const ControlFlow& flow = call_graph_.control_flow_of(from);
  const BlockId start = call_graph_.block_of(from);
  const BlockId goal = call_graph_.block_of(to);
  llvm::SmallSetVector<BlockId, 16> reached;
  reached.insert(start);
  for (std::size_t next = 0; next < reached.size() && !reached.contains(goal); ++next) {
    call_graph_.budget().spend();
    for (const BlockId successor : call_graph_.function_of(from).blocks[reached[next]].successors) {
      const bool starts_round =
          flow.loop_of(successor) == successor && flow.is_in_loop(start, successor) && flow.is_in_loop(goal, successor);
      if (!starts_round) reached.insert(successor);
    }
  }
  return reached.contains(goal);
}

/// A value's users in its function. An argument is used by the callee's parameter, and a result by the call.
llvm::SmallVector<NodeId, 2> AccessDependences::users_of(NodeId value) {
  const Frame& frame = call_graph_.frame_of(value);
  const auto [entry, is_new] = users_.try_emplace(frame.function);
  if (is_new) {
    const std::vector<Instruction>& code = call_graph_.function_of(value).code;
    entry->second.resize(code.size());
    for (const auto& [id, user] : llvm::enumerate(code)) {
      for (const ValueId operand : user.operands) entry->second[operand].push_back(static_cast<ValueId>(id));
    }
  }
  llvm::SmallVector<NodeId, 2> users;
  for (const ValueId id : entry->second[call_graph_.value_of(value)]) {
    const NodeId user = frame.node(id);
    const Op op = call_graph_.at(user).op;
    if (op == Op::leave && call_graph_.local_caller(user) != none) {
      users.push_back(call_graph_.local_caller(user));
    } else if (op != Op::call || call_graph_.callees(user).empty()) {
      users.push_back(user);
    }
    for (const FrameId callee : op == Op::call ? call_graph_.callees(user) : llvm::ArrayRef<FrameId>()) {
      const Frame& called = call_graph_.frames()[callee];
      for (const ValueId parameter : call_graph_.control_flow(called.function).parameters()) {
        if (call_graph_.argument(called.node(parameter), user) == value) users.push_back(called.node(parameter));
      }
    }
  }
  return users;
}

/// What an address is made from, in its function, its callees and its caller.
llvm::SmallVector<NodeId, 2> AccessDependences::sources_of(NodeId address) const {
  const Instruction& made = call_graph_.at(address);
  llvm::SmallVector<NodeId, 2> sources;
  for (const ValueId source : made.pointer_sources()) sources.push_back(call_graph_.frame_of(address).node(source));
  if (made.op == Op::field || made.op == Op::elements) sources.push_back(call_graph_.operand(address, 0));
  for (const FrameId callee : made.op == Op::call ? call_graph_.callees(address) : llvm::ArrayRef<FrameId>()) {
    const NodeId exit = call_graph_.exit_of(callee);
    if (exit != none && !call_graph_.at(exit).operands.empty()) sources.push_back(call_graph_.operand(exit, 0));
  }
  const NodeId caller = made.op == Op::parameter ? call_graph_.local_caller(address) : none;
  if (caller != none && call_graph_.argument(address, caller) != none)
    sources.push_back(call_graph_.argument(address, caller));
  return sources;
}

void AccessDependences::follow_value(Access& read, Action& action) {
  const LocationId variable = variable_of(facts_, read.location);
  llvm::SmallSetVector<NodeId, 16> slice;
  slice.insert(read.node);
  // The copy of an object comes behind a load of all of it, whose value it does not name.
  if (call_graph_.at(read.node + 1).op == Op::copy) slice.insert(read.node + 1);
  for (std::size_t next = 0; next < slice.size(); ++next) {
    call_graph_.budget().spend();
    const NodeId node = slice[next];
    const Op op = call_graph_.at(node).op;
    if (op != Op::store && op != Op::copy) {
      read.decides |= op == Op::branch;
      read.observes |= has_effect(op);
      for (const NodeId user : users_of(node)) slice.insert(user);
      continue;
    }
    read.observes |= !facts_.memory().overlap(facts_.targets_of(node), variable);
    for (Access& write : action) {
      if (write.node != node || write.race != read.race || !can_follow(read.node, node)) continue;
      read.is_update = write.is_update = true;
      dependences_.push_back({Kind::update, read.node, node, write.race});
    }
  }
}

/// A pointer is good only for as long as nobody replaces what it was read from, or moves what it points into.
void AccessDependences::follow_address(const Access& access, const Action& action) {
  const bool is_element = facts_.memory()[access.location].is_many;
  bool is_taken_in_action = false;
  llvm::SmallSetVector<NodeId, 16> slice;
  slice.insert(call_graph_.operand(access.node, 0));
  for (std::size_t next = 0; next < slice.size(); ++next) {
    call_graph_.budget().spend();
    const NodeId node = slice[next];
    const Instruction& made = call_graph_.at(node);
    if (made.op == Op::elements && is_element && can_follow(node, access.node)) {
      is_taken_in_action = true;
      if (moves_elements_[access.race]) dependences_.push_back({Kind::required, node, access.node, access.race});
    }
    for (const Access& read : made.op == Op::load ? llvm::ArrayRef(action) : llvm::ArrayRef<Access>()) {
      if (read.node != node || !can_follow(node, access.node)) continue;
      dependences_.push_back({Kind::required, node, access.node, access.race});
      coupled_.emplace_back(read.race, access.race);
    }
    for (const NodeId source : sources_of(node)) slice.insert(source);
  }
  if (!is_element || !moves_elements_[access.race] || is_taken_in_action) return;

  // The pointer has come through memory, so any earlier access to the container may have given it.
  const std::size_t known = dependences_.size();
  for (const Access& earlier : action) {
    if (earlier.race == access.race && !facts_.memory()[earlier.location].is_many &&
        can_follow(earlier.node, access.node))
      dependences_.push_back({Kind::required, earlier.node, access.node, access.race});
  }
  if (dependences_.size() == known) stale_accesses_[access.race] = access.node;
}

/// Whoever replaces a smart pointer may free what it owned, so that can be used only while the lock is held.
void AccessDependences::follow_owned(const Access& read) {
  const Instruction& owner = call_graph_.at(read.node);
  if (!is_smart_pointer(owner) || owner.has(Flag::removes) || owner.has(Flag::quiet)) return;
  llvm::SmallSetVector<NodeId, 16> pointers;
  pointers.insert(read.node);
  for (std::size_t next = 0; next < pointers.size(); ++next) {
    call_graph_.budget().spend();
    const NodeId pointer = pointers[next];
    for (const NodeId user : users_of(pointer)) {
      const Instruction& use = call_graph_.at(user);
      const bool is_access = use.op == Op::load || use.op == Op::store || use.op == Op::copy;
      if (use.op == Op::store && call_graph_.operand(user, 1) == pointer) {
        if (!is_smart_pointer(use)) stale_accesses_[read.race] = user;
      } else if (is_access && can_follow(read.node, user)) {
        dependences_.push_back({Kind::required, read.node, in_one_frame(read.node, user).second, read.race});
      } else if (is_access && call_graph_.phase_of(user) != call_graph_.phase_of(read.node)) {
        stale_accesses_[read.race] = user;
      }
      const bool is_address = is_access ? use.op == Op::load && use.has(Flag::pointer)
                                        : use.op != Op::less && use.op != Op::equal && !has_effect(use.op);
      if (is_address) pointers.insert(user);
    }
  }
}

/// A read may use what an earlier round of a loop has written, as when one pass fills an array and the next sums it.
void AccessDependences::add_across_rounds(const Access& write, const Access& read) {
  if (!write.is_write || write.is_update || !read.observes || read.polls || write.race != read.race) return;
  if (read.decides && can_follow(read.node, write.node)) return;  // each round checks for itself
  auto [from, to] = in_one_frame(write.node, read.node);
  if (from == none) return;
  const bool is_written_anew =
      !facts_.memory()[read.location].is_many && from < to &&
      call_graph_.control_flow_of(from).dominates(call_graph_.block_of(from), call_graph_.block_of(to));
  if (is_written_anew) return;
  std::optional<Dependence> outermost;
  for (; from != none; from = to = call_graph_.local_caller(from)) {
    const ControlFlow& flow = call_graph_.control_flow_of(from);
    for (BlockId loop = flow.loop_of(call_graph_.block_of(from)); loop != none; loop = flow.outer_loop(loop)) {
      const bool is_work = flow.work() != none && flow.block_of(flow.work()) == loop;
      if (!is_work && flow.is_in_loop(call_graph_.block_of(to), loop))
        outermost = {Kind::required, from, to, read.race, /*crosses_rounds=*/true};
    }
  }
  if (outermost) dependences_.push_back(*outermost);
}

void AccessDependences::find_polling(Access& read, const Action& action) {
  for (NodeId level = read.node; level != none; level = call_graph_.local_caller(level)) {
    const ControlFlow& flow = call_graph_.control_flow_of(level);
    const BlockId loop = flow.loop_of(call_graph_.block_of(level));
    if (loop == none || (flow.work() != none && flow.block_of(flow.work()) == loop) || flow.is_counted(loop)) continue;
    const auto writes_in_loop = [&](const Access& other) {
      const auto [own, others] = in_one_frame(level, other.node);
      return other.is_write && other.race == read.race && own == level &&
             flow.is_in_loop(call_graph_.block_of(others), loop);
    };
    if (llvm::any_of(action, writes_in_loop)) return;
    read.polls = true;
    for (const BlockId block : flow.exiting_blocks(loop)) polling_exits_.push_back(call_graph_.end_of(block, level));
    return;
  }
}

/// Two variables are taken to have an invariant if one action writes both, and one reads or overwrites both. Counters
/// that are only added to have none.
void AccessDependences::couple_races() {
  using Pairs = std::set<std::pair<std::size_t, std::size_t>>;
  const auto pairs_where = [&](auto holds) {
    Pairs pairs;
    for (const Action& action : llvm::make_second_range(actions_)) {
      std::set<std::size_t> races;
      for (const Access& access : llvm::make_filter_range(action, holds)) races.insert(access.race);
      call_graph_.budget().spend(races.size() * races.size());
      for (const std::size_t one : races) {
        for (const std::size_t other : races) pairs.emplace(one, other);
      }
    }
    return pairs;
  };
  const Pairs written = pairs_where([](const Access& each) { return each.is_write; });
  const Pairs used = pairs_where([](const Access& each) { return each.is_write ? !each.is_update : each.observes; });
  std::ranges::set_intersection(written, used, std::inserter(invariants_, invariants_.end()));
  llvm::append_range(coupled_, invariants_);
}

std::optional<Kind> AccessDependences::relate(const Access& first, const Access& second) const {
  if (second.polls) return std::nullopt;  // it is there to see what others write
  const bool are_alike = first.is_write ? second.is_write : first.observes && second.observes;
  if (first.race != second.race) {
    const bool is_invariant = are_alike && !first.polls && invariants_.contains({first.race, second.race});
    return is_invariant ? std::optional(Kind::required) : std::nullopt;
  }
  const bool is_element = facts_.memory()[second.location].is_many;
  const bool checks_then_acts = first.observes && second.is_write && (first.decides || !second.is_update);
  const bool checks_bounds = first.decides && is_element && !facts_.memory()[first.location].is_many;
  const bool reads_back = first.is_write && second.observes && (second.decides || !second.is_update);
  const bool checks_then_uses = first.decides && !first.polls && second.observes;
  if (checks_then_acts || checks_bounds || checks_then_uses || reads_back) return Kind::required;
  // Two reads should see one value, and two appends stay together. Two elements may have an invariant, as two accounts
  // do.
  const bool only_add = first.is_update && second.is_update && !(is_element && is_observed_[first.race]);
  return are_alike && !first.polls && !only_add ? std::optional(Kind::likely) : std::nullopt;
}

void AccessDependences::add_pairs(const Action& action) {
  for (const Access& first : action) {
    call_graph_.budget().spend(action.size());
    for (const Access& second : action) {
      add_across_rounds(first, second);
      const std::optional<Kind> kind = relate(first, second);
      if (kind && can_follow(first.node, second.node))
        dependences_.push_back({*kind, first.node, second.node, second.race});
    }
  }
}

}  // namespace sluice::analysis
