// Gets the blocks' frequencies, from samples or from the code alone.
#pragma once

#include "tools/profile/instrument.hpp"
#include "tools/profile/results.hpp"

namespace sluice::profile {

/// Goes on until every block has converged, or the budget is spent. Gives nothing if a sample may have left a block
/// half way, so that counts cannot be derived from one another.
std::optional<Results> sample(const Subject& subject, const Instrumented& program, const Options& options);

Results estimate(const Subject& subject);

}  // namespace sluice::profile
