// A program's tuning parameters, as choices.
#pragma once

#include "tools/tune/candidate.hpp"

namespace sluice::tune {

/// From the output of `sluice params --json`.
Choices choices_of_parameters(const std::string& listing, int cores);

}  // namespace sluice::tune
