// The values that parameters start from, and the reasons for them.
#pragma once

#include "analysis/cost/cost.hpp"
#include "analysis/tuning/plan.hpp"

namespace sluice::analysis {

std::string describe(const Cost& action);

Preset<int> preset_batch(const Cost& action);
Preset<bool> preset_fuse(const Cost& action, bool has_work_block, bool may_fuse);
/// `can_vary` says that the number can change while the stream runs.
Preset<ReplicaCount> preset_replicas(const Cost& action, bool can_vary);

}  // namespace sluice::analysis
