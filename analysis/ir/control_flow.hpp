// What the order of one function's blocks implies: dominators, loops, and the parts of a filter.
#pragma once

#include "analysis/ir/ir.hpp"

namespace sluice::analysis {

/// A function with no work block is all prologue, but for what follows a statement that reads its input.
enum class Phase : std::uint8_t { prologue, action, epilogue };

/// Blocks are in reverse postorder, so only the edges that close a loop lead to an earlier one.
inline bool is_back_edge(BlockId from, BlockId to) { return from >= to; }

class ControlFlow {
 public:
  explicit ControlFlow(const Function& function);

  BlockId block_of(ValueId value) const { return block_of_[value]; }
  llvm::ArrayRef<BlockId> predecessors(BlockId block) const { return predecessors_[block]; }
  const Instruction& terminator(BlockId block) const { return function_.code[function_.blocks[block].last()]; }

  /// The entry has none.
  BlockId dominator(BlockId block) const { return dominators_[block]; }
  bool dominates(BlockId above, BlockId block) const;

  /// The header of the innermost loop that holds a block, or none.
  BlockId loop_of(BlockId block) const { return loops_[block]; }
  BlockId outer_loop(BlockId header) const { return outer_loops_[header]; }
  bool is_in_loop(BlockId block, BlockId header) const;
  bool has_loops() const;
  /// The blocks from which a loop goes round again. They come last among its predecessors, which are sorted.
  llvm::ArrayRef<BlockId> latches(BlockId header) const {
    return predecessors(header).drop_while([&](BlockId from) { return !is_back_edge(from, header); });
  }
  /// The blocks of a loop that have a successor outside it, in order.
  llvm::SmallVector<BlockId, 2> exiting_blocks(BlockId header) const;
  /// Whether some exit of a loop depends on a variable that changes from round to round.
  bool is_counted(BlockId header) const;

  /// For each block, those whose branches decide whether it runs.
  Table<BlockId, llvm::SmallVector<BlockId, 2>> control_dependences() const;

  Phase phase_of(ValueId value) const;
  /// The `next` of the work block, or none.
  ValueId work() const { return work_; }
  /// Whether the filter can stop reading before its input ends.
  bool leaves_early() const;

  llvm::ArrayRef<ValueId> parameters() const { return parameters_; }
  /// The one `leave`, or none if the function never returns.
  ValueId exit() const { return exit_; }

 private:
  void find_dominators();
  void find_loops();

  const Function& function_;
  Table<ValueId, BlockId> block_of_;
  Table<BlockId, llvm::SmallVector<BlockId, 2>> predecessors_;
  Table<BlockId, BlockId> dominators_;
  Table<BlockId, BlockId> loops_;
  Table<BlockId, BlockId> outer_loops_;
  std::vector<ValueId> parameters_;
  Table<BlockId, Phase> phases_;
  ValueId work_ = none;
  ValueId reading_ = none;
  ValueId exit_ = none;
};

}  // namespace sluice::analysis
