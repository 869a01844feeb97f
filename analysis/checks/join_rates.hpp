// Finds round-robin joins whose branches share an input and push at different rates, so that the join has to store the
// surplus (rule 6.3). An interval analysis gives the least and the most pushes of each action, and a pipeline
// multiplies them. It says nothing where a loop, a lambda or a nested statement pushes, or where the intervals overlap.
#pragma once

#include <vector>

#include "analysis/core/stage_order.hpp"

namespace sluice::analysis {

/// Pushes for each element of the input.
struct Rate {
  unsigned least = 1;
  unsigned most = 1;
};

struct UnequalBranches {
  StageId faster;
  StageId slower;
  Rate high;
  Rate low;
};

std::vector<UnequalBranches> find_unequal_branches(const CallGraph& call_graph, const StageOrder& order);

}  // namespace sluice::analysis
