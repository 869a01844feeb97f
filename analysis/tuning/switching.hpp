// Whether the tuner may switch between alternatives in mid-stream. Results depend on that, so unlike the state
// analysis this one takes nothing on trust: when unsure, the answer is no.
#pragma once

#include <string>

#include "analysis/cost/functions.hpp"

namespace sluice::analysis {

/// Why somebody could tell if another filter took some of this one's elements, or nothing if nobody could.
std::string obstacle_to_switching(const Functions& functions, const Function& filter);

}  // namespace sluice::analysis
