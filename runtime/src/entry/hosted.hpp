// A filter on another rank is in no graph. So a statement that writes its output gets a graph of its own, with a sink
// that hands the elements to the filter's host.
#pragma once

#include <sluice/detail/abi.hpp>

namespace sluice::detail {

/// As run_plan().
bool run_hosted(Options options, const Plan& plan, Instance& parent);

}  // namespace sluice::detail
