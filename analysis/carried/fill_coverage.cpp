#include "analysis/carried/fill_coverage.hpp"

#include <llvm/ADT/STLExtras.h>

namespace sluice::analysis {
namespace {

using Kind = Atom::Kind;

/// Follows unconditional jumps forwards from a block, and stops early at `goal`.
BlockId follow_jumps(const Function& function, BlockId block, BlockId goal) {
  while (block != goal && function.blocks[block].successors.size() == 1 && function.blocks[block].successors[0] > block)
    block = function.blocks[block].successors[0];
  return block;
}

}  // namespace

bool FillCoverage::may_read_past(NodeId load, llvm::ArrayRef<NodeId> fills, llvm::ArrayRef<TermId> singles) {
  const Indices read = indices_of(load);
  std::vector<Fill> all;
  for (const NodeId store : fills) {
    // Pointers that swap roles, for one, cannot be compared.
    if (indices_of(store).front() != read.front()) return false;
    if (is_decided_by_data(load, all.emplace_back(describe(store, load)))) return false;
  }
  // How far several loops move one cursor, as in a merge, follows from an invariant that the prover lacks.
  const auto has_no_formula = [&](TermId term) {
    return terms_.any_atom(
        term, [&](const Atom& each) { return is_own(each) && (each.kind == Kind::growth || is_merged(each)); });
  };
  const auto shares_cursor = [&](const Fill& fill) {
    const auto is_shared_in = [&](llvm::ArrayRef<Section> sections) {
      return llvm::any_of(sections, [&](const Section& each) {
        return has_no_formula(all.size() > 1 || sections.size() > 1 ? each.end : each.first);
      });
    };
    return llvm::any_of(fill.sections, is_shared_in) || (all.size() > 1 && llvm::any_of(fill.cases[0], has_no_formula));
  };
  if (llvm::any_of(all, shares_cursor)) return false;
  // A read of the first element says that there is one. But if no action tests that, it may be an old one.
  const bool may_be_empty = extents_.has_fixed_index(load);
  for (Fill& fill : all) {
    for (const auto& sections : fill.sections) {
      if (may_be_empty || sections.size() != 1) continue;
      for (Facts& each : fill.cases)
        each.push_back(terms_.plus(terms_.subtract(sections[0].end, sections[0].first), -1));
    }
  }
  for (const TermId address : singles) {
    const Indices indices = split(address);
    if (indices.front() != read.front()) continue;
    Fill& single = all.emplace_back();
    for (const TermId index : llvm::drop_begin(indices)) single.sections.push_back({{index, terms_.plus(index, 1)}});
  }
  const Facts& known = facts_.values.facts_at(load);
  return llvm::none_of(all, [&](const Fill& each) { return is_within(read, each, all, known); });
}

bool FillCoverage::reads_earlier_round(NodeId load, NodeId store, AtomId counter) {
  const TermId read = facts_.values.of(call_graph_.operand(load, 0));
  const TermId written = facts_.values.of(call_graph_.operand(store, 0));
  const TermId first = terms_.replace(written, counter, terms_.constant(0));
  const bool is_comparable = terms_.base_of(read) != none && terms_.base_of(read) == terms_.base_of(written);
  return is_comparable && terms_.subtract(written, first) == terms_.of_atom(counter) && !extents_.varies(first) &&
         prover_.proves_natural(terms_.plus(terms_.subtract(written, read), -1), facts_.values.facts_at(load));
}

FillCoverage::Indices FillCoverage::split(TermId address) const {
  const auto enclosures = facts_.runs.enclosures_of(address, false);
  const auto has_base = [&](TermId each) { return terms_.base_of(each) != none; };
  Indices indices{has_base(enclosures.back()) ? terms_.of_atom(terms_.base_of(enclosures.back())) : enclosures.back()};
  for (const TermId each : llvm::reverse(enclosures))
    indices.push_back(has_base(each) ? terms_.offset_of(each) : terms_.constant(0));
  return indices;
}

FillCoverage::Fill FillCoverage::describe(NodeId store, NodeId load) {
  Fill fill;
  EndedLoops ended;
  const Marks around_load = facts_.values.marks_at(load);
  for (const AtomId mark : facts_.values.marks_at(store)) {
    const Atom& atom = terms_.atom(mark);
    if (extents_.moves_in_action(atom) && !llvm::is_contained(around_load, mark))
      ended[atom.node] = add_exits(atom.node, store, fill);
  }
  const Indices written = indices_of(store);
  for (const TermId index : llvm::drop_begin(written)) fill.sections.push_back(sections_of(index, ended));
  return fill;
}

/// Behind a loop, its counter stands for the round in which it was left.
FillCoverage::Sections FillCoverage::sections_of(TermId index, const EndedLoops& ended) {
  const auto loop_of = [&](const Atom& atom) {
    return call_graph_.start_of(call_graph_.block_of(atom.node), atom.node);
  };
  const auto is_cursor = [&](AtomId id) {
    const Atom& atom = terms_.atom(id);
    return extents_.moves_in_action(atom) && (atom.kind == Kind::spread || ended.contains(loop_of(atom)));
  };
  const auto with = [&](AtomId cursor, TermId value) {
    return terms_.rewrite(index, [&](AtomId id) {
      if (id == cursor) return value;
      return is_cursor(id) ? terms_.constant(0) : none;
    });
  };
  const TermId start = with(none, none);
  Sections sections;
  for (const Monomial& part : terms_[index]) {
    for (const AtomId id : llvm::make_filter_range(part.atoms, is_cursor)) {
      const Atom& atom = terms_.atom(id);
      const TermId stop = with(id, atom.kind == Kind::spread ? atom.operands[0] : terms_.of_atom(id));
      const int last = atom.kind != Kind::spread && ended.lookup(loop_of(atom)) ? 1 : 0;
      sections.push_back(part.coefficient > 0 ? Section{start, terms_.plus(stop, last)}
                                              : Section{terms_.plus(stop, 1 - last), terms_.plus(start, 1)});
      if (part.atoms.size() == 1) sections.back().stride = std::abs(part.coefficient);
    }
  }
  if (sections.empty()) sections.push_back({start, terms_.plus(start, 1)});
  return sections;
}

/// Splits the cases by the ways to the code behind a loop. Returns whether the store comes before the loop's test.
bool FillCoverage::add_exits(NodeId header, NodeId store, Fill& fill) {
  constexpr std::size_t most_cases = 8;
  const Function& function = call_graph_.function_of(header);
  const ControlFlow& flow = call_graph_.control_flow_of(header);
  const BlockId loop = call_graph_.block_of(header);
  std::vector<std::pair<BlockId, BlockId>> exits;
  for (const BlockId from : flow.exiting_blocks(loop)) {
    if (flow.terminator(from).operands.empty()) continue;
    for (const BlockId to : function.blocks[from].successors) {
      if (!flow.is_in_loop(to, loop)) exits.emplace_back(from, to);
    }
  }
  call_graph_.budget().spend(function.blocks.size());
  if (exits.empty()) return false;
  const auto [test, behind] = exits.front().first == loop ? exits.front() : exits.back();
  // A `return` or a `throw` gives up what was filled.
  std::erase_if(exits, [&](const auto& exit) { return follow_jumps(function, exit.second, behind) != behind; });
  if (exits.size() * fill.cases.size() > most_cases) exits = {{test, behind}};

  std::vector<Facts> cases;
  for (const auto& [from, to] : exits) {
    const NodeId branch = call_graph_.end_of(from, header);
    for (const Facts& each : fill.cases) {
      assume(terms_, facts_.values.of(call_graph_.operand(branch, 0)), to == function.blocks[from].successors[0],
             cases.emplace_back(each));
    }
  }
  fill.cases = std::move(cases);
  while (store != none && call_graph_.frame_id(store) != call_graph_.frame_id(header))
    store = call_graph_.caller_of(store);
  return store != none && flow.dominates(call_graph_.block_of(store), test);
}

bool FillCoverage::is_decided_by_data(NodeId load, const Fill& fill) {
  if (call_graph_.at(load).has(Flag::unseen)) return true;
  Counts counts;
  const auto note = [&](TermId term) { terms_.for_each_atom(term, false, [&](AtomId id) { counts.insert(id); }); };
  for (const Facts& each : fill.cases) llvm::for_each(each, note);
  for (const auto& sections : fill.sections) {
    for (const Section& each : sections) note(each.end);
  }

  const auto is_usable = [&](TermId bound) { return !is_beyond_proof(bound, counts, /*is_index=*/false); };
  bool is_decided = false;
  const Indices read = indices_of(load);
  for (const TermId index : llvm::drop_begin(read)) {
    is_decided |= is_beyond_proof(index, counts, /*is_index=*/true);
    for (const Monomial& part : terms_[index]) {
      for (const AtomId id : part.atoms) {
        const Atom& atom = terms_.atom(id);
        const bool rises = part.coefficient > 0 && atom.kind == Kind::counter && extents_.moves_in_action(atom);
        if (rises && !counts.contains(id)) is_decided |= !has_linear_bound(id, load, is_usable);
      }
    }
  }
  return is_decided;
}

/// Whether an index or a bound has a part of which the prover knows nothing, though the program may see to it that it
/// stays within the fill.
bool FillCoverage::is_beyond_proof(TermId term, const Counts& counts, bool is_index) const {
  bool is_beyond = false;
  terms_.for_each_atom(term, true, [&](AtomId id) {
    const Atom& atom = terms_.atom(id);
    if (counts.contains(id)) return;
    if (atom.kind == Kind::apply || atom.kind == Kind::load) {
      for (const TermId operand : atom.operands) {
        terms_.for_each_atom(operand, true, [&](AtomId inner) {
          is_beyond |= counts.contains(inner) || extents_.moves_in_action(terms_.atom(inner));
        });
      }
    }
    const bool is_variable = is_index ? atom.kind == Kind::opaque || atom.kind == Kind::load : is_merged(atom);
    const bool is_found = atom.kind == Kind::spread && atom.number != 0;
    is_beyond |= is_own(atom) && (is_variable || is_found || atom.kind == Kind::growth);
  });
  return is_beyond;
}

/// Whether a test such as `i < n` bounds a counter. In a loop that looks for a terminator, none does.
bool FillCoverage::has_linear_bound(AtomId counter, NodeId load, llvm::function_ref<bool(TermId)> is_usable) {
  return llvm::any_of(facts_.values.facts_at(load), [&](TermId fact) {
    const auto falls = [&](const Monomial& each) {
      return each.coefficient < 0 && llvm::count(each.atoms, counter) == 1;
    };
    const auto is_square = [&](const Monomial& each) { return llvm::count(each.atoms, counter) > 1; };
    return llvm::any_of(terms_[fact], falls) && llvm::none_of(terms_[fact], is_square) && is_usable(fact);
  });
}

bool FillCoverage::is_within(const Indices& read, const Fill& fill, llvm::ArrayRef<Fill> others, const Facts& known) {
  for (std::size_t dimension = 0; dimension < std::min(read.size() - 1, fill.sections.size()); ++dimension) {
    const TermId index = read[dimension + 1];
    const auto holds_it = [&](const Section& section) {
      const auto leads_up_to_it = [&](const Fill& other) {
        const auto adjoins = [&](const Section& before) {
          return before.first != section.first && proves(terms_.subtract(section.first, before.first), other, known) &&
                 proves(terms_.subtract(before.end, section.first), other, known);
        };
        return dimension < other.sections.size() && llvm::any_of(other.sections[dimension], adjoins);
      };
      // A fill with gaps needs others that fill those, or a read with the same gaps.
      const auto is_interleaved = [&](const Fill& other) {
        return dimension < other.sections.size() && other.sections[dimension][0].stride == section.stride;
      };
      const auto keeps_step = [&](const Monomial& part) { return part.coefficient % section.stride == 0; };
      const bool has_gaps =
          fill.sections[dimension].size() == 1 && llvm::count_if(others, is_interleaved) < section.stride;
      if (has_gaps && !terms_[index].empty() && llvm::none_of(terms_[index], keeps_step)) return false;
      return proves(terms_.plus(terms_.subtract(section.end, index), -1), fill, known) &&
             (!extents_.varies(section.first) || proves(terms_.subtract(index, section.first), fill, known) ||
              llvm::any_of(others, leads_up_to_it));
    };
    if (llvm::none_of(fill.sections[dimension], holds_it)) return false;
  }
  return true;
}

bool FillCoverage::proves(TermId natural, const Fill& fill, const Facts& known) {
  return llvm::all_of(fill.cases, [&](Facts facts) {
    llvm::append_range(facts, known);
    return prover_.proves_natural(natural, facts);
  });
}

}  // namespace sluice::analysis
