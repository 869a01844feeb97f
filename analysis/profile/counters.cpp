#include "analysis/profile/counters.hpp"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace sluice::analysis {

CounterPlan::CounterPlan(const SourceFunction& function) : function_(&function), counted_(function.blocks.size()) {
  std::iota(counted_.begin(), counted_.end(), 0);
}

CounterPlan::CounterPlan(const SourceFunction& function, llvm::ArrayRef<double> weights) : CounterPlan(function) {
  std::vector<Index> heaviest_first = std::exchange(counted_, {});
  llvm::stable_sort(heaviest_first, [&](Index left, Index right) { return weights[left] > weights[right]; });
  llvm::IntEqClasses connected(function.junctions);
  std::vector<Index> tree;
  for (const Index id : heaviest_first) {
    const SourceBlock& block = function.blocks[id];
    (connected.findLeader(block.from) == connected.findLeader(block.to) ? counted_ : tree).push_back(id);
    connected.join(block.from, block.to);
  }
  order_steps(tree);
}

// Takes leaves off the tree until nothing is left.
void CounterPlan::order_steps(llvm::ArrayRef<Index> tree) {
  std::vector<llvm::SmallVector<Index, 2>> unknown(function_->junctions);
  for (const Index id : tree) {
    for (const Index end : {function_->blocks[id].from, function_->blocks[id].to}) unknown[end].push_back(id);
  }
  for (Index first = 0; first < unknown.size(); ++first) {
    for (Index leaf = first; unknown[leaf].size() == 1;) {
      const Index id = unknown[leaf].pop_back_val();
      steps_.push_back({id, leaf});
      const SourceBlock& block = function_->blocks[id];
      leaf = block.from == leaf ? block.to : block.from;
      llvm::erase(unknown[leaf], id);
    }
  }
}

std::vector<std::int64_t> CounterPlan::derive(llvm::ArrayRef<std::uint64_t> counters) const {
  std::vector<std::int64_t> runs(function_->blocks.size());
  std::vector<std::int64_t> surplus(function_->junctions);
  const auto settle = [&](Index id, std::int64_t count) {
    runs[id] = std::max<std::int64_t>(count, 0);  // a thread may have been under way when the program ended
    surplus[function_->blocks[id].from] -= count;
    surplus[function_->blocks[id].to] += count;
  };
  for (const auto& [id, count] : llvm::zip(counted_, counters)) settle(id, static_cast<std::int64_t>(count));
  for (const auto [id, junction] : steps_)
    settle(id, function_->blocks[id].from == junction ? surplus[junction] : -surplus[junction]);
  return runs;
}

}  // namespace sluice::analysis
