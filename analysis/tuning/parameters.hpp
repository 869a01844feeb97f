// Finds the tuning parameters of a file.
#pragma once

#include "analysis/tuning/estimates.hpp"
#include "analysis/tuning/plan.hpp"
#include "frontend/syntax/unit.hpp"

namespace sluice::analysis {

/// One plan for each file of the unit.
std::vector<TuningPlan> plan_tuning(const frontend::Unit& unit, Estimates& estimates, bool may_fuse);

}  // namespace sluice::analysis
