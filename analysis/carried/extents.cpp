#include "analysis/carried/extents.hpp"

#include <llvm/ADT/STLExtras.h>

namespace sluice::analysis {

using Kind = Atom::Kind;

bool Extents::varies(TermId term) {
  return facts_.runs.prime(term, facts_.runs.common_to({call_graph_.instances()[instance_].stage, false})) != term;
}

Extent Extents::extent_of(NodeId access) {
  const TermId address = facts_.values.of(call_graph_.operand(access, 0));
  const auto is_cursor = [&](AtomId id) {
    const Atom& atom = terms_.atom(id);
    if (atom.kind == Kind::remainder)
      return call_graph_.at(access).op == Op::load &&
             llvm::any_of(terms_[address], [&](const Monomial& part) { return llvm::is_contained(part.atoms, id); });
    return moves_in_action(atom);
  };
  Extent extent;
  extent.last = 0;
  bool is_bounded = true;
  for (const Monomial& part : terms_[address]) {
    if (part.atoms.empty()) extent = {none, extent.first + part.coefficient, extent.last + part.coefficient};
    if (llvm::none_of(part.atoms, is_cursor)) continue;
    const std::optional<std::int64_t> highest =
        part.atoms.size() == 1 ? highest_of(part.atoms[0], access) : std::nullopt;
    is_bounded &= highest.has_value();
    (part.coefficient < 0 ? extent.first : extent.last) += part.coefficient * highest.value_or(0);
  }
  Polynomial start =
      terms_[terms_.rewrite(address, [&](AtomId id) -> TermId { return is_cursor(id) ? terms_.constant(0) : none; })];
  llvm::erase_if(start, [](const Monomial& part) { return part.atoms.empty(); });
  extent.start = terms_.of(start);
  // A function whose body is not analysed gets the start, and goes on as far as it likes.
  if (!is_bounded || call_graph_.at(access).has(Flag::unseen)) extent.last = extent.first - 1;
  return extent;
}

bool Extents::has_varying_length(NodeId access) {
  return terms_.any_atom(facts_.values.of(call_graph_.operand(access, 0)), [&](const Atom& each) {
    return each.kind == Kind::spread && count_varies(each.operands[0], access);
  });
}

bool Extents::is_ragged(NodeId store, NodeId branch) {
  const auto bound_varies = [&](TermId bound) { return count_varies(at_start(bound), store); };
  // A cursor that only some rounds move on.
  const Marks loops = facts_.values.marks_at(store);
  const bool skips = terms_.any_atom(facts_.values.of(call_graph_.operand(store, 0)), [&](const Atom& each) {
    return each.kind == Kind::growth &&
           call_graph_.start_of(call_graph_.block_of(each.node), each.node) == terms_.atom(loops.back()).node;
  });
  return skips || has_varying_bound(branch, store) || llvm::any_of(bounds_of(store), bound_varies) ||
         starts_anywhere(store);
}

bool Extents::has_fixed_index(NodeId load) {
  const auto* const receive =
      llvm::find_if(actions_, [&](NodeId each) { return call_graph_.at(each).op == Op::receive; });
  // That a loop has reached its bound says nothing of how large the bound is.
  const auto is_loop_exit = [&](TermId fact) { return at_start(fact) != fact; };
  const auto is_test = [&](TermId fact) {
    return varies(fact) && !is_loop_exit(fact) &&
           (receive == actions_.end() || !llvm::is_contained(facts_.values.facts_at(*receive), fact));
  };
  return !varies(facts_.values.of(call_graph_.operand(load, 0))) &&
         facts_.values.marks_at(load).size() <= facts_.values.marks_at(head_).size() &&
         llvm::none_of(facts_.values.facts_at(load), is_test);
}

bool Extents::pads(NodeId store) {
  const TermId address = facts_.values.of(call_graph_.operand(store, 0));
  const std::vector<TermId> bounds = bounds_of(store);
  const TermId end = terms_.rewrite(address, [&](AtomId id) -> TermId {
    const Atom atom = terms_.atom(id);
    if (!moves_in_action(atom)) return none;
    if (atom.kind == Kind::spread) return atom.operands[0];
    return bounds.size() == 1 ? terms_.add(bounds[0], terms_.of_atom(id)) : none;
  });
  return starts_anywhere(store) && !varies(end);
}

std::optional<std::int64_t> Extents::highest_of(AtomId id, NodeId access) {
  const Atom& atom = terms_.atom(id);
  if (atom.kind == Kind::spread || atom.kind == Kind::remainder)
    return terms_.as_constant(terms_.plus(atom.operands.back(), -1));
  for (const TermId fact : facts_.values.facts_at(access)) {
    const Polynomial& parts = terms_[fact];
    if (parts.size() == 2 && parts[0].atoms.empty() && llvm::equal(parts[1].atoms, llvm::ArrayRef(id)) &&
        parts[1].coefficient < 0)
      return parts[0].coefficient / -parts[1].coefficient;
  }
  return std::nullopt;
}

bool Extents::moves_in_action(const Atom& atom) const {
  const bool moves = atom.kind == Kind::counter || atom.kind == Kind::growth || atom.kind == Kind::spread;
  return moves && call_graph_.is_within(call_graph_.instance_of(atom.node), instance_) && atom.node != head_;
}

bool Extents::count_varies(TermId count, NodeId access) {
  const Locations targets = facts_.targets_of(access);
  const LocationId container = targets.size() == 1 ? memory_[targets[0]].parent : none;
  const LocationId size =
      container != none ? memory_.find_child(container, facts_.module.names.find(step::size)) : none;
  const TermId any_size = terms_.constant(1024);  // and not 0, which would hide a factor that varies
  const auto is_write = [&](NodeId node) {
    return call_graph_.at(node).op == Op::store || call_graph_.at(node).op == Op::copy;
  };
  const auto is_own_size = [&](const Atom& each) {
    return size != none && each.kind == Kind::load && each.node != none && is_write(each.node) &&
           memory_.overlap(facts_.targets_of(each.node), size);
  };
  return varies(
      terms_.rewrite(count, [&](AtomId id) -> TermId { return is_own_size(terms_.atom(id)) ? any_size : none; }));
}

bool Extents::has_varying_bound(NodeId branch, NodeId store) {
  if (call_graph_.at(branch).operands.empty()) return false;
  const auto is_own = [&](const Atom& each) {
    return each.node != none && call_graph_.frame_id(each.node) == call_graph_.frame_id(branch) &&
           call_graph_.block_of(each.node) == call_graph_.block_of(branch) && each.kind == Kind::counter;
  };
  return count_varies(terms_.rewrite(facts_.values.of(call_graph_.operand(branch, 0)),
                                     [&](AtomId id) { return is_own(terms_.atom(id)) ? terms_.constant(0) : none; }),
                      store);
}

TermId Extents::at_start(TermId term) {
  return terms_.rewrite(
      term, [&](AtomId id) -> TermId { return moves_in_action(terms_.atom(id)) ? terms_.constant(0) : none; });
}

std::vector<TermId> Extents::bounds_of(NodeId access) {
  const auto has = [&](TermId term, AtomId atom) { return terms_.replace(term, atom, terms_.constant(0)) != term; };
  const TermId address = facts_.values.of(call_graph_.operand(access, 0));
  std::vector<TermId> bounds;
  for (const TermId fact : facts_.values.facts_at(access)) {
    const auto is_bounded = [&](AtomId mark) {
      return terms_.atom(mark).kind == Kind::counter && moves_in_action(terms_.atom(mark)) && has(address, mark) &&
             has(fact, mark);
    };
    if (llvm::any_of(facts_.values.marks_at(access), is_bounded)) bounds.push_back(fact);
  }
  return bounds;
}

bool Extents::starts_anywhere(NodeId access) {
  return varies(at_start(facts_.values.of(call_graph_.operand(access, 0))));
}

}  // namespace sluice::analysis
