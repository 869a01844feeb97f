#include "analysis/carried/outcomes.hpp"

#include <llvm/ADT/STLExtras.h>

namespace sluice::analysis {

using Kind = Atom::Kind;

bool Outcomes::is_made(NodeId store, NodeId node, NodeId next) {
  const auto [entry, is_new] = made_.try_emplace({store, node, next});
  if (!is_new) return entry->second;
  Facts known = facts_.values.facts_at(node);
  if (call_graph_.at(node).op == Op::branch && !call_graph_.at(node).operands.empty()) {
    const BlockId first = call_graph_.function_of(node).blocks[call_graph_.block_of(node)].successors[0];
    assume(terms_, facts_.values.of(call_graph_.operand(node, 0)), next == call_graph_.start_of(first, node), known);
  }
  return entry->second = proves_true(count_of(store), known);
}

/// The prover knows inequalities, so this takes apart the tests and choices of which a count is made.
bool Outcomes::proves_true(TermId condition, const Facts& known) {
  if (prover_.proves_natural(terms_.plus(condition, -1), known)) return true;
  const AtomId id = terms_.as_atom(condition);
  if (id == none) return false;
  const Atom& atom = terms_.atom(id);
  if (atom.kind == Kind::is_natural) return prover_.proves_natural(atom.operands[0], known);
  if (atom.kind == Kind::is_zero) {
    return prover_.proves_natural(atom.operands[0], known) &&
           prover_.proves_natural(terms_.negate(atom.operands[0]), known);
  }
  return atom.kind == Kind::choice && proves_true(atom.operands[1], known) &&
         (proves_true(atom.operands[0], known) || proves_true(atom.operands[2], known));
}

bool Outcomes::is_tested(NodeId store) {
  if (!tested_) {
    tested_.emplace();
    call_graph_.budget().spend(actions_.size());
    for (const NodeId node : actions_) {
      if (call_graph_.at(node).op != Op::branch || call_graph_.at(node).operands.empty()) continue;
      terms_.for_each_atom(facts_.values.of(call_graph_.operand(node, 0)), true,
                           [&](AtomId id) { tested_->insert(id); });
    }
  }
  // The outcome itself is the last thing that the count depends on. Earlier reads of the stream come before it.
  AtomId outcome = none;
  terms_.for_each_atom(count_of(store), true, [&](AtomId id) {
    const NodeId node = terms_.atom(id).node;
    const bool is_own = terms_.atom(id).kind == Kind::opaque && call_graph_.at(node).op == Op::compute &&
                        call_graph_.frame_id(node) == call_graph_.frame_id(store) && node < store;
    if (is_own && (outcome == none || node > terms_.atom(outcome).node)) outcome = id;
  });
  return outcome == none || tested_->contains(outcome);
}

}  // namespace sluice::analysis
