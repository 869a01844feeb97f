#include "analysis/repair/groups.hpp"

namespace sluice::analysis {

using frontend::Range;
using Obstacle = Repair::Obstacle;

namespace {

const Passage* outermost_loop(const Passage& passage, Range one, Range other) {
  if (!passage.range.contains(one.begin) || !passage.range.contains(other.begin)) return nullptr;
  if (passage.kind == Passage::Kind::loop || passage.kind == Passage::Kind::range_loop) return &passage;
  for (const Passage& part : passage.parts) {
    if (const Passage* const loop = outermost_loop(part, one, other)) return loop;
  }
  return nullptr;
}

}  // namespace

std::vector<Group> Grouping::run() {
  find_waits();
  llvm::IntEqClasses classes(size_of(races_));
  for (const auto& [one, other] : dependences_.coupled_races())
    classes.join(static_cast<unsigned>(one), static_cast<unsigned>(other));
  std::vector<Group> groups;
  do {
    groups = make_groups(classes);
  } while (merge(groups, classes));
  return groups;
}

const Site* Grouping::site_of(NodeId node) const {
  const SiteId site = call_graph_.at(node).site;
  return site != none ? &module_.sites[site] : nullptr;
}

FunctionKey Grouping::key_of(NodeId node) const {
  const SiteId site = call_graph_.function_of(node).site;
  return site == none ? FunctionKey(none, 0) : FunctionKey(module_.sites[site].file, module_.sites[site].range.begin);
}

void Grouping::find_waits() {
  const auto add_wait = [&](NodeId node) {
    for (NodeId each = node; each != none; each = call_graph_.local_caller(each)) {
      if (const Site* const site = site_of(each)) waits_[site->file].insert(site->range);
    }
  };
  llvm::for_each(dependences_.polling_exits(), add_wait);
  for (const NodeId node : call_graph_.nodes()) {
    const Op op = call_graph_.at(node).op;
    const bool locks = op == Op::lock && !call_graph_.at(node).has(Flag::informal);
    for (NodeId each = locks ? node : none; each != none; each = call_graph_.local_caller(each))
      locks_under_[key_of(each)].emplace_back(each, node);
    const bool spins =
        op == Op::load && call_graph_.at(node).has(Flag::atomic) &&
        call_graph_.control_flow_of(node).loop_of(call_graph_.block_of(node)) == call_graph_.block_of(node);
    if (op == Op::push) add_wait(call_graph_.local_caller(node));
    if (op == Op::run || op == Op::wait || spins) add_wait(node);
  }
}

std::vector<Group> Grouping::make_groups(const llvm::IntEqClasses& classes) {
  std::map<unsigned, std::vector<std::size_t>> members;
  for (unsigned race = 0; race < races_.size(); ++race) members[classes.findLeader(race)].push_back(race);
  std::vector<Group> groups;
  for (const std::vector<std::size_t>& races : llvm::make_second_range(members)) {
    groups.push_back(make_group(races, Dependence::Kind::likely));
    if (groups.back().obstacle != Obstacle::none) groups.back() = make_group(races, Dependence::Kind::required);
  }
  return groups;
}

Group Grouping::make_group(const std::vector<std::size_t>& races, Dependence::Kind weakest) {
  Group group;
  group.races = races;
  for (const std::size_t race : races) llvm::append_range(group.conflicts, races_[race].conflicts);
  for (const Conflict& conflict : group.conflicts) {
    if (is_handed_on(conflict)) group.decline(Obstacle::handed_on, conflict.write);
    for (const NodeId access : {conflict.write, conflict.other}) add_access(group, access, is_write(facts_, access));
  }
  for (const std::size_t race : races) {
    if (dependences_.stale_access(race) != none)
      group.decline(Obstacle::stale_pointer, dependences_.stale_access(race));
  }
  call_graph_.budget().spend(dependences_.all().size());
  for (const Dependence& each : dependences_.all()) {
    if (each.kind <= weakest && std::ranges::binary_search(races, each.race)) add_dependence(group, each);
  }
  for (auto& [key, part] : group.parts) add_units(group, part);
  for (const Dependence& span : group.spans) {
    if (group.obstacle != Obstacle::none || span.kind == Dependence::Kind::likely || is_held(group, span)) continue;
    group.decline(Obstacle::split, span.second);
    group.earlier = span.first;
  }
  return group;
}

/// A lock would make the accesses take turns, but the consumer would still see the wrong data.
bool Grouping::is_handed_on(const Conflict& conflict) const {
  const ObjectId object = facts_.memory()[conflict.written].object;
  const auto pushes_to = [&](NodeId from, NodeId to) {
    const auto pushes = [&](InstanceId level) { return facts_.ownership.is_pushed(object, level); };
    return facts_.concurrency.feeds(from, to, conflict.fork) &&
           llvm::any_of(facts_.concurrency.levels_of(from, conflict.fork), pushes);
  };
  return pushes_to(conflict.write, conflict.other) || pushes_to(conflict.other, conflict.write);
}

/// In `set(get() + 1)` the update is the caller's, so the two calls become accesses of the caller too.
void Grouping::add_dependence(Group& group, const Dependence& dependence) {
  add_access(group, dependence.first, /*writes=*/false);
  add_access(group, dependence.second, /*writes=*/false);
  if (group.obstacle != Obstacle::none) return;
  const Occurrence first = group.occurrences.at(dependence.first);
  const Occurrence second = group.occurrences.at(dependence.second);
  const auto [from, to] = dependences_.in_one_frame(first.node, second.node);
  add_access(group, from, first.written.is_write);
  add_access(group, to, second.written.is_write);
  if (group.obstacle != Obstacle::none) return;
  const NodeId start = group.occurrences.at(from).node;
  const NodeId end = group.occurrences.at(to).node;
  Part& part = group.parts.at(key_of(start));
  part.written.push_back({site_of(start)->range, /*is_write=*/false, /*binds=*/true});
  if (dependence.crosses_rounds) {
    // An access in a loop's head draws the whole loop into the unit.
    const Passage* const loop = outermost_loop(part.body->body, site_of(start)->range, site_of(end)->range);
    if (loop != nullptr) part.written.push_back({loop->range, /*is_write=*/true});
    // Otherwise a `goto` makes the loop, or it lies in a library's call, which the unit holds whole.
    if (loop == nullptr && start == dependence.first && start != end) group.decline(Obstacle::shape, end);
  }
  group.spans.push_back({dependence.kind, start, end});
}

/// Whether one unit holds the lock from the start of a span to its end.
bool Grouping::is_held(const Group& group, const Dependence& span) const {
  const auto unit_of = [&](NodeId node) {
    const auto part = group.parts.find(key_of(node));
    return part != group.parts.end() && site_of(node) != nullptr ? unit_at(part->second, site_of(node)->range)
                                                                 : nullptr;
  };
  if (unit_of(span.first) == unit_of(span.second)) return true;
  for (NodeId call = call_graph_.local_caller(span.first); call != none; call = call_graph_.local_caller(call)) {
    if (unit_of(call) != nullptr) return true;
  }
  return false;
}

void Grouping::add_access(Group& group, NodeId access, bool writes) {
  if (const auto known = group.occurrences.find(access); known != group.occurrences.end()) {
    // A call may stand for a read and for a write.
    Occurrence& occurrence = known->second;
    if (writes && !std::exchange(occurrence.written.is_write, true))
      group.parts.at(key_of(occurrence.node)).written.push_back(occurrence.written);
    return;
  }
  NodeId node = access;
  while (node != none &&
         (site_of(node) == nullptr || module_.files[site_of(node)->file].is_library || is_generated(node)))
    node = call_graph_.local_caller(node);
  const FileOutline* const outline = node != none ? options_.outline_of(module_.files[site_of(node)->file]) : nullptr;
  if (outline == nullptr) return group.decline(Obstacle::elsewhere, access);
  const Site& site = *site_of(node);
  const auto* const body = body_at(*outline, site.range);
  if (body->second.is_constexpr) return group.decline(Obstacle::constant, access);
  const auto form = node == access ? outline->accesses.find(site.range) : outline->accesses.end();
  const Occurrence occurrence{node, {site.range, writes}, form != outline->accesses.end() ? &form->second : nullptr};
  group.occurrences[access] = occurrence;
  Part& part = group.parts[key_of(node)];
  part.file = site.file;
  part.body = &body->second;
  part.occurrences.push_back(occurrence);
  part.written.push_back(occurrence.written);
}

/// Whether a node is in no body that was written, as in an implicit member or a member's initialiser.
bool Grouping::is_generated(NodeId node) const {
  const FileOutline* const outline = options_.outline_of(module_.files[site_of(node)->file]);
  if (outline == nullptr) return false;
  const auto* const body = body_at(*outline, site_of(node)->range);
  const SiteId function = call_graph_.function_of(node).site;
  return body == nullptr || function == none || body->first.begin < module_.sites[function].range.begin;
}

const std::pair<const Range, BodyOutline>* Grouping::body_at(const FileOutline& outline, Range range) {
  for (auto each = outline.bodies.upper_bound({range.begin, none}); each != outline.bodies.begin();) {
    if ((--each)->first.contains(range.begin)) return &*each;
  }
  return nullptr;
}

void Grouping::add_units(Group& group, Part& part) {
  std::optional<std::vector<Unit>> units = find_units(part.body->body, part.written, waits_[part.file]);
  if (!units) {
    const bool may_wait = !can_lock_whole(part.body->body, part.written, waits_[part.file]);
    return group.decline(may_wait ? Obstacle::waits : Obstacle::shape, part.occurrences[0].node);
  }
  part.units = std::move(*units);
  part.is_whole_member = is_whole_member(part);
  for (const Occurrence& each : part.occurrences) {
    const Unit* const unit = unit_at(part, each.written.range);
    const auto is_unnamed = [&](const Passage* push) { return push->is_list && part.body->is_template; };
    if (unit == nullptr || follows_pragma(part, *unit) || llvm::any_of(unit->pushes, is_unnamed))
      return group.decline(Obstacle::shape, each.node);
  }
}

/// Nothing can stand between a `#pragma` and its statement.
bool Grouping::follows_pragma(const Part& part, const Unit& unit) const {
  const llvm::StringRef before = options_.open(module_.files[part.file])->text({0, unit.range.begin});
  return before.rtrim().rsplit('\n').second.ltrim().starts_with("#pragma");
}

const Unit* Grouping::unit_at(const Part& part, Range range) {
  const auto found = llvm::find_if(part.units, [&](const Unit& each) { return each.range.contains(range.begin); });
  return found != part.units.end() ? &*found : nullptr;
}

bool Grouping::is_in_unit(const Group& group, NodeId node) const {
  const auto found = group.parts.find(key_of(node));
  if (found == group.parts.end() || site_of(node) == nullptr) return false;
  return found->second.is_whole_member || unit_at(found->second, site_of(node)->range) != nullptr;
}

NodeId Grouping::enclosing(const Group& group, NodeId node) const {
  call_graph_.budget().spend();
  while (node != none && !is_in_unit(group, node)) node = call_graph_.local_caller(node);
  return node;
}

bool Grouping::is_whole_member(const Part& part) const {
  const auto is_own = [](const Occurrence& each) { return each.form != nullptr && !each.form->own_class.empty(); };
  const auto waits = waits_.find(part.file);
  return part.body->can_be_synchronized && llvm::all_of(part.occurrences, is_own) &&
         can_lock_whole(part.body->body, part.written, waits != waits_.end() ? waits->second : std::set<Range>());
}

bool Grouping::merge(const std::vector<Group>& groups, llvm::IntEqClasses& classes) const {
  std::map<FunctionKey, std::set<const Group*>> by_function;
  for (const Group& group : groups) {
    if (needs_no_lock(group)) continue;
    for (const auto& [access, each] : group.occurrences) by_function[key_of(each.node)].insert(&group);
  }
  bool has_merged = false;
  for (const Group& inner : groups) {
    if (needs_no_lock(inner)) continue;
    for (const auto& [access, each] : inner.occurrences) {
      for (NodeId node = each.node; node != none; node = call_graph_.local_caller(node)) {
        for (const Group* outer : by_function[key_of(node)]) {
          if (outer == &inner || !is_in_unit(*outer, node)) continue;
          classes.join(static_cast<unsigned>(outer->races[0]), static_cast<unsigned>(inner.races[0]));
          has_merged = true;
        }
      }
    }
  }
  return has_merged;
}

bool Grouping::needs_no_lock(const Group& group) const {
  return group.obstacle != Obstacle::none || can_be_atomic(group);
}

bool Grouping::is_part_of_update(const Part& part, Range access) {
  return llvm::any_of(part.occurrences, [&](const Occurrence& each) {
    return each.form != nullptr && !each.form->operand.empty() && each.written.range != access &&
           each.form->expression.contains(access.begin) && !each.form->operand.contains(access.begin);
  });
}

bool Grouping::can_be_atomic(const Group& group) const {
  const auto is_scalar = [](const Conflict& each) { return each.written == each.touched; };
  if (!options_.prefers_atomics || group.races.size() > 1 || !llvm::all_of(group.conflicts, is_scalar)) return false;
  if (llvm::any_of(group.spans, [](const Dependence& each) { return each.kind != Dependence::Kind::update; }))
    return false;
  for (const auto& [key, part] : group.parts) {
    std::set<const Unit*> checking;
    std::set<const Unit*> updating;
    for (const Occurrence& each : part.occurrences) {
      if (is_part_of_update(part, each.written.range)) continue;
      if (part.body->is_template || each.form == nullptr || each.form->atomic == AccessForm::Atomic::no) return false;
      (each.form->atomic == AccessForm::Atomic::load ? checking : updating).insert(unit_at(part, each.written.range));
    }
    if (llvm::any_of(checking, [&](const Unit* each) { return updating.contains(each); })) return false;
  }
  return true;
}

}  // namespace sluice::analysis
