// Gets the blocks' frequencies, from samples or from the code alone.
#pragma once

#include "tools/profile/instrument.hpp"
#include "tools/profile/results.hpp"

namespace sluice::profile {

/// Goes on until every block has converged, or the budget is spent.
Results sample(const Subject& subject, const Instrumented& program, const Options& options);

Results estimate(const Subject& subject);

}  // namespace sluice::profile
