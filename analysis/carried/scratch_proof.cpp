#include "analysis/carried/scratch_proof.hpp"

#include <llvm/ADT/STLExtras.h>

namespace sluice::analysis {
namespace {

using Kind = Atom::Kind;

/// Orders strides: `width` comes behind any number, and `3 * width` behind that.
std::pair<std::size_t, std::int64_t> magnitude(const Monomial& monomial) {
  return {monomial.atoms.size(), std::abs(monomial.coefficient)};
}

Monomial leading_part(const Polynomial& polynomial) {
  return polynomial.empty() ? Monomial() : *std::ranges::max_element(polynomial, {}, magnitude);
}

}  // namespace

bool ScratchProver::proves_fresh(NodeId read, LocationId whole, LocationId part, llvm::ArrayRef<NodeId> writes,
                                 llvm::ArrayRef<NodeId> in_doubt) {
  constexpr unsigned most_proofs = 400;
  proofs_left_ = most_proofs;
  std::vector<const ArrayDefinition*> definitions = latest_before(read, definitions_of(part, writes));
  // A count says itself how much a failed call has written.
  std::erase_if(definitions, [&](const ArrayDefinition* each) {
    return !each->is_counted &&
           llvm::any_of(each->anchors, [&](NodeId store) { return llvm::is_contained(in_doubt, store); });
  });
  if (definitions.empty()) return false;
  const Query query = query_of(read, whole, part);
  if (is_defined(query, definitions, read) || (whole == part && is_in_fresh_string(read, query, definitions, writes)))
    return true;

  // Any element is fresh if each action starts by overwriting all that any action can write.
  std::erase_if(definitions, [&](const ArrayDefinition* each) { return !is_same_in_all_actions(*each); });
  return llvm::all_of(writes, [&](NodeId write) {
    return llvm::all_of(facts_.targets_of(write), [&](LocationId target) {
      return !memory_.overlap(target, part) ||
             is_defined(query_of(write, target, std::max(target, part)), definitions, read);
    });
  });
}

bool ScratchProver::is_in_fresh_string(NodeId read, const Query& query,
                                       llvm::ArrayRef<const ArrayDefinition*> definitions,
                                       llvm::ArrayRef<NodeId> writes) {
  const TermId start = strings_.start_of(read);
  if (start == none) return false;
  llvm::SmallVector<NodeId> whole_strings;  // each branch of an `if` may write one
  for (const ArrayDefinition* definition : definitions) {
    const NodeId store = definition->anchors[0];
    if (!strings_.terminates(store)) continue;
    const TermId address = facts_.values.of(call_graph_.operand(store, 0));
    const TermId count = finder_.count_of(store);
    if (address == start) llvm::append_range(whole_strings, definition->anchors);
    if (address == start && strings_.stand_at(read, whole_strings, writes)) return true;
    if (terms_.base_of(address) != terms_.base_of(start) || terms_.base_of(start) == none ||
        call_graph_.at(store).has(Flag::covers) != (count != none))
      continue;

    // The read stops at this zero, if it starts before it.
    const TermId zero =
        terms_.plus(terms_.add(terms_.offset_of(address), count != none ? count : terms_.constant(1)), -1);
    Query bounded = query;
    bounded.known.push_back(terms_.subtract(zero, query.place.back().index));
    if (proves(terms_.subtract(zero, terms_.offset_of(start)), query.known) &&
        strings_.stand_at(read, definition->anchors, writes) && is_defined(bounded, definitions, read))
      return true;
  }
  return false;
}

const std::vector<ArrayDefinition>& ScratchProver::definitions_of(LocationId part, llvm::ArrayRef<NodeId> writes) {
  std::vector<NodeId> stores;
  for (const NodeId write : writes) {
    const bool holds_part =
        llvm::any_of(facts_.targets_of(write), [&](LocationId each) { return memory_.contains(each, part); });
    const Instruction& store = call_graph_.at(write);
    if (holds_part && !store.has(Flag::partial) && !store.has(Flag::guessed) &&
        !call_graph_.function_of(write).is_assumed)
      stores.push_back(write);
  }
  const auto [entry, is_new] = definitions_.try_emplace({part, stores});
  if (!is_new) return entry->second;
  // What `strlen` has measured counts as written. If it was not, that call is blamed.
  call_graph_.budget().spend(actions_.size());
  llvm::copy_if(actions_, std::back_inserter(stores), [&](NodeId each) {
    const Instruction& load = call_graph_.at(each);
    return load.op == Op::load && load.has(Flag::terminated) && load.count_operand() &&
           memory_.overlap(facts_.targets_of(each), part);
  });
  entry->second = finder_.of(stores);
  return entry->second;
}

/// Looking at all that hold would take time that is quadratic in the length of an action.
std::vector<const ArrayDefinition*> ScratchProver::latest_before(NodeId read, llvm::ArrayRef<ArrayDefinition> all) {
  constexpr std::size_t most_definitions = 32;
  const auto rank_of = [&](const ArrayDefinition* each) { return facts_.flow.rank(each->anchors[0]); };
  std::vector<const ArrayDefinition*> latest;
  for (const ArrayDefinition& each : all) {
    if (rank_of(&each) < facts_.flow.rank(read)) latest.push_back(&each);
  }
  std::ranges::stable_sort(latest, std::greater(), rank_of);
  latest.resize(std::min(latest.size(), most_definitions));
  std::erase_if(latest, [&](const ArrayDefinition* each) { return !holds_at(*each, read); });
  return latest;
}

bool ScratchProver::holds_at(const ArrayDefinition& definition, NodeId read) {
  // A frame that stands for several calls has the same terms for the values of each.
  const auto is_of_many_calls = [&](NodeId anchor) {
    return is_under(anchor, &Frame::is_shared) || is_under(anchor, &Frame::is_recursive);
  };
  const auto leads_to_read = [&](NodeId exit) {
    const auto [entry, is_new] = behind_exits_.try_emplace(exit);
    if (is_new && exit != head_) entry->second = facts_.flow.reachable(exit, head_);
    return entry->second.contains(read);
  };
  return llvm::none_of(definition.anchors, is_of_many_calls) &&
         !llvm::is_contained(facts_.values.marks_at(read), definition.ended_loop) &&
         llvm::none_of(definition.early_exits, leads_to_read);
}

/// Whether a node's frame, or one between that and the work block, has a property.
bool ScratchProver::is_under(NodeId node, bool Frame::* property) const {
  for (; node != none && call_graph_.frame_id(node) != call_graph_.frame_id(head_);
       node = call_graph_.caller_of(node)) {
    if (call_graph_.frame_of(node).*property) return true;
  }
  return false;
}

bool ScratchProver::is_same_in_all_actions(const ArrayDefinition& definition) {
  const auto varies = [&](TermId term) { return extents_.varies(term); };
  return !varies(definition.place[0].outer) && llvm::none_of(definition.bounds, varies) &&
         llvm::none_of(definition.place, [&](const Subscript& each) { return varies(each.index); });
}

ScratchProver::Query ScratchProver::query_of(NodeId access, LocationId whole, LocationId part) {
  TermId address = facts_.values.of(call_graph_.operand(access, 0));
  Facts known = facts_.values.facts_at(access);
  // The term of an access in a recursion is that of the first call. A library may go on from where it is told to start.
  if (memory_[whole].is_many && is_under(access, &Frame::is_recursive)) {
    address = with_any_indices(address);
  } else if (call_graph_.at(access).has(Flag::unseen) && memory_[whole].step == element_step) {
    const TermId index = terms_.of_atom(finder_.new_index());
    address = terms_.add(address, index);
    if (const TermId count = finder_.count_of(access); count != none)
      known.push_back(terms_.plus(terms_.subtract(count, index), -1));
  }
  llvm::SmallVector<NameId> steps;
  for (LocationId inner = part; inner != whole; inner = memory_[inner].parent) steps.push_back(memory_[inner].step);
  for (const NameId step : llvm::reverse(steps)) address = step_into(address, step);
  Query query{subscripts_of(terms_, address), std::move(known)};
  add_lengths(access, part, query);
  return query;
}

TermId ScratchProver::with_any_indices(TermId address) {
  const Subscripts place = subscripts_of(terms_, address);
  TermId any = place[0].outer;
  for (const Subscript& each : llvm::drop_begin(place)) any = step_into(any, each.step);
  return place.size() == 1 ? terms_.add(any, terms_.of_atom(finder_.new_index())) : any;
}

/// To a member, or to any element.
TermId ScratchProver::step_into(TermId address, NameId step) {
  if (step != element_step) return terms_.derive(Kind::field, address, step);
  return terms_.add(terms_.derive(Kind::elements, address), terms_.of_atom(finder_.new_index()));
}

/// Assumes that the program keeps its indices within their arrays. But one that starts from `&grid[0][0]` may go on
/// through all the rows.
void ScratchProver::add_lengths(NodeId access, LocationId part, Query& query) {
  for (const Subscript& each : llvm::reverse(query.place)) {
    if (each.step == none || each.step != memory_[part].step) return;
    if (each.step == element_step) {
      query.known.push_back(each.index);
      const Subscript& row = *std::prev(&each);
      const bool may_leave_row = row.step == element_step && terms_.as_constant(row.index) == 0;
      for (const TermId length : facts_.values.lengths_of(access, each.outer, part)) {
        if (!may_leave_row || !terms_.as_constant(length))
          query.known.push_back(terms_.plus(terms_.subtract(length, each.index), -1));
      }
    }
    part = memory_[part].parent;
  }
}

/// Guesses the values of the free indices at which a definition writes the place. The conditions check the guess.
std::optional<Facts> ScratchProver::match(const ArrayDefinition& definition, const Subscripts& place) {
  if (definition.place.size() > place.size() || definition.place[0].outer != place[0].outer) return std::nullopt;
  llvm::SmallDenseMap<AtomId, TermId> guesses;
  const auto guessed = [&](TermId term, AtomId one = none) {
    return terms_.rewrite(term, [&](AtomId id) -> TermId {
      if (!llvm::is_contained(definition.free_indices, id)) return none;
      return guesses.contains(id) ? guesses[id] : terms_.constant(id == one ? 1 : 0);
    });
  };
  for (const auto& [written, wanted] : llvm::zip(definition.place, place)) {
    if (written.step != wanted.step) return std::nullopt;
    llvm::SmallVector<std::pair<AtomId, TermId>> strides;
    for (const AtomId index : definition.free_indices) {
      const TermId stride = terms_.subtract(guessed(written.index, index), guessed(written.index));
      if (!terms_[stride].empty()) strides.emplace_back(index, stride);
    }
    std::ranges::sort(strides, std::greater(),
                      [&](const auto& each) { return magnitude(leading_part(terms_[each.second])); });
    for (const auto& [index, stride] : strides) {
      const TermId guess = divide(terms_.subtract(wanted.index, guessed(written.index)), stride);
      guesses[index] = guess;
    }
  }
  Facts conditions;
  for (const auto& [written, wanted] : llvm::zip(definition.place, place)) {
    const TermId gap = terms_.subtract(wanted.index, guessed(written.index));
    conditions.insert(conditions.end(), {gap, terms_.negate(gap)});
  }
  for (const AtomId index : definition.free_indices) conditions.push_back(guessed(terms_.of_atom(index)));
  for (const TermId bound : definition.bounds) conditions.push_back(guessed(bound));
  const auto is_below_zero = [&](TermId each) { return terms_.as_constant(each).value_or(0) < 0; };
  if (llvm::any_of(conditions, is_below_zero)) return std::nullopt;
  std::erase_if(conditions, [&](TermId each) { return terms_.as_constant(each).has_value(); });
  return conditions;
}

/// The parts of a term that are multiples of the stride, over the stride.
TermId ScratchProver::divide(TermId dividend, TermId stride) {
  const Monomial unit = leading_part(terms_[stride]);
  if (unit.coefficient == -1) return divide(terms_.negate(dividend), terms_.negate(stride));  // which cannot overflow
  Polynomial quotient;
  for (const Monomial& each : terms_[dividend]) {
    if (const std::optional<Monomial> rest = each.without(unit))
      quotient.push_back({each.coefficient / unit.coefficient, rest->atoms});
  }
  return terms_.of(quotient);
}

bool ScratchProver::is_defined(const Query& query, llvm::ArrayRef<const ArrayDefinition*> definitions, NodeId read) {
  std::vector<Match> matches;
  llvm::SmallVector<NodeId> anchors;  // one of several may come on each way, as from the branches of an `if`
  for (const ArrayDefinition* definition : definitions) {
    std::optional<Facts> conditions = match(*definition, query.place);
    if (!conditions) continue;
    if (llvm::all_of(*conditions, [&](TermId each) { return proves(each, query.known); })) {
      llvm::append_range(anchors, definition->anchors);
      if (finder_.must_pass(head_, anchors, read)) return true;
    }
    matches.push_back({definition, std::move(*conditions)});
  }
  std::erase_if(matches, [&](const Match& each) { return !finder_.must_pass(head_, each.definition->anchors, read); });
  return is_in_any(matches, query.known);
}

/// Splits into cases: wherever the first definition misses the element, one of the others has to hold it.
bool ScratchProver::is_in_any(llvm::ArrayRef<Match> matches, Facts known) {
  if (matches.empty() || proofs_left_ == 0) return false;
  const auto opposite = [&](TermId condition) { return terms_.plus(terms_.negate(condition), -1); };
  if (llvm::any_of(matches[0].conditions, [&](TermId each) { return proves(opposite(each), known); }))
    return is_in_any(matches.drop_front(), known);
  for (const TermId condition : matches[0].conditions) {
    if (proves(condition, known)) continue;
    known.push_back(opposite(condition));
    if (!is_in_any(matches.drop_front(), known)) return false;
    known.back() = condition;
  }
  return true;
}

bool ScratchProver::proves(TermId natural, const Facts& known) {
  if (proofs_left_ == 0) return false;
  --proofs_left_;
  return prover_.proves_natural(natural, known);
}

}  // namespace sluice::analysis
