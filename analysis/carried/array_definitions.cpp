#include "analysis/carried/array_definitions.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

namespace sluice::analysis {
namespace {

using Kind = Atom::Kind;

void replace_in(Terms& terms, ArrayDefinition& definition, AtomId atom, TermId replacement) {
  for (Subscript& each : definition.place) each.index = terms.replace(each.index, atom, replacement);
  for (TermId& each : definition.bounds) each = terms.replace(each, atom, replacement);
}

TermId below(Terms& terms, AtomId index, TermId end) {
  return terms.plus(terms.subtract(end, terms.of_atom(index)), -1);
}

}  // namespace

Subscripts subscripts_of(Terms& terms, TermId address) {
  Subscripts path;
  for (AtomId base = terms.base_of(address); base != none; base = terms.base_of(address)) {
    const Atom& atom = terms.atom(base);
    if (atom.kind != Kind::field && atom.kind != Kind::elements) {
      path.insert(path.begin(), {none, terms.of_atom(base), terms.offset_of(address)});
      return path;
    }
    const NameId step = atom.kind == Kind::field ? static_cast<NameId>(atom.number) : element_step;
    path.insert(path.begin(), {step, atom.operands[0], terms.offset_of(address)});
    address = atom.operands[0];
  }
  path.insert(path.begin(), {none, address, terms.constant(0)});
  return path;
}

AtomId ArrayDefinitions::new_index() { return terms_.as_atom(terms_.of({Kind::hole, none, ++indices_, {}})); }

TermId ArrayDefinitions::count_of(NodeId access) {
  const std::optional<std::size_t> count = call_graph_.at(access).count_operand();
  return count && call_graph_.at(access).has(Flag::unseen) ? facts_.values.of(call_graph_.operand(access, *count))
                                                           : none;
}

bool ArrayDefinitions::must_pass(NodeId start, llvm::ArrayRef<NodeId> anchors, NodeId node) const {
  llvm::SmallDenseSet<NodeId, 64> seen(anchors.begin(), anchors.end());
  for (llvm::SmallVector<NodeId> pending{node}; !pending.empty();) {
    call_graph_.budget().spend();
    const llvm::SmallVector<NodeId, 2> previous = facts_.flow.predecessors(pending.pop_back_val());
    if (previous.empty()) return false;
    for (const NodeId each : previous) {
      if (!seen.insert(each).second) continue;
      if (each == start) return false;
      pending.push_back(each);
    }
  }
  return true;
}

std::vector<ArrayDefinition> ArrayDefinitions::of(llvm::ArrayRef<NodeId> stores) {
  // The branches of an `if` may each store to the same place.
  std::map<std::tuple<TermId, Marks, TermId>, llvm::SmallVector<NodeId, 2>> groups;
  for (const NodeId store : stores) {
    const TermId address = facts_.values.of(call_graph_.operand(store, 0));
    groups[{address, facts_.values.marks_at(store), count_of(store)}].push_back(store);
  }
  std::vector<ArrayDefinition> found;
  for (const auto& [key, alike] : groups) {
    ArrayDefinition inner = found.emplace_back(of_stores(alike));
    for (const AtomId counter : llvm::reverse(std::get<Marks>(key))) {
      const Atom& loop = terms_.atom(counter);
      const bool is_loop = loop.kind == Kind::counter &&
                           call_graph_.control_flow_of(loop.node).loop_of(call_graph_.block_of(loop.node)) ==
                               call_graph_.block_of(loop.node);
      if (!is_loop || !extents_.moves_in_action(loop) || !is_made_in_every_round(inner, loop.node)) break;
      if (inner.ended_loop == none) add_cursor(inner, counter, found);
      if (!is_in_every_round(inner, loop.node) || !moves_only_with(inner, counter, counter)) break;
      const ArrayDefinition open = with_free_index(inner, counter, loop.node);
      found.push_back(up_to_now(open, counter));
      inner = found.emplace_back(up_to_exits(open, counter));
    }
  }
  return found;
}

ArrayDefinition ArrayDefinitions::of_stores(llvm::ArrayRef<NodeId> alike) {
  ArrayDefinition definition;
  definition.anchors.assign(alike.begin(), alike.end());
  const TermId address = facts_.values.of(call_graph_.operand(alike[0], 0));
  definition.place = subscripts_of(terms_, address);
  if (const TermId count = count_of(alike[0]); count != none) {
    const AtomId index = definition.free_indices.emplace_back(new_index());
    definition.bounds.push_back(below(terms_, index, count));
    definition.place.back().index = terms_.add(definition.place.back().index, terms_.of_atom(index));
    definition.is_counted = !call_graph_.at(alike[0]).has(Flag::terminated);
    return definition;
  }
  if (!call_graph_.at(alike[0]).has(Flag::covers)) return definition;
  terms_.for_each_atom(address, false, [&](AtomId id) {
    if (terms_.atom(id).kind != Kind::spread || terms_.atom(id).number != 0) return;
    const AtomId index = definition.free_indices.emplace_back(new_index());
    definition.bounds.push_back(below(terms_, index, terms_.atom(id).operands[0]));
    replace_in(terms_, definition, id, terms_.of_atom(index));
  });
  return definition;
}

/// As in `if (keeps(x)) buffer[count++] = x;`, which fills the buffer up to the count.
void ArrayDefinitions::add_cursor(const ArrayDefinition& stores, AtomId counter, std::vector<ArrayDefinition>& found) {
  const NodeId header = terms_.atom(counter).node;
  const BlockId loop = call_graph_.block_of(header);
  for (const Subscript& subscript : stores.place) {
    terms_.for_each_atom(subscript.index, false, [&](AtomId cursor) {
      const NodeId phi = terms_.atom(cursor).node;
      if (terms_.atom(cursor).kind != Kind::growth || call_graph_.start_of(call_graph_.block_of(phi), phi) != header)
        return;
      llvm::DenseSet<NodeId> seen{phi};
      for (const auto& [index, from] : llvm::enumerate(call_graph_.control_flow_of(phi).predecessors(loop))) {
        if (is_back_edge(from, loop) &&
            !stores_at_each_step(call_graph_.operand(phi, index), phi, stores.anchors, seen))
          return;
      }
      if (moves_only_with(stores, counter, cursor))
        found.push_back(up_to_now(with_free_index(stores, cursor, header), cursor));
    });
  }
}

/// Whether a round moves a loop's variable by one at most, and only beside one of the stores.
bool ArrayDefinitions::stores_at_each_step(NodeId value, NodeId phi, llvm::ArrayRef<NodeId> stores,
                                           llvm::DenseSet<NodeId>& seen) {
  if (!seen.insert(value).second) return true;
  const Instruction& instruction = call_graph_.at(value);
  if (instruction.op == Op::alias || instruction.op == Op::phi) {
    return llvm::all_of(llvm::seq(instruction.operands.size()), [&](std::size_t index) {
      return stores_at_each_step(call_graph_.operand(value, index), phi, stores, seen);
    });
  }
  const std::optional<std::int64_t> step =
      terms_.as_constant(terms_.subtract(facts_.values.of(value), facts_.values.of(phi)));
  const auto is_beside = [&](NodeId store) {
    return call_graph_.start_of(call_graph_.block_of(store), store) ==
           call_graph_.start_of(call_graph_.block_of(value), value);
  };
  return (step == 1 || step == -1) && llvm::any_of(stores, is_beside);
}

/// Whether a loop goes on only after those of the stores that may fail have succeeded.
bool ArrayDefinitions::is_made_in_every_round(const ArrayDefinition& stores, NodeId header) {
  const BlockId loop = call_graph_.block_of(header);
  return stores.is_counted || llvm::all_of(stores.anchors, [&](NodeId store) {
           return !call_graph_.at(store).has(Flag::may_fail) ||
                  llvm::all_of(call_graph_.control_flow_of(header).latches(loop), [&](BlockId from) {
                    return outcomes_.is_made(store, call_graph_.end_of(from, header), header);
                  });
         });
}

bool ArrayDefinitions::is_in_every_round(const ArrayDefinition& inner, NodeId header) const {
  const BlockId loop = call_graph_.block_of(header);
  return llvm::all_of(call_graph_.control_flow_of(header).latches(loop),
                      [&](BlockId from) { return must_pass(header, inner.anchors, call_graph_.end_of(from, header)); });
}

bool ArrayDefinitions::changes_within(TermId term, AtomId counter, AtomId except) {
  bool changes = false;
  terms_.for_each_atom(term, true, [&](AtomId id) {
    const Atom& atom = terms_.atom(id);
    const bool is_any_of_a_range = atom.kind == Kind::spread && atom.number == 0;
    changes |= id != except && atom.node != none &&
               (is_any_of_a_range || llvm::is_contained(facts_.values.marks_at(atom.node), counter));
  });
  return changes;
}

/// Whether nothing in a definition changes from round to round but `moving`.
bool ArrayDefinitions::moves_only_with(const ArrayDefinition& inner, AtomId counter, AtomId moving) {
  const auto changes = [&](TermId term) { return changes_within(term, counter, moving); };
  return !changes_within(inner.place[0].outer, counter, none) && llvm::none_of(inner.bounds, changes) &&
         llvm::none_of(inner.place, [&](const Subscript& each) { return changes(each.index); });
}

ArrayDefinition ArrayDefinitions::with_free_index(ArrayDefinition inner, AtomId moving, NodeId header) {
  replace_in(terms_, inner, moving, terms_.of_atom(inner.free_indices.emplace_back(new_index())));
  inner.anchors = {header};
  inner.ended_loop = none;
  return inner;
}

/// The rounds before the current one. Behind the loop, that is the one in which it was left.
ArrayDefinition ArrayDefinitions::up_to_now(ArrayDefinition open, AtomId moving) {
  open.bounds.push_back(below(terms_, open.free_indices.back(), terms_.of_atom(moving)));
  return flatten(std::move(open));
}

ArrayDefinition ArrayDefinitions::up_to_exits(ArrayDefinition open, AtomId counter) {
  const NodeId header = terms_.atom(counter).node;
  const Function& function = call_graph_.function_of(header);
  const ControlFlow& flow = call_graph_.control_flow_of(header);
  const BlockId loop = call_graph_.block_of(header);
  call_graph_.budget().spend(function.blocks.size());
  for (const BlockId from : flow.exiting_blocks(loop)) {
    for (const auto& [side, to] : llvm::enumerate(function.blocks[from].successors)) {
      if (flow.is_in_loop(to, loop)) continue;
      const NodeId branch = call_graph_.end_of(from, header);
      if (const TermId bound = staying_bound(branch, side != 0, counter); bound != none) {
        open.bounds.push_back(terms_.replace(bound, counter, terms_.of_atom(open.free_indices.back())));
      } else {
        open.early_exits.push_back(call_graph_.start_of(to, header));
      }
    }
  }
  open.ended_loop = counter;
  return flatten(std::move(open));
}

/// A term that is natural only if a branch has stayed in its loop in this round and all before. None if there is none.
TermId ArrayDefinitions::staying_bound(NodeId branch, bool stays_if, AtomId counter) {
  if (call_graph_.at(branch).op != Op::branch || call_graph_.at(branch).operands.empty()) return none;
  TermId condition = facts_.values.of(call_graph_.operand(branch, 0));
  const auto is_kind = [&](Kind kind) {
    return terms_.as_atom(condition) != none && terms_.atom(terms_.as_atom(condition)).kind == kind;
  };
  for (; is_kind(Kind::is_zero); stays_if = !stays_if) condition = terms_.atom(terms_.as_atom(condition)).operands[0];
  Facts candidates;
  if (is_kind(Kind::is_natural)) {
    assume(terms_, condition, stays_if, candidates);
  } else if (stays_if) {
    candidates = {terms_.plus(condition, -1), terms_.plus(terms_.negate(condition), -1)};
  }
  for (const TermId bound : candidates) {
    Polynomial rest = terms_[bound];
    llvm::erase_if(
        rest, [&](const Monomial& each) { return each.coefficient < 0 && llvm::is_contained(each.atoms, counter); });
    if (!changes_within(terms_.of(rest), counter, none) && !changes_within(bound, counter, counter)) return bound;
  }
  return none;
}

/// Makes one index of `row * width + column`, if the columns go from 0 to the width.
ArrayDefinition ArrayDefinitions::flatten(ArrayDefinition nest) {
  if (nest.free_indices.size() != 2 || nest.bounds.size() != 2) return nest;
  const AtomId column = nest.free_indices[0];
  const AtomId row = nest.free_indices[1];
  const TermId width = terms_.plus(terms_.add(nest.bounds[0], terms_.of_atom(column)), 1);
  const TermId height = terms_.plus(terms_.add(nest.bounds[1], terms_.of_atom(row)), 1);
  const auto is_free = [](const Atom& each) { return each.kind == Kind::hole; };
  if (terms_.any_atom(width, is_free) || terms_.any_atom(height, is_free)) return nest;

  ArrayDefinition flat = nest;
  replace_in(terms_, flat, row, terms_.constant(0));
  const TermId position = terms_.add(terms_.multiply(terms_.of_atom(row), width), terms_.of_atom(column));
  for (const auto& [flat_part, part] : llvm::zip(flat.place, nest.place)) {
    if (terms_.replace(flat_part.index, column, position) != part.index) return nest;
  }
  flat.free_indices = {column};
  flat.bounds = {below(terms_, column, terms_.multiply(width, height)), width};  // both might be negative
  return flat;
}

}  // namespace sluice::analysis
