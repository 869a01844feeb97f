// Which blocks of a function get a counter, and how the other counts follow.
//
// As in Ball and Larus, "Optimally Profiling and Tracing Programs" (1994), the edges of a maximum spanning tree need
// none.
#pragma once

#include "analysis/profile/source_flow.hpp"

namespace sluice::analysis {

class CounterPlan {
 public:
  /// Counts every block.
  explicit CounterPlan(const SourceFunction& function);
  /// Spares the blocks that are likely to run most often.
  CounterPlan(const SourceFunction& function, llvm::ArrayRef<double> weights);

  llvm::ArrayRef<Index> counted() const { return counted_; }

  /// The runs of each block, from those of the counted ones.
  std::vector<std::int64_t> derive(llvm::ArrayRef<std::uint64_t> counters) const;

 private:
  /// A block of the tree, and an end of it at which all the other blocks are known by then.
  struct Step {
    Index block;
    Index junction;
  };

  void order_steps(llvm::ArrayRef<Index> tree);

  const SourceFunction* function_;
  std::vector<Index> counted_;
  std::vector<Step> steps_;
};

}  // namespace sluice::analysis
