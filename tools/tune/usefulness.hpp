// What each flag and setting seems to be worth, from the trials that were made anyway.
#pragma once

#include "tools/tune/trial.hpp"

namespace sluice::tune {

struct Usefulness {
  std::string trait;
  int trials = 0;
  int failures = 0;
  std::vector<double> changes = {};  // of each objective's cost, as a share
};

/// Trials change several things at once, so their logarithmic costs are fitted as a sum, by ridge regression. The most
/// useful in the first objective come first.
std::vector<Usefulness> weigh_traits(const std::vector<Trial>& trials, const std::vector<Objective>& objectives);

}  // namespace sluice::tune
