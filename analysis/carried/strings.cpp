#include "analysis/carried/strings.hpp"

#include <llvm/ADT/STLExtras.h>

namespace sluice::analysis {

TermId Strings::start_of(NodeId load) {
  if (call_graph_.at(load).op != Op::load) return none;
  const TermId address = facts_.values.of(call_graph_.operand(load, 0));
  if (call_graph_.at(load).has(Flag::unseen)) return call_graph_.at(load).has(Flag::terminated) ? address : none;
  for (const Monomial& part : terms_[address]) {
    const bool is_step =
        part.coefficient == 1 && part.atoms.size() == 1 && terms_.atom(part.atoms[0]).kind == Atom::Kind::counter;
    if (is_step && goes_on_while_nonzero(part.atoms[0], address))
      return terms_.subtract(address, terms_.of_atom(part.atoms[0]));
  }
  return none;
}

/// Whether a loop goes round again only after it has found the element at `address` not to be zero.
bool Strings::goes_on_while_nonzero(AtomId counter, TermId address) {
  const NodeId header = terms_.atom(counter).node;
  const BlockId loop = call_graph_.block_of(header);
  const ControlFlow& flow = call_graph_.control_flow_of(header);
  return header != head_ && flow.loop_of(loop) == loop && llvm::all_of(flow.latches(loop), [&](BlockId from) {
           return is_nonzero(address, call_graph_.start_of(from, header));
         });
}

bool Strings::is_nonzero(TermId address, NodeId at) {
  return llvm::any_of(facts_.values.facts_at(at), [&](TermId fact) {
    const AtomId tested = terms_.as_atom(terms_.plus(fact, 1));
    return tested != none && terms_.atom(tested).kind == Atom::Kind::load && terms_.atom(tested).operands[0] == address;
  });
}

bool Strings::terminates(NodeId write) {
  const Instruction& store = call_graph_.at(write);
  return store.op == Op::store &&
         (store.has(Flag::terminated) || terms_.as_constant(facts_.values.of(call_graph_.operand(write, 1))) == 0);
}

// A later string that overwrites the zero leaves no gap, and ends in a zero of its own.
bool Strings::stand_at(NodeId read, llvm::ArrayRef<NodeId> terminators, llvm::ArrayRef<NodeId> writes) {
  return paths_.must_pass(head_, terminators, read) && llvm::all_of(writes, [&](NodeId write) {
           const bool replaces_a_character = !call_graph_.at(write).has(Flag::unseen) &&
                                             is_nonzero(facts_.values.of(call_graph_.operand(write, 0)), write);
           return terminates(write) || replaces_a_character || paths_.must_pass(write, terminators, read);
         });
}

}  // namespace sluice::analysis
