#include "analysis/ir/control_flow.hpp"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sluice::analysis {

ControlFlow::ControlFlow(const Function& function) : function_(function), predecessors_(function.blocks.size()) {
  for (const BlockId block : function.blocks.ids()) {
    block_of_.resize(function.blocks[block].end, block);
    for (const BlockId successor : function.blocks[block].successors) predecessors_[successor].push_back(block);
  }
  for (const ValueId id : function.code.ids()) {
    const Instruction& instruction = function.code[id];
    if (instruction.op == Op::parameter) parameters_.push_back(id);
    if (instruction.op == Op::next) work_ = id;
    if (instruction.op == Op::leave) exit_ = id;
    if (instruction.op == Op::run && function.stages[instruction.number].reads) reading_ = id;
  }
  find_dominators();
  find_loops();

  phases_.assign(function.blocks.size(), Phase::prologue);
  if (work_ == none) return;
  const BlockId head = block_of(work_);
  for (const BlockId block : phases_.ids_from(entry_block + 1)) {
    if (block == head || block == function.blocks[head].successors[0]) {
      phases_[block] = Phase::action;
    } else {
      phases_[block] = dominator(block) == head ? Phase::epilogue : phases_[dominator(block)];
    }
  }
}

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).
void ControlFlow::find_dominators() {
  dominators_.assign(predecessors_.size(), none);
  for (bool changed = true; std::exchange(changed, false);) {
    for (const BlockId block : dominators_.ids_from(entry_block + 1)) {
      BlockId common = none;
      for (BlockId other : predecessors_[block]) {
        if (other != entry_block && dominators_[other] == none) continue;
        if (common == none) common = other;
        while (other != common) {
          BlockId& later = other > common ? other : common;
          later = dominators_[later];
        }
      }
      SLUICE_CHECK(common < block);  // blocks are in reverse postorder
      changed |= std::exchange(dominators_[block], common) != common;
    }
  }
}

bool ControlFlow::dominates(BlockId above, BlockId block) const {
  while (block != none && block > above) block = dominators_[block];
  return block == above;
}

// Outer loops come first, so that inner ones take their blocks from them.
void ControlFlow::find_loops() {
  loops_.assign(predecessors_.size(), none);
  outer_loops_.assign(predecessors_.size(), none);
  for (const BlockId header : loops_.ids()) {
    llvm::SmallVector<BlockId> pending(latches(header));
    if (pending.empty()) continue;
    outer_loops_[header] = std::exchange(loops_[header], header);
    while (!pending.empty()) {
      const BlockId block = pending.pop_back_val();
      if (block > header && std::exchange(loops_[block], header) != header)
        llvm::append_range(pending, predecessors_[block]);
    }
  }
}

bool ControlFlow::is_in_loop(BlockId block, BlockId header) const {
  BlockId loop = loops_[block];
  while (loop != none && loop != header) loop = outer_loops_[loop];
  return loop != none;
}

bool ControlFlow::has_loops() const {
  return llvm::any_of(loops_, [](BlockId loop) { return loop != none; });
}

// A call that never returns, as in a failed assertion, decides nothing about the code that goes on.
Table<BlockId, llvm::SmallVector<BlockId, 2>> ControlFlow::control_dependences() const {
  const Index count = size_of(function_.blocks);
  Table<BlockId, llvm::BitVector> post_dominators(count, llvm::BitVector(count, true));
  for (bool changed = true; std::exchange(changed, false);) {
    for (const BlockId block : llvm::reverse(post_dominators.ids())) {
      const Instruction& last = terminator(block);
      llvm::BitVector all(count, last.op != Op::leave && (last.op != Op::raise || last.operands.empty()));
      for (const BlockId successor : function_.blocks[block].successors) all &= post_dominators[successor];
      all.set(block);
      if (all == post_dominators[block]) continue;
      post_dominators[block] = std::move(all);
      changed = true;
    }
  }
  Table<BlockId, llvm::SmallVector<BlockId, 2>> result(count);
  for (const BlockId block : result.ids()) {
    if (function_.blocks[block].successors.size() < 2) continue;
    for (const BlockId successor : function_.blocks[block].successors) {
      if (post_dominators[successor].all()) continue;
      for (const Index decided : post_dominators[successor].set_bits()) {
        if (decided == block || !post_dominators[block][decided]) result[BlockId(decided)].push_back(block);
      }
    }
  }
  return result;
}

llvm::SmallVector<BlockId, 2> ControlFlow::exiting_blocks(BlockId header) const {
  const auto is_outside = [&](BlockId block) { return !is_in_loop(block, header); };
  llvm::SmallVector<BlockId, 2> found;
  for (const BlockId block : function_.blocks.ids_from(header)) {
    if (!is_outside(block) && llvm::any_of(function_.blocks[block].successors, is_outside)) found.push_back(block);
  }
  return found;
}

bool ControlFlow::is_counted(BlockId header) const {
  llvm::SmallSetVector<ValueId, 16> sources;
  for (const BlockId block : exiting_blocks(header))
    sources.insert(terminator(block).operands.begin(), terminator(block).operands.end());
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const Instruction& source = function_.code[sources[next]];
    if (source.op == Op::phi && block_of(sources[next]) == header) return true;
    if (is_in_loop(block_of(sources[next]), header)) sources.insert(source.operands.begin(), source.operands.end());
  }
  return false;
}

Phase ControlFlow::phase_of(ValueId value) const {
  if (reading_ == none) return phases_[block_of(value)];
  return value > reading_ && dominates(block_of(reading_), block_of(value)) ? Phase::epilogue : Phase::prologue;
}

bool ControlFlow::leaves_early() const {
  if (work_ == none) return false;
  const BlockId head = block_of(work_);
  if (exit_ != none && !dominates(head, block_of(exit_))) return true;
  for (const BlockId block : phases_.ids()) {
    if (block == head || phases_[block] != Phase::action) continue;
    const auto is_outside = [&](BlockId successor) { return phases_[successor] != Phase::action; };
    if (llvm::any_of(function_.blocks[block].successors, is_outside)) return true;
  }
  return false;
}

}  // namespace sluice::analysis
