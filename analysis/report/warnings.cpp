#include "analysis/report/warnings.hpp"

#include "frontend/basic/warnings.hpp"

namespace sluice::analysis {
namespace {

namespace message = frontend::message;
using frontend::Diagnostic;
using frontend::Place;
using frontend::Warning;

/// As in "'a' and 'b'", or "two instances of 'a'".
std::string both_filters(const NoteBuilder& builder, NodeId left, NodeId right) {
  const std::string one = builder.filter_at(left);
  const std::string other = builder.filter_at(right);
  return one == other ? "two instances of filter " + one : fmt::format("filters {} and {}", one, other);
}

/// What runs an access that a thread's fork sets apart from another.
std::string side_of(const NoteBuilder& builder, NodeId node) {
  const Threads& threads = builder.facts().threads;
  if (threads.is_in_filter(node)) return "filter " + builder.filter_at(node);
  return threads.spawns_around(node).empty() ? "the code that started its thread" : "a thread";
}

std::string both_sides(const NoteBuilder& builder, const Conflict& conflict) {
  if (!conflict.fork.is_of_thread()) return both_filters(builder, conflict.write, conflict.other);
  const bool is_write_first = builder.facts().threads.is_in_filter(conflict.write);
  const std::string one = side_of(builder, is_write_first ? conflict.write : conflict.other);
  const std::string other = side_of(builder, is_write_first ? conflict.other : conflict.write);
  return one == other ? "two instances of " + one : one + " and " + other;
}

Place place_of(const NoteBuilder& builder, StageId stage) {
  return builder.place(builder.facts().call_graph.stages()[stage].written->site);
}

Diagnostic& note_disorder(const NoteBuilder& builder, Diagnostic& diagnostic, const Disorder& disorder) {
  const Place cause = place_of(builder, disorder.cause);
  switch (disorder.kind) {
    case Disorder::Kind::branches: return diagnostic.note(cause, message::note_unordered_branches);
    case Disorder::Kind::label: return diagnostic.note(cause, message::note_unordered_label);
    case Disorder::Kind::marker: return diagnostic.note(cause, message::note_unordered_marker);
    case Disorder::Kind::in_try: return diagnostic.note(cause, message::note_unordered_try);
    default: return diagnostic.note(cause, message::note_unordered_sink);
  }
}

void note_fork(const NoteBuilder& builder, Diagnostic& diagnostic, Fork fork) {
  const Place place = fork.is_of_thread() ? builder.place_of(fork.spawn) : place_of(builder, fork.stage);
  if (place.file == nullptr) return;
  if (fork.is_of_thread()) {
    fork.is_across_copies ? diagnostic.note(place, message::note_threads)
                          : diagnostic.note(place, message::note_thread);
    return;
  }
  fork.is_across_copies ? diagnostic.note(place, message::note_copies)
                        : diagnostic.note(place, message::note_concurrent);
}

/// The calls that lead to an access, and the locks that it holds.
void note_context(const NoteBuilder& builder, Diagnostic& diagnostic, NodeId access, Fork fork) {
  const ProgramFacts& facts = builder.facts();
  builder.note_calls(
      diagnostic, access,
      fork.is_of_thread() ? facts.call_graph.instance_of(access) : facts.concurrency.levels_of(access, fork).back());
  for (const HeldLock& held : facts.lock_aliases.held_within(access, fork)) {
    if (!facts.locksets.is_formal(held)) continue;
    diagnostic.note(builder.place_of(held.taken), message::note_lock_held, is_write(facts, access) ? "write" : "read",
                    builder.lock(held.taken), held.is_shared ? " in shared mode" : "");
  }
}

void offer(const NoteBuilder& builder, Diagnostic& diagnostic, const Repair& repair, bool is_done) {
  for (const Repair::Change& change : repair.changes) {
    if (change.offered.empty()) continue;
    const Place place =
        builder.place(change.file, {change.offered.back().range.begin, change.offered.back().range.begin});
    is_done ? diagnostic.note(place, message::note_changed) : diagnostic.note(place, message::note_add_lock);
    std::vector<frontend::FixIt>& fixes = diagnostic.notes.back().fixes;
    for (const RepairEdit& edit : llvm::reverse(change.offered)) {
      if (edit.replaces || !edit.before.empty())
        fixes.push_back({{edit.range.begin, edit.replaces ? edit.range.end : edit.range.begin}, edit.before});
    }
    for (const RepairEdit& edit : change.offered) {
      if (!edit.after.empty()) fixes.push_back({{edit.range.end, edit.range.end}, edit.after});
    }
    std::ranges::stable_sort(fixes, {}, &frontend::FixIt::range);
  }
}

void note_obstacle(const NoteBuilder& builder, Diagnostic& diagnostic, const Repair& repair) {
  const Place place = builder.place_of(repair.obstructed);
  switch (repair.obstacle) {
    case Repair::Obstacle::handed_on: diagnostic.note(place, message::note_handed_on); break;
    case Repair::Obstacle::elsewhere: diagnostic.note(place, message::note_elsewhere); break;
    case Repair::Obstacle::waits: diagnostic.note(place, message::note_waits); break;
    case Repair::Obstacle::shape: diagnostic.note(place, message::note_no_room); break;
    case Repair::Obstacle::stale_pointer: diagnostic.note(place, message::note_outlives_lock); break;
    case Repair::Obstacle::split:
      diagnostic.note(place, message::note_split).note(builder.place_of(repair.earlier), message::note_earlier_access);
      break;
    case Repair::Obstacle::thread: diagnostic.note(place, message::note_in_thread); break;
    case Repair::Obstacle::lock_order: diagnostic.note(place, message::note_closes_cycle); break;
    default: diagnostic.note(place, message::note_constexpr);
  }
}

const char* means_of(Repair::Kind kind) {
  switch (kind) {
    case Repair::Kind::member: return "synchronizing on its object";
    case Repair::Kind::object: return "locking it";
    case Repair::Kind::atomic: return "making its accesses atomic";
    default: return "a lock of its own";
  }
}

bool is_in_library(const NoteBuilder& builder, SiteId site) {
  const Module& program = builder.facts().module;
  return site != none && program.files[program.sites[site].file].is_library;
}

/// The word `thread_local` in the declaration of the variable at `name`, with the space behind it; or an empty range.
frontend::Range thread_local_keyword(const Place& name) {
  constexpr llvm::StringRef keyword = "thread_local ";
  const llvm::StringRef before = name.file != nullptr ? name.file->text({0, name.range.begin}) : "";
  const std::size_t start = before.rfind(keyword);
  if (start == llvm::StringRef::npos || before.find_first_of(";{}", start) != llvm::StringRef::npos) return {};
  return {static_cast<frontend::Offset>(start), static_cast<frontend::Offset>(start + keyword.size())};
}

/// The attribute goes before a filter's definition.
void offer_attribute(const NoteBuilder& builder, Diagnostic& note, InstanceId instance, const char* attribute) {
  const Place head = builder.place(builder.facts().call_graph.filter_of(instance).head);
  if (head.file != nullptr && head.file == note.place.file) note.fix({head.range.begin, head.range.begin}, attribute);
}

/// The first place where the actions use the value of a phi.
NodeId first_use(const CallGraph& call_graph, NodeId phi) {
  llvm::SmallDenseSet<ValueId> carriers{call_graph.value_of(phi)};
  for (NodeId node = phi + 1; node < call_graph.node_count() && call_graph.frame_id(node) == call_graph.frame_id(phi);
       ++node) {
    const Instruction& each = call_graph.at(node);
    if (llvm::none_of(each.operands, [&](ValueId operand) { return carriers.contains(operand); })) continue;
    if (each.op == Op::alias) return node;
    if (each.op == Op::phi) carriers.insert(call_graph.value_of(node));
  }
  return none;
}

/// An instance, or the one of its holders that stands in the same statement as a stage.
InstanceId called_beside(const CallGraph& call_graph, InstanceId instance, StageId stage) {
  while (call_graph.stages()[call_graph.instances()[instance].stage].root != call_graph.stages()[stage].root)
    instance = call_graph.instances()[instance].holder;
  return instance;
}

void note_carried(const NoteBuilder& builder, Diagnostic& diagnostic, const CarriedValue& carried,
                  InstanceId instance) {
  const CallGraph& call_graph = builder.facts().call_graph;
  const NodeId read = carried.location != none ? carried.read : first_use(call_graph, carried.read);
  if (read != none) {
    diagnostic.note(builder.place_of(read), message::note_state_read, builder.carrier(carried));
    builder.note_calls(diagnostic, read, instance);
  }
  diagnostic.note(builder.place_of(carried.write), message::note_state_written);
}

}  // namespace

Diagnostic describe_race(const NoteBuilder& builder, const Race& race, const Repair& repair, bool is_syncing) {
  const ProgramFacts& facts = builder.facts();
  const Conflict& shown = race.conflicts.front();
  const std::string variable = builder.variable(std::max(shown.written, shown.touched), shown.write);
  const std::string filters = both_sides(builder, shown);
  const Place place = builder.place_of(shown.write);
  if (is_syncing && repair.kind != Repair::Kind::declined) {
    Diagnostic remark = make_warning(Warning::race, place, message::repaired, variable, filters, means_of(repair.kind));
    remark.severity = frontend::Severity::remark;
    offer(builder, remark, repair, true);
    return remark;
  }
  Diagnostic warning = make_warning(Warning::race, place, message::race, variable, filters);
  note_context(builder, warning, shown.write, shown.fork);
  const auto holds_lock = [&](NodeId access) {
    return llvm::any_of(facts.lock_aliases.held_within(access, shown.fork),
                        [&](const HeldLock& each) { return facts.locksets.is_formal(each); });
  };
  const bool is_unlocked = !holds_lock(shown.write) && !holds_lock(shown.other);
  std::string other = facts.threads.spawns_around(shown.other).empty() ? "that code" : "the thread";
  if (!shown.fork.is_of_thread() || facts.threads.is_in_filter(shown.other))
    other = filters.starts_with("two ") ? "the other instance" : builder.filter_at(shown.other);
  warning.note(builder.place_of(shown.other), message::note_other_access, other,
               is_write(facts, shown.other) ? "writes" : "reads",
               is_unlocked ? "neither holds a lock" : "no one lock keeps them apart");
  if (shown.other != shown.write) note_context(builder, warning, shown.other, shown.fork);
  note_fork(builder, warning, shown.fork);
  if (repair.kind != Repair::Kind::declined) {
    offer(builder, warning, repair, false);
  } else if (is_syncing || repair.obstacle == Repair::Obstacle::handed_on) {
    note_obstacle(builder, warning, repair);
  }
  return warning;
}

Diagnostic describe_state(const NoteBuilder& builder, const State& state, StageId replicated) {
  const CallGraph& call_graph = builder.facts().call_graph;
  const InstanceId called = called_beside(call_graph, state.instance, replicated);
  const Place place = builder.place(call_graph.stages()[call_graph.instances()[called].stage].written->site);
  const std::string filter = builder.filter(state.instance);
  const std::string carrier = builder.carrier(state.carried);
  Diagnostic warning =
      frontend::leaves_count_open(call_graph.stages()[replicated].written->replication)
          ? make_warning(Warning::state, place, message::state_runs_alone, filter, describe(state.effect), carrier)
          : make_warning(Warning::state, place, message::state, filter, describe(state.effect), carrier);
  note_carried(builder, warning, state.carried, called);
  const SiteId head = call_graph.filter_of(state.instance).head;
  if (call_graph.at(state.carried.write).has(Flag::unseen) && !is_in_library(builder, head)) {
    warning.note(builder.place(head), message::note_replicable);
    offer_attribute(builder, warning.notes.back(), state.instance, "[[sluice::replicable]] ");
  }
  return warning;
}

Diagnostic describe_doubt(const NoteBuilder& builder, const State& state, StageId replicated) {
  const CallGraph& call_graph = builder.facts().call_graph;
  const InstanceId called = called_beside(call_graph, state.instance, replicated);
  const Place place = builder.place(call_graph.stages()[call_graph.instances()[called].stage].written->site);
  const std::string carrier = builder.carrier(state.carried);
  Diagnostic remark =
      make_warning(Warning::one_instance, place, message::doubt_runs_alone, builder.filter(state.instance), carrier);
  remark.severity = frontend::Severity::remark;
  remark.note(builder.place_of(state.carried.read), message::note_unproved_read);
  builder.note_calls(remark, state.carried.read, called);
  if (const SiteId head = call_graph.filter_of(state.instance).head; !is_in_library(builder, head)) {
    remark.note(builder.place(head), message::note_scratch, carrier);
    offer_attribute(builder, remark.notes.back(), state.instance, "[[sluice::replicable]] ");
  }
  return remark;
}

Diagnostic describe_disorder(const NoteBuilder& builder, StageId replicated, const Disorder& disorder) {
  Diagnostic remark = make_warning(Warning::one_instance, place_of(builder, replicated), message::unordered_runs_alone);
  remark.severity = frontend::Severity::remark;
  return note_disorder(builder, remark, disorder);
}

void report_unordered_branch(const NoteBuilder& builder, StageId branch, const Disorder& disorder,
                             frontend::Diagnostics& diagnostics) {
  note_disorder(builder, diagnostics.error(place_of(builder, branch), message::routed_branch_unordered), disorder);
}

void report_divergence(const NoteBuilder& builder, const Divergence& found, frontend::Diagnostics& diagnostics) {
  const Place place = builder.place_of(found.access);
  const std::string filter = builder.filter(found.remote);
  const std::string variable = builder.variable(found.variable, found.access);
  using Kind = Divergence::Kind;
  Diagnostic& error = [&]() -> Diagnostic& {
    switch (found.kind) {
      case Kind::written: return diagnostics.error(place, message::remote_writes_global, filter, variable);
      case Kind::set_by_call: return diagnostics.error(place, message::remote_static_of_first_call, filter, variable);
      case Kind::changed: return diagnostics.error(place, message::remote_reads_changed_global, filter, variable);
      case Kind::unseen: return diagnostics.error(place, message::remote_reads_unseen_global, filter, variable);
      default: return diagnostics.error(place, message::remote_writes_argument, filter, variable);
    }
  }();
  builder.note_calls(error, found.access, found.remote);
  if (found.write != none) error.note(builder.place_of(found.write), message::note_global_changed);
}

Diagnostic describe_unread_input(const NoteBuilder& builder, const UnreadInput& input) {
  const Place slowed = place_of(builder, input.slowed);
  Diagnostic remark = make_warning(Warning::one_instance, slowed, message::fed_singly);
  remark.severity = frontend::Severity::remark;
  const Place read = builder.place_of(input.next_read);
  return input.escapes ? remark.note(read, message::note_input_escapes) : remark.note(read, message::note_rest_is_read);
}

Diagnostic describe_unequal_branches(const NoteBuilder& builder, const UnequalBranches& branches) {
  const auto spell = [](Rate rate) {
    return rate.least == rate.most ? std::to_string(rate.least) : fmt::format("{} to {}", rate.least, rate.most);
  };
  const PlacedStage& faster = builder.facts().call_graph.stages()[branches.faster];
  const bool is_zipped = faster.written->zipped_as != none;
  Diagnostic warning = make_warning(Warning::join_rates, place_of(builder, branches.faster), message::unequal_rates,
                                    spell(branches.high), is_zipped ? "the zip" : "the round-robin join");
  warning.note(place_of(builder, branches.slower), message::note_lower_rate, spell(branches.low));
  if (!is_zipped) warning.note(place_of(builder, faster.parent), message::note_join_first_come);
  return warning;
}

Diagnostic describe_inversion(const NoteBuilder& builder, const Inversion& inversion) {
  const auto& [cycle, fork] = inversion;
  const Nesting& one = cycle.front();
  const auto& concurrency = builder.facts().concurrency;
  std::string locks = builder.lock(one.first);
  for (const Nesting& each : llvm::drop_begin(cycle))
    locks += (&each == &cycle.back() ? " and " : ", ") + builder.lock(each.first);
  if (cycle.size() == 2 && builder.lock(one.first) == builder.lock(one.second))
    locks = "two of " + builder.lock(one.first);
  const Place place = builder.place_of(one.second);
  Diagnostic warning = cycle.size() > 2 ? make_warning(Warning::lock_order, place, message::lock_cycle, locks)
                                        : make_warning(Warning::lock_order, place, message::lock_order,
                                                       both_filters(builder, one.second, cycle[1].second), locks);
  builder.note_calls(warning, one.second, concurrency.levels_of(one.second, fork).back());
  warning.note(builder.place_of(one.first), message::note_taken_first, builder.filter_at(one.second),
               builder.lock(one.first));
  for (const Nesting& other : llvm::drop_begin(cycle)) {
    if (other.second == one.second) continue;
    warning.note(builder.place_of(other.first), message::note_taken_first, builder.filter_at(other.second),
                 builder.lock(other.first));
    warning.note(builder.place_of(other.second), message::note_taken_second, builder.lock(other.second));
    builder.note_calls(warning, other.second, concurrency.levels_of(other.second, fork).back());
  }
  note_fork(builder, warning, fork);
  return warning;
}

Diagnostic describe_blocked_wait(const NoteBuilder& builder, const BlockedWait& blocked) {
  const CallGraph& call_graph = builder.facts().call_graph;
  Diagnostic warning = make_warning(Warning::push_under_lock, builder.place_of(blocked.wait), message::push_under_lock,
                                    call_graph.at(blocked.wait).op == Op::push ? "push" : "statement",
                                    builder.lock(blocked.held), builder.filter_at(blocked.wanted));
  warning.note(builder.place_of(blocked.held), message::note_lock_taken);
  warning.note(builder.place_of(blocked.wanted), message::note_lock_wanted, builder.filter_at(blocked.wanted));
  builder.note_calls(warning, blocked.wanted, call_graph.instance_of(blocked.wanted));
  return warning;
}

Diagnostic describe_thread_binding(const NoteBuilder& builder, const ThreadBinding& binding) {
  const std::string filter = builder.filter(binding.instance);
  Diagnostic warning;
  if (binding.lock != none) {
    warning = make_warning(Warning::thread_affinity, builder.place_of(binding.lock), message::lock_across_work, filter,
                           builder.lock(binding.lock));
  } else {
    warning = make_warning(Warning::thread_affinity, builder.place_of(binding.carried.read),
                           message::thread_local_carried, filter, builder.carrier(binding.carried));
    builder.note_calls(warning, binding.carried.read, binding.instance);
    warning.note(builder.place_of(binding.carried.write), message::note_state_written);
  }
  warning.note(builder.place(builder.facts().call_graph.filter_of(binding.instance).head), message::note_pin);
  offer_attribute(builder, warning.notes.back(), binding.instance, "[[sluice::pinned]] ");
  return warning;
}

Diagnostic describe_foreign_thread_local(const NoteBuilder& builder, const ForeignThreadLocal& found) {
  const ProgramFacts& facts = builder.facts();
  Diagnostic warning =
      make_warning(Warning::thread_affinity, builder.place_of(found.read), message::thread_local_set_outside,
                   builder.filter_at(found.read), builder.variable(found.location, found.read));
  builder.note_calls(warning, found.read, facts.call_graph.instance_of(found.read));
  warning.note(builder.place_of(found.write), message::note_set_for_one_thread);
  const Place declared = builder.place(facts.memory().object_of(found.location).global->site);
  const frontend::Range keyword = thread_local_keyword(declared);
  if (keyword.empty()) return warning;
  // In a block, `thread_local` implies `static`.
  const Global& variable = *facts.memory().object_of(found.location).global;
  const bool needs_static =
      variable.is_local &&
      !llvm::StringRef(declared.file->text(declared.file->line_at(keyword.begin))).contains("static ");
  warning.note(declared, message::note_share_variable).notes.back().fix(keyword, needs_static ? "static " : "");
  return warning;
}

}  // namespace sluice::analysis
