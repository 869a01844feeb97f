// Builds the program with counters. They go into the source's text, which then takes the usual way through the
// compiler.
#pragma once

#include "analysis/profile/counters.hpp"
#include "tools/profile/subject.hpp"

namespace sluice::profile {

struct Instrumented {
  Path executable;
  std::vector<analysis::CounterPlan> plans;  // for each function, whose counters follow those of the one before
  std::size_t counters = 0;
};

Instrumented instrument(const Subject& subject, const Options& options, const Path& workspace,
                        tools::Reporter& reporter);

}  // namespace sluice::profile
