#include "analysis/cost/measurements.hpp"

#include "analysis/cost/pieces.hpp"

namespace sluice::analysis {

std::vector<double> measured_frequencies(const Function& function, const ControlFlow& flow,
                                         llvm::ArrayRef<double> estimates, const std::vector<MeasuredPiece>& pieces) {
  std::vector<double> frequencies = estimates;
  const BlockId work = flow.work() != none ? flow.block_of(flow.work()) : none;
  for (const BlockId block : function.blocks.ids_from(entry_block + 1)) {
    const MeasuredPiece* piece = nullptr;
    for (const frontend::Offset offset : function.blocks[block].statements) {
      if (piece == nullptr) piece = piece_at(pieces, offset);
    }
    const BlockId above = flow.dominator(block);
    if (piece != nullptr) {
      frequencies[block] = piece->runs;
    } else if (block != work && estimates[above] > 0) {
      frequencies[block] *= frequencies[above] / estimates[above];
    }
  }
  return frequencies;
}

}  // namespace sluice::analysis
