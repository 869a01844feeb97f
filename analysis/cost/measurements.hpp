// What a profile says of a program's functions, for the cost model.
#pragma once

#include "analysis/ir/control_flow.hpp"

namespace sluice::analysis {

/// A statement or a condition, and how often it runs in one call of its function, or in one action.
struct MeasuredPiece {
  frontend::Range range;
  double runs = 0;
};

using Measurements = llvm::DenseMap<const Function*, std::vector<MeasuredPiece>>;

/// Puts what was measured in place of the estimates. A block that the source does not show, such as the loop inside a
/// library's algorithm, keeps its estimated ratio to the block above it.
std::vector<double> measured_frequencies(const Function& function, const ControlFlow& flow,
                                         llvm::ArrayRef<double> estimates, const std::vector<MeasuredPiece>& pieces);

}  // namespace sluice::analysis
