// The analyses look at instances of filters. This gives one to a filter whose callers are not known.
#pragma once

#include "analysis/ir/ir.hpp"

namespace sluice::analysis {

/// A function that only runs the filter, on arguments of which nothing is known.
Function make_caller(const Function& filter, frontend::Replication replication, Names& names);

}  // namespace sluice::analysis
