// Liveness of a source's input. `lines`, a channel's `source` and `each` over a single-pass range take elements that
// cannot be put back. For each call of one, this searches the code that follows its statement for another read of the
// same stream, channel or range. If there is one, the runtime keeps the source from reading ahead even into replicas
// and branches. It follows each path until the input is made anew or rewound. It sees no other thread, and no other
// handle on the same file.
#pragma once

#include <vector>

#include "analysis/facts.hpp"

namespace sluice::analysis {

struct UnreadInput {
  StageId source;
  NodeId next_read = none;  // none if there is none, or if no filter can leave
  StageId slowed = none;    // the first replicas or branches that lie between the source and a filter that can leave
};

/// One for each call of such a source.
std::vector<UnreadInput> find_unread_inputs(ProgramFacts& facts);

}  // namespace sluice::analysis
