// What a picture shows of the filter calls beyond the analyses: what a run has measured, and what is inlined.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "frontend/basic/source.hpp"

namespace sluice::analysis {

struct Load {
  double share = 0;  // of its time in which it was busy
  double busy_seconds = 0;
  std::uint64_t elements = 0;
  double replicas = 1;
  bool is_bottleneck = false;
};

/// By the real path of a call's file, and its start.
using Loads = std::map<std::pair<std::string, frontend::Offset>, Load>;

/// Likewise, the name of the call that one is inlined into.
using Chains = std::map<std::pair<std::string, frontend::Offset>, std::string>;

}  // namespace sluice::analysis
